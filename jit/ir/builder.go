package ir

import (
	"math/bits"
	"slices"
)

// A Builder makes one routine. It folds constants and simple identities as it goes.
// Misuse is a bug in the generator, and panics.
//
// Values are lexically scoped: what the body of an If, Block or Loop computes leaves it only through
// variables. Constants, Lane, PerLane, Arg, Alloc and Table may be used anywhere once made.
type Builder struct {
	fold    Folder
	f       *Func
	anyTime map[placeless]Value
	tables  map[uint64][]int32 // places in Data, by the hash of what is there
}

// placeless identifies an instruction that may be used anywhere.
type placeless struct {
	kind     uint32 // the op and the type
	imm, aux int32
}

// handle is what the four kinds of value have in common.
type handle struct {
	b *Builder
	v Value
}

// F32 is a float in each lane. The zero value of it, and of the other handles, is no value.
type F32 handle

// I32 is a 32-bit integer in each lane; each operation says whether it is signed.
type I32 handle

// Mask is a truth value in each lane.
type Mask handle

// Ptr is an address, the same in all lanes.
type Ptr handle

// Handle is any of the four kinds of value.
type Handle interface{ F32 | I32 | Mask | Ptr }

// NewBuilder starts a routine. The number of lanes is a power of two from 4 to MaxLanes.
func NewBuilder(name string, lanes int) *Builder {
	if lanes < 4 || lanes > MaxLanes || bits.OnesCount(uint(lanes)) != 1 {
		bug("%s: %d lanes", name, lanes)
	}
	b := &Builder{f: NewFunc(name, lanes), anyTime: make(map[placeless]Value, 64), tables: map[uint64][]int32{}}
	b.fold = Folder{Func: b.f, Place: b.place}
	return b
}

// Lanes returns the routine's width.
func (b *Builder) Lanes() int { return b.f.Lanes }

// Size returns the number of instructions so far. A generator whose output can grow
// without bound should give up when this passes MaxInstructions.
func (b *Builder) Size() int { return len(b.f.Code) }

// Finish ends the routine and returns it. The builder must not be used afterwards.
func (b *Builder) Finish() *Func {
	b.f.Append(Instr{Op: OpReturn})
	return b.f
}

func (b *Builder) place(in Instr) Value {
	if !in.Op.Placeless() {
		return b.f.Append(in)
	}
	key := placeless{uint32(in.Op)<<8 | uint32(in.Type), in.Imm, in.Aux}
	v, ok := b.anyTime[key]
	if !ok {
		v = b.f.Append(in)
		b.anyTime[key] = v
	}
	return v
}

// Placeless reports whether the op's result may be used anywhere later in the list,
// whether or not it dominates the use. In lowered form all such instructions come first.
func (op Op) Placeless() bool { return op >= OpConst && op <= OpTable || op == OpUndef }

func (b *Builder) emit(in Instr) handle { return handle{b, b.fold.Emit(in)} }

// use returns the value of an operand.
func (b *Builder) use(h handle) Value {
	if h.b != b || b == nil {
		bug("an operand is unset, or belongs to another builder")
	}
	return h.v
}

func (h handle) instr() *Instr { return &h.b.f.Code[h.b.use(h)] }

func (h handle) uniform() bool { return h.instr().Shape != Varying }

func (h handle) constant() (uint32, bool) { return h.b.f.ConstBits(h.b.use(h)) }

func unary[T Handle](op Op, x T, imm int) handle {
	h := handle(x)
	return h.b.emit(Instr{Op: op, Args: [4]Value{h.b.use(h)}, Imm: int32(imm)})
}

func binary[T Handle](op Op, x, y T) handle {
	h := handle(x)
	return h.b.emit(Instr{Op: op, Args: [4]Value{h.b.use(h), h.b.use(handle(y))}})
}

func ternary[T, U Handle](op Op, x T, y, z U) handle {
	h := handle(x)
	return h.b.emit(Instr{Op: op, Args: [4]Value{h.b.use(h), h.b.use(handle(y)), h.b.use(handle(z))}})
}

// Arg returns the routine's argument.
func (b *Builder) Arg() Ptr { return Ptr(b.emit(Instr{Op: OpArg})) }

// F returns a float constant.
func (b *Builder) F(x float32) F32 { return F32{b, b.fold.Const(TypeF32, word(x))} }

// I returns an integer constant.
func (b *Builder) I(x int32) I32 { return b.U(uint32(x)) }

// U returns an integer constant.
func (b *Builder) U(x uint32) I32 { return I32{b, b.fold.Const(TypeI32, x)} }

// Bool returns a mask with all lanes set, or none.
func (b *Builder) Bool(x bool) Mask { return Mask{b, b.fold.Const(TypeMask, pick(x, allOnes, 0))} }

// Lane returns each lane's number.
func (b *Builder) Lane() I32 { return b.PerLane(func(lane int) int32 { return int32(lane) }) }

// PerLane returns a constant that may differ from lane to lane.
func (b *Builder) PerLane(value func(lane int) int32) I32 {
	var buf [MaxLanes]uint32
	words, same := buf[:b.Lanes()], true
	for i := range words {
		words[i] = uint32(value(i))
		same = same && words[i] == words[0]
	}
	if same {
		return b.U(words[0])
	}
	return I32(b.emit(Instr{Op: OpLanes, Imm: b.data(words)}))
}

// Table returns a Const pointer to a copy of words, which lies beside the code.
func (b *Builder) Table(words []uint32) Ptr {
	return Ptr(b.emit(Instr{Op: OpTable, Imm: b.data(words), Aux: int32(len(words))}))
}

// data returns the place of words in the routine's constants, adding them if they are new.
func (b *Builder) data(words []uint32) int32 {
	hash := uint64(len(words))
	for _, w := range words {
		hash = (hash ^ uint64(w)) * 0x100000001b3
	}
	for _, at := range b.tables[hash] {
		if there := b.f.Data[at:]; len(there) >= len(words) && slices.Equal(there[:len(words)], words) {
			return at
		}
	}
	at := int32(len(b.f.Data))
	b.f.Data = append(b.f.Data, words...)
	b.tables[hash] = append(b.tables[hash], at)
	return at
}

// Alloc returns memory in the routine's frame: 64-byte aligned, not zeroed, and kept across Yield.
func (b *Builder) Alloc(bytes int) Ptr {
	return Ptr(b.emit(Instr{Op: OpAlloc, Imm: b.f.Reserve(max(bytes, 1))}))
}
