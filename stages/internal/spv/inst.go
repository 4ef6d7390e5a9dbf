package spv

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// ID names a type, a value, a block or a function. Zero names nothing.
// It is an alias so that an operand word serves as one without conversion.
type ID = uint32

// Inst is one instruction.
type Inst struct {
	Op     Op
	Type   ID       // the result's type, or 0
	Result ID       // the id that it defines, or 0
	Args   []uint32 // the operand words after Type and Result; the required ones are all there
}

// Arg returns operand word i, or 0 if there is none.
func (in *Inst) Arg(i int) uint32 {
	if uint(i) < uint(len(in.Args)) {
		return in.Args[i]
	}
	return 0
}

// EachID calls f with the address of Type, if there is one, and of each id in Args. It leaves out Result.
func (in *Inst) EachID(f func(*ID)) {
	if in.Type != 0 {
		f(&in.Type)
	}
	walkIDs(strings.TrimLeft(in.Op.shape(), "tr"), in.Args, f)
}

// String gives the opcode and the result, for messages.
func (in *Inst) String() string {
	if in.Result == 0 {
		return in.Op.String()
	}
	return fmt.Sprintf("%v %%%d", in.Op, in.Result)
}

// stringWords returns how many words the string at the start of words takes, or 0 if it does not end.
func stringWords(words []uint32) int {
	for i, w := range words {
		if w>>24 == 0 { // padding is zero too, so only the last word can end in a zero byte
			return i + 1
		}
	}
	return 0
}

// ReadString returns the literal string at the start of words, and the words after it.
func ReadString(words []uint32) (s string, rest []uint32) {
	n := stringWords(words)
	text := make([]byte, 0, 64)
	for _, w := range words[:n] {
		text = binary.LittleEndian.AppendUint32(text, w)
	}
	s, _, _ = strings.Cut(string(text), "\x00")
	return s, words[n:]
}

// AppendString appends s to words as a literal string.
func AppendString(words []uint32, s string) []uint32 {
	for i := 0; i <= len(s); i += 4 {
		var b [4]byte
		copy(b[:], s[i:])
		words = append(words, binary.LittleEndian.Uint32(b[:]))
	}
	return words
}

// MaxArgs is the longest Args that any instruction can be encoded with.
const MaxArgs = 1<<16 - 4

// Encode returns the little-endian binary of a module made of the given runs of instructions.
func Encode(version Version, bound uint32, sections ...[]Inst) []byte {
	var code []byte
	put := func(words ...uint32) {
		for _, w := range words {
			code = binary.LittleEndian.AppendUint32(code, w)
		}
	}
	put(Magic, uint32(version), 0, bound, 0)
	for _, section := range sections {
		for _, in := range section {
			start := len(code)
			put(uint32(in.Op))
			if in.Type != 0 {
				put(in.Type)
			}
			if in.Result != 0 {
				put(in.Result)
			}
			put(in.Args...)
			binary.LittleEndian.PutUint16(code[start+2:], uint16((len(code)-start)/4))
		}
	}
	return code
}
