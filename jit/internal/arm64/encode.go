package arm64

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/kiln/kiln/jit/internal/mach"
)

// An inst is one machine instruction, or the place of a label if its op is mach.OpLabel.
type inst struct {
	op         op
	d, n, m, a uint8
	mode       addressing
	imm        int32
	label      mach.Label
}

// addressing is the form of a load or store. Its bits are added to the row's.
type addressing uint32

const (
	scaled   addressing = 1 << 24    // n + imm, a multiple of the size below 4096 times the size
	unscaled addressing = 1 << 31    // n + imm, within -256..255; this form adds no bits
	indexed  addressing = 0x00204800 // n + the low half of m, unsigned
)

// A cond is a condition on the flags. Flipping its lowest bit inverts it.
type cond = uint16

const (
	eq cond = iota
	ne
	hs
	lo
	mi
	_
	_
	_
	hi
	ls
	ge
	lt
	gt
	le
)

var condNames = [...]string{"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"}

// A field returns the bits that stand for an instruction's immediate, and whether it has any.
type field func(in inst) (uint32, bool)

// ranged is a field at the given bit that holds imm/unit, from low to high. A negative value wraps.
func ranged(at int, unit, low, high int32) field {
	mask := uint32(1)<<bits.Len32(uint32(high-low)) - 1
	return func(in inst) (uint32, bool) {
		n := in.imm / unit
		return uint32(n) & mask << at, n*unit == in.imm && low <= n && n <= high
	}
}

var (
	imm12           = ranged(10, 1, 0, 4095)
	imm16           = ranged(5, 1, 0, 65535)
	leftShift       = ranged(16, 1, 0, 31)
	rightShift      = ranged(16, -1, -32, -1)
	rightShift16    = ranged(16, -1, -16, -1)
	scalarShift     = ranged(10, 1, 0, 31)
	extendShift     = ranged(10, 1, 0, 4)
	byteIndex       = ranged(11, 1, 0, 15)
	wordLane        = ranged(19, 1, 0, 3)
	pairLane        = ranged(20, 1, 0, 1)
	testedBit       = ranged(19, 1, 0, 31)
	branchCondition = ranged(0, 1, 0, int32(le))
	selectCondition = ranged(12, 1, 0, int32(le))
	unscaledOffset  = ranged(12, 1, -256, 255)
)

func pairOffset(size int32) field { return ranged(15, size, -64, 63) }

// element is the lane of a load to one lane.
func element(size int32) field {
	return func(in inst) (uint32, bool) {
		at := uint32(in.imm * size)
		return at>>3<<30 | at&7<<10, 0 <= in.imm && in.imm < 16/size
	}
}

func setCondition(in inst) (uint32, bool) { return selectCondition(inst{imm: in.imm ^ 1}) }

func shiftAsRotation(in inst) (uint32, bool) {
	return uint32(-in.imm&31<<16 | (31-in.imm)<<10), 0 < in.imm && in.imm < 32
}

func fieldWidth(in inst) (uint32, bool) {
	top := int32(in.m) + in.imm - 1
	return uint32(top << 10), in.imm > 0 && uint32(top) < 32
}

func splitByte(in inst) (uint32, bool) {
	b := uint32(in.imm)
	return b>>5<<16 | b&31<<5, b < 256
}

// smallFloat holds the floats from 1/8 to 31, of either sign, that have four bits of fraction.
func smallFloat(in inst) (uint32, bool) {
	w := uint32(in.imm)
	encoded, _ := splitByte(inst{imm: int32(w>>31<<7 | w>>19&0x7f)})
	exponent := w >> 25 & 0x3f
	return encoded, w<<13 == 0 && (exponent == 0x20 || exponent == 0x1f)
}

// bitmask holds the words that repeat a rotated run of ones.
func bitmask(in inst) (uint32, bool) {
	w := uint32(in.imm)
	if w == 0 || w == math.MaxUint32 {
		return 0, false
	}
	start := bits.TrailingZeros32(w&(w+1)) & 31 // of a run that does not wrap to bit 0
	aligned := bits.RotateLeft32(w, -start)
	ones := bits.TrailingZeros32(^aligned)
	period := ones + bits.LeadingZeros32(aligned)
	return uint32(-start&(period-1)<<16 | (-2*period|(ones-1))&0x3f<<10), bits.RotateLeft32(w, period) == w
}

// fits reports whether a row can hold an immediate.
func fits(o op, imm int32) bool {
	_, ok := rows[o].imm(inst{imm: imm})
	return ok
}

// sizeOf returns how many bytes a load or store moves.
func sizeOf(o op) int32 {
	if o == ldrQ || o == strQ {
		return 16
	}
	return 1 << (rows[o].bits >> 30)
}

// modeFor returns the form in which a load or store reaches an offset, if it does.
func modeFor(o op, offset int32) (addressing, bool) {
	if size := sizeOf(o); offset >= 0 && offset%size == 0 && offset/size < 4096 {
		return scaled, true
	}
	return unscaled, -256 <= offset && offset < 256
}

// reach returns how many bytes away, in either direction, an instruction's label must stay below.
func reach(o op) int32 {
	switch o {
	case jump:
		return 1 << 27
	case tbz, tbnz:
		return 1 << 15
	}
	return 1 << 20
}

// encode returns the instruction's word. Its label, if it has one, is distance bytes ahead.
func (in inst) encode(distance int32) uint32 {
	r := &rows[in.op]
	imm, ok := uint32(0), true
	switch {
	case in.mode == scaled:
		size := sizeOf(in.op)
		imm, ok = imm12(inst{imm: in.imm / size})
		imm, ok = imm|uint32(scaled), ok && in.imm%size == 0
	case in.mode == unscaled:
		imm, ok = unscaledOffset(in)
	case in.mode == indexed:
		imm = uint32(indexed)
	case r.imm != nil:
		imm, ok = r.imm(in)
	}
	if limit := reach(in.op); !ok || distance < -limit || distance >= limit {
		panic(fmt.Sprintf("arm64: cannot encode %v, %d bytes from its label", in, distance))
	} else if words := uint32(distance&(2*limit-1)) / 4; in.op == jump {
		imm |= words
	} else {
		imm |= words << 5
	}
	return r.bits | imm | uint32(in.d) | uint32(in.n)<<5 | uint32(in.a)<<10 | uint32(in.m)<<16
}

// String returns the instruction as GNU as takes it.
func (in inst) String() string {
	if in.op == mach.OpLabel {
		return fmt.Sprintf(".L%d:", in.label)
	}
	address := "[x{n}, #{i}]"
	if in.mode == indexed {
		address = "[x{n}, w{m}, uxtw]"
	}
	var out []byte
	for text := strings.Replace(rows[in.op].text, "{@}", address, 1); text != ""; text = text[1:] {
		if len(text) < 3 || text[0] != '{' || text[2] != '}' {
			out = append(out, text[0])
			continue
		}
		operand := in.operand(text[1])
		if before := out[len(out)-1]; operand == "31" && (before == 'w' || before == 'x') {
			operand = "zr"
		}
		out, text = append(out, operand...), text[2:]
	}
	return "\t" + strings.TrimSuffix(string(out), ", lsl #0")
}

func (in inst) operand(letter byte) string {
	switch letter {
	case 'i':
		return strconv.Itoa(int(in.imm))
	case 'x':
		return fmt.Sprintf("%#x", uint32(in.imm))
	case 'f':
		return fmt.Sprintf("%#.7g", math.Float32frombits(uint32(in.imm)))
	case 'c':
		return condNames[in.imm]
	case 'l':
		return fmt.Sprintf(".L%d", in.label)
	}
	return strconv.Itoa(int([...]uint8{in.d, in.n, in.m, in.a}[strings.IndexByte("dnma", letter)]))
}
