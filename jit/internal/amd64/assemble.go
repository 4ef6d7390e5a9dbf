package amd64

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"
	"github.com/twitchyliquid64/golang-asm/objabi"

	"github.com/kiln/kiln/jit/internal/asmenv"
	"github.com/kiln/kiln/jit/internal/mach"
)

func init() { asmenv.Restore() }

// The bits of an index of suffixes.
const (
	suffixBroadcast = 1 << iota
	suffixZero
)

var suffixes [4]uint8

// prepare fills golang-asm's tables, and this package's.
var prepare = sync.OnceFunc(func() {
	x86.Linkamd64.Init(newContext())
	for i, name := range []string{suffixBroadcast: "BCST", suffixZero: "Z", suffixBroadcast | suffixZero: "BCST.Z"} {
		var p obj.Prog
		if name != "" && x86.ParseSuffix(&p, name) == nil {
			suffixes[i] = p.Scond
		}
	}
})

func newContext() *obj.Link {
	ctxt := obj.Linknew(&x86.Linkamd64)
	ctxt.Headtype, ctxt.IsAsm = objabi.Hlinux, true
	ctxt.DiagFunc = func(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
	return ctxt
}

// An assembler collects instructions for golang-asm, and the constants that follow them. It reuses its memory.
type assembler struct {
	ctxt        *obj.Link
	chunks      []*[128]obj.Prog
	middles     []obj.Addr // room for the operands between the first and the last
	count       int
	first, last *obj.Prog
	labels      []*obj.Prog
	jumps       []jump

	pool     []uint32
	poolSym  obj.LSym
	poolAt   map[poolKey]int
	tablesAt int         // where in the pool the routine's tables are, or -1
	poolUses []*obj.Prog // the instructions that refer to it
}

type jump struct {
	from *obj.Prog
	to   mach.Label
}

type poolKey struct {
	words [16]uint32
	count int
}

func (a *assembler) begin(labels int) {
	if prepare(); a.ctxt == nil {
		a.ctxt, a.poolSym.Name = newContext(), "constants"
	}
	a.count, a.last, a.middles, a.tablesAt = 0, nil, a.middles[:0], -1
	a.labels = append(a.labels[:0], make([]*obj.Prog, labels)...)
	a.jumps, a.pool, a.poolUses, a.poolAt = a.jumps[:0], a.pool[:0], a.poolUses[:0], emptied(a.poolAt)
	a.first = a.emit(obj.ANOP)
}

// emit appends an instruction whose operands are in the order of Go's assembly language.
func (a *assembler) emit(as obj.As, operands ...obj.Addr) *obj.Prog {
	const chunk = len(a.chunks[0])
	if a.count == chunk*len(a.chunks) {
		a.chunks = append(a.chunks, new([chunk]obj.Prog))
	}
	p := &a.chunks[a.count/chunk][a.count%chunk]
	a.count++
	*p = obj.Prog{Ctxt: a.ctxt, As: as}
	if n := len(operands); n > 0 {
		if p.From = operands[0]; n > 1 {
			p.To = operands[n-1]
		}
		if n > 2 {
			if len(a.middles)+n > cap(a.middles) {
				a.middles = make([]obj.Addr, 0, max(2*cap(a.middles), chunk))
			}
			a.middles = append(a.middles, operands[1:n-1]...)
			p.RestArgs = a.middles[len(a.middles)-(n-2):]
		}
	}
	for i := range operands {
		if operands[i].Sym != nil {
			a.poolUses = append(a.poolUses, p)
		}
	}
	if a.last != nil {
		a.last.Link = p
	}
	a.last = p
	return p
}

func (a *assembler) newLabel() mach.Label {
	a.labels = append(a.labels, nil)
	return mach.Label(len(a.labels) - 1)
}

func (a *assembler) place(l mach.Label) { a.labels[l] = a.emit(obj.ANOP) }

func (a *assembler) jump(as obj.As, l mach.Label) {
	a.jumps = append(a.jumps, jump{a.emit(as, obj.Addr{}, obj.Addr{Type: obj.TYPE_BRANCH}), l})
}

func immediate(n int32) obj.Addr { return obj.Addr{Type: obj.TYPE_CONST, Offset: int64(n)} }

func frame(offset int32) obj.Addr {
	return obj.Addr{Type: obj.TYPE_MEM, Reg: x86.REG_AX + numBP, Offset: int64(offset)}
}

func (a *assembler) inPool(word int) obj.Addr {
	return obj.Addr{Type: obj.TYPE_MEM, Name: obj.NAME_EXTERN, Sym: &a.poolSym, Offset: int64(4 * word)}
}

// add appends words to the pool, at a multiple of align words.
func (a *assembler) add(words []uint32, align int) int {
	a.pool = append(a.pool, make([]uint32, -len(a.pool)&(align-1))...)
	a.pool = append(a.pool, words...)
	return len(a.pool) - len(words)
}

// constants returns the address of an aligned copy of 1, 8 or 16 words.
func (a *assembler) constants(words []uint32) obj.Addr {
	key := poolKey{count: len(words)}
	copy(key.words[:], words)
	at, ok := a.poolAt[key]
	if !ok {
		at = a.add(words, len(words))
		a.poolAt[key] = at
	}
	return a.inPool(at)
}

func (a *assembler) repeated(word uint32, count int) obj.Addr {
	var words [16]uint32
	for i := range count {
		words[i] = word
	}
	return a.constants(words[:count])
}

// table returns the address of data[at] in a copy of all the routine's data.
func (a *assembler) table(data []uint32, at int) obj.Addr {
	if a.tablesAt < 0 {
		a.tablesAt = a.add(data, 16)
	}
	return a.inPool(a.tablesAt + at)
}

// finish returns the code and, after it, the constants.
func (a *assembler) finish() []byte {
	for _, j := range a.jumps {
		if a.labels[j.to] == nil {
			panic("amd64: a jump to a label that has no place")
		}
		j.from.To.SetTarget(a.labels[j.to])
	}
	sym := &obj.LSym{Func: &obj.FuncInfo{Text: a.first}}
	x86.Linkamd64.Assemble(a.ctxt, sym, func() *obj.Prog { return &obj.Prog{Ctxt: a.ctxt} })
	poolStart := (int(sym.Size) + 63) &^ 63
	text := make([]byte, poolStart, poolStart+4*len(a.pool))
	copy(text, sym.P[:sym.Size])
	for _, word := range a.pool {
		text = binary.LittleEndian.AppendUint32(text, word)
	}
	// A reference to the pool is relative to the instruction's end, where only a byte of immediate can follow it.
	for _, p := range a.poolUses {
		end, operand := p.Pc+int64(p.Isize), &p.From
		field := end - 4
		if operand.Sym == nil {
			if operand = &p.RestArgs[0]; p.From.Type == obj.TYPE_CONST || p.As == x86.AVBLENDVPS {
				field--
			}
		}
		binary.LittleEndian.PutUint32(text[field:], uint32(int64(poolStart)+operand.Offset-end))
	}
	return text
}

// listing returns the assembly of what finish has encoded. Jumps name their targets by offset.
func (a *assembler) listing() string {
	var text strings.Builder
	for p := a.first; p != nil; p = p.Link {
		if p.As != obj.ANOP {
			fmt.Fprintf(&text, "%6d\t%s\n", p.Pc, p.InstructionString())
		}
	}
	return text.String()
}
