package arm64

import (
	"github.com/kiln/kiln/jit/internal/mach"
)

// The ops that stand for several instructions.
const (
	blend      = numRows + iota // Args[0] ? Args[1] : Args[2], bit by bit, in the register of any of them
	atomicAdd                   // as in the IR, on the address Args[0]
	atomicSwap                  //
	poll                        // takes Imm from the budget
	yield
	exit
)

// An instruction's result goes in its field d, and its operands in n, m and a. These are the exceptions:
//
//   - One that changes its result in place has the old value as Args[inPlace].
//   - A load or store has the base of its address as Args[0], or else its space in Aux; an index as
//     Args[1], or else an offset in Disp; and what it stores as Args[stored].
//   - A comparison has its condition in Aux. It branches, or chooses between Args[chosen] and the next,
//     or, if it has neither, gives a mask.
const (
	inPlace = 3
	stored  = 2
	chosen  = 2
)

// A space is what an address counts from.
type space = uint16

const (
	fromOperand space = iota
	fromFrame
	fromPool
)

// The kinds of home. The two bits above them hold the space of its Disp.
const (
	homeConst     = 1 + iota // Disp is the value, in every lane of a vector
	homeSplat                // the base in every lane
	homeAddress              // the address itself
	homeWord                 // the word there, in every lane of a vector
	homeWhole                // as many bytes there as the register has
	homeSpaceUnit = 8
)

// An emitter turns an allocated program into machine instructions.
type emitter struct {
	assembler
	pool      *pool
	firstSlot int32
	suspend   mach.Label // of the code that saves all registers and returns; zero until it is needed
	stubs     []inst
}

func (e *emitter) run(p *mach.Program, firstSlot int32, constants *pool, listing bool) *mach.Object {
	*e = emitter{
		assembler: assembler{code: e.code[:0], labels: mach.Label(p.Labels), places: e.places},
		pool:      constants, firstSlot: firstSlot, stubs: e.stubs[:0],
	}
	start, resume := e.newLabel(), e.newLabel()
	e.place(start)
	e.enter(start)
	for i := range p.Code {
		e.emit(&p.Code[i])
	}
	e.code = append(e.code, e.stubs...)
	frameSize := p.FrameSize
	if e.suspend != 0 {
		frameSize = e.saveAndRestore(p, resume)
	} else {
		resume = start
	}
	e.pair()
	size := e.layOut()
	e.findPool(start, size)
	e.findPool(resume, size)
	object := &mach.Object{Text: e.text(size, constants.words), Resume: int(e.places[resume]), FrameSize: int(frameSize)}
	if listing {
		object.Listing = e.listing(constants.words)
	}
	return object
}

// enter follows the label of an entry, and sets the registers that are not allocated.
func (e *emitter) enter(l mach.Label) {
	e.add(inst{op: adr, d: poolReg, label: l})
	e.add(inst{op: movz, d: temp})
	e.add(inst{op: movkHigh, d: temp})
	e.add(inst{op: addXSigned, d: poolReg, n: poolReg, m: temp})
	e.addOffset(slotsReg, frameReg, e.firstSlot)
	e.access(ldrW, budgetReg, frameReg, mach.FrameBudget)
}

// findPool fills in the distance from an entry to the constants, once the size of the code is known.
func (e *emitter) findPool(entry mach.Label, size int32) {
	distance := (size+poolAlign-1)&-poolAlign - e.places[entry]
	for i, in := range e.code {
		if in.op == mach.OpLabel && in.label == entry {
			e.code[i+2].imm, e.code[i+3].imm = distance&0xffff, distance>>16
			return
		}
	}
}

// saveAndRestore emits the ways out of and back into a suspended routine, and returns the frame's size.
// The way out takes the routine's result in budgetReg, and where to go on in temp2.
func (e *emitter) saveAndRestore(p *mach.Program, resume mach.Label) int32 {
	each := func(scalar, vector op) (end int32) {
		end = (p.FrameSize + 15) &^ 15
		e.addOffset(temp, frameReg, end)
		at := int32(0)
		for _, c := range [...]mach.Class{mach.Vector, mach.Scalar} {
			for r := range p.Used.All {
				if r.Class() == c {
					e.access(byClass(r, scalar, vector), num(r), temp, at)
					at += machine.Target.SlotSize[c]
				}
			}
		}
		return end + at
	}
	e.place(e.suspend)
	e.access(strX, temp2, frameReg, mach.FrameResume)
	each(strX, strQ)
	e.add(inst{op: movX, d: frameReg, m: budgetReg})
	e.add(inst{op: ret})

	e.place(resume)
	e.enter(resume)
	size := each(ldrX, ldrQ)
	e.access(ldrX, temp2, frameReg, mach.FrameResume)
	e.add(inst{op: br, n: temp2})
	return size
}

// suspension returns code that leaves the routine with the given result, and goes on after itself.
func (e *emitter) suspension(code []inst, result int32) []inst {
	if e.suspend == 0 {
		e.suspend = e.newLabel()
	}
	back := e.newLabel()
	return append(code,
		inst{op: movz, d: budgetReg, imm: result},
		inst{op: adr, d: temp2, label: back},
		inst{op: jump, label: e.suspend},
		inst{op: mach.OpLabel, label: back})
}

// num returns the number of a register, or 0, which adds no bits to an instruction, for none.
func num(r mach.Reg) uint8 {
	if r == mach.NoReg {
		return 0
	}
	return uint8(r.Num())
}

func byClass(r mach.Reg, scalar, vector op) op {
	if r.Class() == mach.Scalar {
		return scalar
	}
	return vector
}

func (e *emitter) emit(p *mach.Placed) {
	in := inst{op: p.Op, d: num(p.Out), n: num(p.In[0]), m: num(p.In[1]), a: num(p.In[2]), imm: p.Imm}
	switch o := p.Op; {
	case o == mach.OpLabel:
		e.place(p.Label)
	case o == mach.OpJump:
		e.add(inst{op: jump, label: p.Label})
	case o == mach.OpMove:
		e.move(p.Out, p.In[0])
	case o == mach.OpSpill:
		e.access(byClass(p.In[0], strX, strQ), in.n, slotsReg, p.Mem.Disp-e.firstSlot)
	case o == mach.OpLoad:
		e.fetch(p.Out, p.Mem)
	case o >= numRows:
		e.expand(p, in)
	case o >= cmpW && o <= tstWImm:
		e.compare(p, in)
	case o >= ldrb && o <= prfm:
		e.loadOrStore(p, in)
	case o == cbnz || o == tbnz:
		e.branch(p, inst{op: o, d: in.n, imm: in.imm})
	case o == ubfx:
		in.m = uint8(p.Aux)
		e.add(in)
	default:
		e.add(in)
	}
}

func (e *emitter) move(to, from mach.Reg) {
	switch {
	case to == from:
	case to.Class() == mach.Scalar:
		e.add(inst{op: movX, d: num(to), m: num(from)})
	default:
		e.add(inst{op: orr16b, d: num(to), n: num(from), m: num(from)})
	}
}

func (e *emitter) branch(p *mach.Placed, in inst) {
	if in.label = p.Label; p.Flags&mach.Inverted != 0 {
		in = in.inverted()
	}
	e.add(in)
}

func (e *emitter) compare(p *mach.Placed, in inst) {
	e.add(inst{op: in.op, n: in.n, m: in.m, imm: in.imm})
	switch when := int32(p.Aux); {
	case p.Flags&mach.Branch != 0:
		e.branch(p, inst{op: bcond, imm: when})
	case p.In[chosen] != mach.NoReg:
		e.add(inst{op: csel, d: in.d, n: num(p.In[chosen]), m: num(p.In[chosen+1]), imm: when})
	default:
		e.add(inst{op: csetm, d: in.d, imm: when})
	}
}

func (e *emitter) loadOrStore(p *mach.Placed, in inst) {
	data, base := in.d|num(p.In[stored]), baseOf(p.Aux, p.In[0])
	if p.In[1] != mach.NoReg {
		e.add(inst{op: in.op, d: data, n: base, m: in.m, mode: indexed})
	} else {
		e.access(in.op, data, base, p.Disp)
	}
}

func (e *emitter) expand(p *mach.Placed, in inst) {
	switch p.Op {
	case blend:
		switch in.d {
		case in.n:
			e.add(inst{op: bsl, d: in.d, n: in.m, m: in.a})
		case in.a:
			e.add(inst{op: bit, d: in.d, n: in.m, m: in.n})
		default:
			e.add(inst{op: bif, d: in.d, n: in.a, m: in.n})
		}
	case atomicAdd, atomicSwap:
		e.atomic(in)
	case poll:
		if fits(subsWImm, p.Imm) {
			e.add(inst{op: subsWImm, d: budgetReg, n: budgetReg, imm: p.Imm})
		} else {
			e.scalarConst(temp, p.Imm)
			e.add(inst{op: subsW, d: budgetReg, n: budgetReg, m: temp})
		}
		spent, back := e.newLabel(), e.newLabel()
		e.add(inst{op: bcond, imm: int32(mi), label: spent})
		e.place(back)
		e.stubs = e.suspension(append(e.stubs, inst{op: mach.OpLabel, label: spent}), mach.ExitPaused)
		e.stubs = append(e.stubs, inst{op: jump, label: back})
	case yield:
		e.code = e.suspension(e.code, mach.ExitYield)
	case exit:
		e.add(inst{op: movz, d: frameReg, imm: mach.ExitDone})
		e.add(inst{op: ret})
	}
}

// atomic uses exclusive accesses, since ARMv8.0 has no others.
func (e *emitter) atomic(in inst) {
	retry, done, next := e.newLabel(), e.newLabel(), in.a
	e.place(retry)
	e.add(inst{op: ldaxr, d: in.d, n: in.n})
	if in.op == atomicAdd {
		next = temp
		e.add(inst{op: addW, d: next, n: in.d, m: in.m})
	} else {
		e.add(inst{op: cmpW, n: in.d, m: in.m})
		e.add(inst{op: bcond, imm: int32(ne), label: done})
	}
	e.add(inst{op: stlxr, d: next, n: in.n, m: temp2})
	e.add(inst{op: cbnz, d: temp2, label: retry})
	e.place(done)
}

func baseOf(from space, operand mach.Reg) uint8 {
	return [...]uint8{fromOperand: num(operand), fromFrame: frameReg, fromPool: poolReg}[from]
}

// fetch brings a value from its slot or its home.
func (e *emitter) fetch(to mach.Reg, m mach.Mem) {
	d, base, scalar := num(to), baseOf(space(m.Kind/homeSpaceUnit), m.Base), to.Class() == mach.Scalar
	switch kind := m.Kind % homeSpaceUnit; {
	case kind == 0:
		e.access(byClass(to, ldrX, ldrQ), d, slotsReg, m.Disp-e.firstSlot)
	case kind == homeConst && scalar:
		e.scalarConst(d, m.Disp)
	case kind == homeConst:
		e.vectorConst(d, uint32(m.Disp))
	case kind == homeSplat:
		e.add(inst{op: dupScalar, d: d, n: base})
	case kind == homeAddress:
		e.addOffset(d, base, m.Disp)
	case kind == homeWhole:
		e.access(byClass(to, ldrX, ldrQ), d, base, m.Disp)
	case scalar:
		e.access(ldrW, d, base, m.Disp)
	case m.Disp == 0:
		e.add(inst{op: ld1r, d: d, n: base})
	default:
		e.addOffset(temp, base, m.Disp)
		e.add(inst{op: ld1r, d: d, n: temp})
	}
}

func (e *emitter) scalarConst(d uint8, value int32) {
	low, high := value&0xffff, int32(uint32(value)>>16)
	switch {
	case high == 0:
		e.add(inst{op: movz, d: d, imm: low})
	case high == 0xffff:
		e.add(inst{op: movn, d: d, imm: low ^ 0xffff})
	case low == 0:
		e.add(inst{op: movzHigh, d: d, imm: high})
	case fits(orrWImm, value):
		e.add(inst{op: orrWImm, d: d, n: zeroReg, imm: value})
	default:
		e.add(inst{op: movz, d: d, imm: low})
		e.add(inst{op: movkHigh, d: d, imm: high})
	}
}

func (e *emitter) vectorConst(d uint8, word uint32) {
	for shift := uint8(0); shift < 32; shift += 8 {
		in, others := inst{d: d, a: shift, imm: int32(word >> shift & 0xff)}, uint32(0xff)<<shift
		switch {
		case word&^others == 0:
			in.op = movi4s
		case ^word&^others == 0:
			in.op, in.imm = mvni4s, in.imm^0xff
		case shift < 16 && word == word&others*0x10001:
			in.op = movi8h
		default:
			continue
		}
		e.add(in)
		return
	}
	if fits(fmov4s, int32(word)) {
		e.add(inst{op: fmov4s, d: d, imm: int32(word)})
	} else {
		e.access(ldrQ, d, poolReg, e.pool.vector(splat(word)))
	}
}

// addOffset sets d to base + offset. It may overwrite temp, which must not be the base.
func (e *emitter) addOffset(d, base uint8, offset int32) {
	size, small, pages := int64(offset), addXImm, addXPages
	if offset < 0 {
		size, small, pages = -size, subXImm, subXPages
	}
	if size >= 1<<24 {
		e.scalarConst(temp, offset)
		e.add(inst{op: addXSigned, d: d, n: base, m: temp})
		return
	}
	if size >= 4096 {
		e.add(inst{op: pages, d: d, n: base, imm: int32(size >> 12)})
		base = d
	}
	if size%4096 != 0 || d != base {
		e.add(inst{op: small, d: d, n: base, imm: int32(size % 4096)})
	}
}

// access emits a load or store at any offset.
func (e *emitter) access(o op, data, base uint8, offset int32) {
	mode, ok := modeFor(o, offset)
	if !ok {
		rest := offset & 4095 &^ (sizeOf(o) - 1)
		e.addOffset(temp, base, offset-rest)
		base, offset, mode = temp, rest, scaled
	}
	e.add(inst{op: o, d: data, n: base, imm: offset, mode: mode})
}
