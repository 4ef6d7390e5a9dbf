// Package spv reads and writes the binary form of SPIR-V. It is part of the engine, not of the offered API.
//
// [Decode] checks what every consumer relies on: each instruction has its required operands, each id in use is
// defined exactly once, types and constants form a shallow graph without cycles, and functions are made of
// terminated blocks. It does not check that operands have the right types.
package spv

//go:generate go run gen.go

import (
	"math/bits"
	"strconv"
	"strings"
)

// Op is an opcode.
type Op uint16

// opInfo describes one opcode. Its shape has a letter for each operand:
//
//	t  the result's type       i  an id            I  ids to the end
//	r  the result              l  a literal word   L  literals to the end
//	s  a string                a  memory operands  P  pairs of a literal and an id to the end
//	?  the rest is optional    o  an opcode and its operands      Q  pairs of an id and a literal
//
// Words past the end of the shape are literals.
type opInfo struct {
	op          Op
	name, shape string
}

// info returns the opcode's row, or nil.
func (op Op) info() *opInfo {
	lo, hi := 0, min(int(op)+1, len(ops))
	for lo < hi {
		if mid := (lo + hi) / 2; ops[mid].op < op {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	if lo < len(ops) && ops[lo].op == op {
		return &ops[lo]
	}
	return nil
}

func (op Op) shape() string {
	if info := op.info(); info != nil {
		return info.shape
	}
	return ""
}

func (op Op) String() string {
	if info := op.info(); info != nil {
		return info.name
	}
	return "opcode " + strconv.Itoa(int(op))
}

// IsType reports whether the instruction declares a type.
func (op Op) IsType() bool { return strings.HasPrefix(op.String(), "OpType") }

// IsConstant reports whether the instruction declares a constant, which may be a specialization constant.
func (op Op) IsConstant() bool { return op >= OpConstantTrue && op <= OpSpecConstantOp }

// IsTerminator reports whether the instruction ends a block.
func (op Op) IsTerminator() bool {
	switch op {
	case OpTerminateInvocation, OpIgnoreIntersectionKHR, OpTerminateRayKHR, OpEmitMeshTasksEXT:
		return true
	}
	return op >= OpBranch && op <= OpUnreachable
}

// enumName looks v up in a list of the form " 0=First 1=Second ".
func enumName(kind string, v uint32, list string) string {
	number := strconv.FormatUint(uint64(v), 10)
	if _, rest, ok := strings.Cut(list, " "+number+"="); ok {
		name, _, _ := strings.Cut(rest, " ")
		return name
	}
	return kind + " " + number
}

// walkIDs calls f with the address of each id among args, whose shape is given without "t" and "r".
// It reports whether all the required operands were there.
func walkIDs(shape string, args []uint32, f func(*ID)) bool {
	optional := false
	for _, letter := range []byte(shape) {
		switch {
		case letter == '?':
			optional = true
			continue
		case letter == 'I':
			for i := range args {
				f(&args[i])
			}
			return true
		case letter == 'L':
			return true
		case len(args) == 0:
			return optional
		}
		used := 1
		switch letter {
		case 'i':
			f(&args[0])
		case 's':
			if used = stringWords(args); used == 0 {
				return false
			}
		case 'a':
			if used = walkMemoryOperands(args, f); used == 0 {
				return false
			}
		case 'o':
			inner, ok := strings.CutPrefix(Op(args[0]).shape(), "tr")
			return ok && inner != "o" && walkIDs(inner, args[1:], f)
		case 'P', 'Q':
			first := 0
			if letter == 'P' {
				first = 1
			}
			for i := first; i < len(args); i += 2 {
				f(&args[i])
			}
			return len(args)%2 == 0
		}
		args = args[used:]
	}
	return true
}

// walkMemoryOperands handles a MemoryAccess mask and its operands. It returns their size, or 0 if some are missing.
func walkMemoryOperands(args []uint32, f func(*ID)) int {
	mask := MemoryAccess(args[0])
	first := 1 + bits.OnesCount32(uint32(mask&MemoryAccessAligned))
	end := first + bits.OnesCount32(uint32(mask&(MemoryAccessMakePointerAvailable|MemoryAccessMakePointerVisible)))
	if end > len(args) {
		return 0
	}
	for i := first; i < end; i++ {
		f(&args[i])
	}
	return end
}
