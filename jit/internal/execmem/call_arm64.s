#include "funcdata.h"

// func call(code uintptr, frame unsafe.Pointer) uint32
TEXT ·call(SB), 0, $16-20
	NO_LOCAL_POINTERS
	MOVD code+0(FP), R1
	MOVD frame+8(FP), R0

	// Another core may have written the code: drop whatever this one has fetched.
	ISB  $15
	CALL (R1)
	MOVW R0, ret+16(FP)
	RET
