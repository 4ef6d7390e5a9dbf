package arm64

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/kiln/kiln/jit/internal/mach"
)

// An assembler lays out and encodes instructions.
type assembler struct {
	code   []inst
	labels mach.Label // the next new one
	places []int32    // by label
}

func (a *assembler) add(in inst) { a.code = append(a.code, in) }

func (a *assembler) newLabel() mach.Label {
	a.labels++
	return a.labels - 1
}

func (a *assembler) place(l mach.Label) { a.add(inst{op: mach.OpLabel, label: l}) }

// inverted returns the conditional branch that is taken when in is not.
func (in inst) inverted() inst {
	switch in.op {
	case bcond:
		in.imm ^= 1
	case cbz, tbz:
		in.op++
	default:
		in.op--
	}
	return in
}

// layOut finds the place of each label and returns the size of the code. A conditional branch that
// might not reach its label becomes the opposite one, over a jump.
func (a *assembler) layOut() int32 {
	size := a.placeLabels()
	if size < reach(tbz) {
		return size
	}
	short, at := a.code, int32(0)
	a.code = make([]inst, 0, len(short)+len(short)/8)
	for _, in := range short {
		// What a branch crosses can at most double in size, so one pass settles them all.
		if in.op >= bcond && in.op <= tbnz && max(a.places[in.label]-at, at-a.places[in.label]) >= reach(in.op)/2 {
			over := in.inverted()
			over.label = a.newLabel()
			a.code = append(a.code, over, inst{op: jump, label: in.label})
			a.place(over.label)
		} else {
			a.add(in)
		}
		if in.op != mach.OpLabel {
			at += 4
		}
	}
	return a.placeLabels()
}

func (a *assembler) placeLabels() (size int32) {
	a.places = slices.Grow(a.places[:0], int(a.labels))[:a.labels]
	for _, in := range a.code {
		if in.op == mach.OpLabel {
			a.places[in.label] = size
		} else {
			size += 4
		}
	}
	return size
}

// poolAlign is the alignment of the constants: a cache line, so that none shares one with code.
const poolAlign = 64

// text returns the code, which has been laid out, and then the constants.
func (a *assembler) text(size int32, constants []uint32) []byte {
	text := make([]byte, 0, int(size)+poolAlign+4*len(constants))
	for _, in := range a.code {
		if in.op == mach.OpLabel {
			continue
		}
		distance := int32(0)
		if in.label != 0 {
			distance = a.places[in.label] - int32(len(text))
		}
		text = binary.LittleEndian.AppendUint32(text, in.encode(distance))
	}
	text = append(text, make([]byte, -len(text)&(poolAlign-1))...)
	for _, w := range constants {
		text = binary.LittleEndian.AppendUint32(text, w)
	}
	return text
}

// listing returns what GNU as turns into the same bytes as text.
func (a *assembler) listing(constants []uint32) string {
	var s []byte
	for _, in := range a.code {
		s = append(append(s, in.String()...), '\n')
	}
	s = fmt.Appendf(s, "\t.balign %d, 0\n", poolAlign)
	for i := 0; i < len(constants); i += lanes {
		w := constants[i:]
		s = fmt.Appendf(s, "\t.word %#x, %#x, %#x, %#x // x%d + %d\n", w[0], w[1], w[2], w[3], poolReg, 4*i)
	}
	return string(s)
}
