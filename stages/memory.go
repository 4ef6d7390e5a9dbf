package stages

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// eachElement runs body for the descriptor that each lane's element names, and returns its n results.
// Where class is not nil, only elements of equal class share code, and body gets one of those as an example.
func (e *emitter) eachElement(r reference, n int, class func(element int) any, body func(example int, entry ir.Ptr) []ir.I32) []ir.I32 {
	b, binding := e.b, r.global.binding
	entry := func(element ir.I32) ir.Ptr {
		return e.table.At(8 * binding.word).Add(element.MulN(8 * binding.descriptorWords()))
	}
	if c, ok := r.element.Const(); ok {
		return body(int(c), entry(r.element))
	}
	examples, first := make([]uint32, binding.Count), map[any]uint32{}
	for i := binding.Count - 1; i >= 0 && class != nil; i-- {
		if _, ok := first[class(i)]; !ok {
			first[class(i)] = uint32(i)
		}
		examples[i] = first[class(i)]
	}
	if len(first) <= 1 && r.element.Uniform() {
		return body(0, entry(r.element))
	}

	// Take the element of the first lane that is left, and serve all the lanes that share it.
	results := e.b.Vars(n)
	b.ShortLoop(func(done ir.Label) {
		element := e.firstActive(r.element).MinU(b.I(int32(binding.Count - 1)))
		b.If(r.element.Eq(element), func() {
			example := b.Table(examples).Add(element.ShlN(2)).LoadI(0)
			for i, candidate := range examples {
				if i == int(candidate) && (class != nil || i == 0) && b.Size() <= ir.MaxInstructions {
					b.If(example.Eq(b.U(candidate)), func() { results.Set(body(i, entry(element))) })
				}
			}
			b.Break(done)
		})
	})
	return results.Get()
}

// firstActive returns the value of x in the first active lane.
func (e *emitter) firstActive(x ir.I32) ir.I32 {
	active := e.b.Active()
	if e.b.Lanes() <= 32 {
		return x.Extract(active.Bits().Ctz())
	}
	return x.Extract(active.Rank().Eq(e.b.I(0)).AndNot(active).Count())
}

// location is a place in memory, which is in bounds in every lane.
type location struct {
	base    ir.Ptr
	offsets ir.I32
	room    int     // how many bytes can be read from there
	inside  ir.Mask // the lanes that may write
}

// locate runs body with the location of what r points to, and returns its n results.
func (e *emitter) locate(r reference, n int, constant bool, body func(at location) []ir.I32) []ir.I32 {
	g, at := r.global, location{offsets: r.varying(e.b), inside: e.b.Bool(true)}
	switch g.Type.Class {
	case spv.StorageClassWorkgroup:
		at.base, at.offsets = e.env.Shared.At(g.offset+4*r.at), at.offsets.ShlN(2)
		return body(at)
	case spv.StorageClassPushConstant:
		at.base, at.room = e.table.At(r.at), e.PushSize-r.at-r.reach
		return body(at)
	}
	return e.eachElement(r, n, nil, func(_ int, entry ir.Ptr) []ir.I32 {
		var d bufferDescriptor
		at, field, size := at, unsafe.Offsetof(d.base), g.binding.MinSize
		if r.tail.Valid() {
			field, size = unsafe.Offsetof(d.tail), g.binding.tail.extent
			element := r.tail.MinU(entry.LoadI(int(unsafe.Offsetof(d.last))))
			at.offsets = element.MulN(g.binding.tail.stride).Add(at.offsets)
			at.inside = r.tail.LtU(entry.LoadI(int(unsafe.Offsetof(d.count))))
		}
		if at.base = entry.LoadPtr(int(field)); constant {
			at.base = at.base.Const()
		}
		at.base, at.room = at.base.At(r.at), size-r.at-r.reach
		return body(at)
	})
}

// leaf is one scalar of a value in memory.
type leaf struct{ offset, index int }

func appendLeaves(leaves []leaf, t placedType, offset int) []leaf {
	switch {
	case t.Words == 0:
	case t.Kind == prog.Struct:
		for _, m := range t.Members {
			leaves = appendLeaves(leaves, placed(m.Type, m.Layout), offset+m.Offset)
		}
	case t.Len > 0:
		elem, stride := t.element()
		for i := range t.Len {
			leaves = appendLeaves(leaves, elem, offset+i*stride)
		}
	default:
		leaves = append(leaves, leaf{offset, len(leaves)})
	}
	return leaves
}

// rows returns the scalars of what r points to, as runs of neighbouring words.
func (r *reference) rows() (rows [][]leaf) {
	leaves := make([]leaf, 0, r.Words)
	if r.explicit() {
		leaves = appendLeaves(leaves, r.placedType, 0)
		slices.SortStableFunc(leaves, func(a, b leaf) int { return cmp.Compare(a.offset, b.offset) })
	}
	for i := len(leaves); i < r.Words; i++ {
		leaves = append(leaves, leaf{4 * i, i})
	}
	start := 0
	for i := range leaves {
		if i+1 == len(leaves) || leaves[i+1].offset != leaves[i].offset+4 {
			rows, start = append(rows, leaves[start:i+1]), i+1
		}
	}
	return rows
}

func (e *emitter) loadMemory(r reference) []alu.Scalar {
	return typed(r.Type, e.locate(r, r.Words, r.global.constant, func(at location) []ir.I32 {
		words := make([]ir.I32, r.Words)
		for _, row := range r.rows() {
			n := len(row)
			if n == 3 && row[0].offset+16 <= at.room {
				n = 4 // which is quicker
			}
			from := at.base.At(row[0].offset)
			if n == 1 && e.Stage == Compute {
				words[row[0].index] = from.GatherRuns(at.offsets)
				continue
			}
			loaded := from.Row(at.offsets, n)
			for i, l := range row {
				words[l.index] = loaded[i]
			}
		}
		return words
	}), alu.FromStored)
}

func (e *emitter) storeMemory(r reference, value []alu.Scalar) {
	e.locate(r, 0, false, func(at location) []ir.I32 {
		e.b.If(at.inside.And(e.live()), func() {
			for _, row := range r.rows() {
				to, words := at.base.At(row[0].offset), convert(row, func(l leaf) ir.I32 { return value[l.index].Stored() })
				if len(words) == 1 && e.Stage == Compute {
					to.ScatterRuns(at.offsets, words[0])
				} else {
					to.StoreRow(at.offsets, words)
				}
			}
		})
		return nil
	})
}

func (e *emitter) arrayLength(r reference) []alu.Scalar {
	return convert(e.eachElement(r, 1, nil, func(_ int, entry ir.Ptr) []ir.I32 {
		return []ir.I32{entry.LoadI(int(unsafe.Offsetof(bufferDescriptor{}.length)))}
	}), alu.Int)
}

var atomicOps = map[spv.Op]ir.AtomicOp{
	spv.OpAtomicStore: ir.AtomicExchange, spv.OpAtomicExchange: ir.AtomicExchange,
	spv.OpAtomicIAdd: ir.AtomicAdd, spv.OpAtomicIIncrement: ir.AtomicAdd,
	spv.OpAtomicISub: ir.AtomicSub, spv.OpAtomicIDecrement: ir.AtomicSub,
	spv.OpAtomicSMin: ir.AtomicMin, spv.OpAtomicUMin: ir.AtomicMinU,
	spv.OpAtomicSMax: ir.AtomicMax, spv.OpAtomicUMax: ir.AtomicMaxU,
	spv.OpAtomicAnd: ir.AtomicAnd, spv.OpAtomicOr: ir.AtomicOr, spv.OpAtomicXor: ir.AtomicXor,
}

// atomic emits an atomic instruction. In a helper, or out of bounds, it does nothing and gives zero.
func (e *emitter) atomic(v *prog.Value) []alu.Scalar {
	operand := func(fromEnd int) ir.I32 { return e.get(v.Args[len(v.Args)-fromEnd])[0].Stored() }
	update := func(at location) []ir.I32 {
		return e.where(at.inside.And(e.live()), 1, func() []ir.I32 {
			switch v.Op {
			case spv.OpAtomicLoad:
				e.b.Fence()
				return []ir.I32{at.base.Gather(at.offsets, 4)}
			case spv.OpAtomicCompareExchange, spv.OpAtomicCompareExchangeWeak:
				return []ir.I32{at.base.CompareSwap(at.offsets, operand(1), operand(2))}
			case spv.OpAtomicIIncrement, spv.OpAtomicIDecrement:
				return []ir.I32{at.base.Atomic(atomicOps[v.Op], at.offsets, e.b.I(1))}
			}
			return []ir.I32{at.base.Atomic(atomicOps[v.Op], at.offsets, operand(1))}
		})
	}
	r := e.reference(v.Args[0])
	if r.coord == nil {
		return typed(v.Type, e.locate(r, 1, false, update), alu.FromStored)
	}
	return typed(v.Type, e.updateTexel(r, update), alu.FromStored)
}
