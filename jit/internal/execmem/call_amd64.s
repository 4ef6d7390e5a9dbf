#include "funcdata.h"

// func call(code uintptr, frame unsafe.Pointer) uint32
TEXT ·call(SB), 0, $16-20
	NO_LOCAL_POINTERS
	MOVQ code+0(FP), AX
	MOVQ frame+8(FP), BP
	CALL AX
	MOVL AX, ret+16(FP)
	RET
