package raster

// This file emits the loads of the primitives that a vector of fragments comes from.

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

// A row is four consecutive words for each lane: one value for each, or, where the lanes of a quad agree,
// a single vector with the four words in each quad.
type row []ir.I32

func (r row) word(i int) ir.I32 {
	if len(r) == 1 {
		return r[0].Swizzle([4]int{i, i, i, i})
	}
	return r[i]
}

func (r row) minus(other row) row {
	out := make(row, len(r))
	for i := range r {
		out[i] = r[i].AsF32().Sub(other[i].AsF32()).Bits()
	}
	return out
}

// A loader reads each lane's record, at an offset from its entry, and its vertices.
type loader struct {
	record func(offset int) row
	vertex func(v, offset int) row
}

func (f *Fragment) memory() (records, arena ir.Ptr) {
	var a *tileArgs
	return f.in.ptr(unsafe.Offsetof(a.records)).Const(), f.in.ptr(unsafe.Offsetof(a.arena)).Const()
}

func (f *Fragment) recordOf(lane int) ir.Ptr {
	records, _ := f.memory()
	return records.Add(f.list.LoadSized(4*lane+recordShift/8, 2).MulN(recordBytes))
}

// oneLoader serves a vector whose fragments are all of one primitive.
func (f *Fragment) oneLoader() loader {
	_, arena := f.memory()
	own := f.recordOf(0)
	four := func(p ir.Ptr) row { return row{p.LoadI(0), p.LoadI(4), p.LoadI(8), p.LoadI(12)} }
	return loader{
		func(offset int) row { return four(own.At(offset)) },
		func(v, offset int) row { return four(arena.Add(own.LoadI(4 * v)).At(offset)) },
	}
}

// anyLoader serves any vector.
func (f *Fragment) anyLoader() loader {
	records, arena := f.memory()
	if f.k.listing == byPixel {
		own := f.word.ShrN(recordShift).MulN(recordBytes)
		entries := records.Row(own, 4)
		return loader{
			func(offset int) row { return records.At(offset).Row(own, 4) },
			func(v, offset int) row { return arena.At(offset).Row(entries[v], 4) },
		}
	}
	own := make([]ir.Ptr, f.b.Lanes()/4)
	for q := range own {
		own[q] = f.recordOf(4 * q)
	}
	return loader{
		func(offset int) row { return row{loadQuads(f.b, func(q int) ir.Ptr { return own[q].At(offset) })} },
		func(v, offset int) row {
			return row{loadQuads(f.b, func(q int) ir.Ptr { return arena.Add(own[q].LoadI(4 * v)).At(offset) })}
		},
	}
}

// corners returns four words of a primitive's first vertex, and those of its other vertices less them.
func (l loader) corners(shape Kind, word int) []row {
	rows := []row{l.vertex(0, 4*word)}
	for v := 1; v < int(shape); v++ {
		rows = append(rows, l.vertex(v, 4*word).minus(rows[0]))
	}
	return rows
}

func interpolated(corners []row, i int, at Place) ir.F32 {
	sum := corners[0].word(i).AsF32()
	for v, corner := range corners[1:] {
		sum = corner.word(i).AsF32().MulAdd(at.weights[v], sum)
	}
	return sum
}

// loaded lists the fields that come from the primitives.
func (f *Fragment) loaded() []*ir.F32 {
	fields := []*ir.F32{&f.tag, &f.here.q}
	for _, row := range f.g.rows() {
		fields = append(fields, row[:]...)
	}
	for i := range f.atCentre {
		fields = append(fields, &f.atCentre[i])
	}
	return fields
}

// load sets those fields.
func (f *Fragment) load(l loader) {
	for i, words := range f.g.rows() {
		r := l.record(gradientRow(i))
		for j, field := range words {
			*field = r.word(j).AsF32()
		}
	}
	f.tag, f.here = l.record(0).word(3).AsF32(), f.AtOffset(ir.F32{}, ir.F32{})
	var corners []row
	for i := range f.atCentre {
		if i%4 == 0 {
			corners = l.corners(f.k.shape, headerWords+i)
		}
		if f.atCentre[i] = corners[0].word(i % 4).AsF32(); !f.k.layout.isFlat(headerWords + i) {
			f.atCentre[i] = interpolated(corners, i%4, f.here)
		}
	}
}

// newFragment emits the loads for the fragments at the start of a list. What the shader does not use is dropped later.
func (k *shadeKey) newFragment(b *ir.Builder, in fields, list ir.Ptr) *Fragment {
	f := &Fragment{k: k, b: b, in: in, list: list, word: list.LoadLanes(0)}
	f.atCentre = make([]ir.F32, k.layout.words().varyings+k.layout.Varyings-headerWords)
	x, y := pixelOf(f.word)
	f.x, f.y = x.Float(), y.Float()
	f.onePrimitive = f.word.Xor(list.LoadI(0)).LtU(b.I(1 << recordShift)).All()

	fields := f.loaded()
	vars := make([]ir.Var[ir.F32], len(fields))
	for i := range vars {
		vars[i] = ir.NewVar(b.F(0))
	}
	with := func(l func() loader) func() {
		return func() {
			f.load(l())
			for i, field := range fields {
				vars[i].Set(*field)
			}
		}
	}
	b.IfElse(f.onePrimitive, with(f.oneLoader), with(f.anyLoader))
	for i, field := range fields {
		*field = vars[i].Get()
	}
	f.here.weights = [2]ir.F32{}
	return f
}
