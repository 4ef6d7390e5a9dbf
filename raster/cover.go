package raster

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// The cover routine takes a group of sixteen records at a time, in three steps, so that nearly no branch
// depends on a primitive's size: it sets them up, one in each lane; it lists the blocks that they may touch;
// and it runs down that list, with one pixel in each lane.
const (
	groupSize = blockPixels
	// listedEnough is how many fragments make the routine return, so that they are shaded while in cache.
	listedEnough = 4 << 10
	maxListed    = listedEnough + groupSize*tilePixels
	// For a shader that reads its coverage, a second list lies this many words after the first. It has
	// the samples that each fragment covers, whether or not they passed the tests.
	coverageList = maxListed + maxShadeLanes
)

type coverKey struct {
	shapeKey
	tests      testKey
	path       path
	samplesOff uint8
	coverage   bool // it fills the second list
}

// A coverer emits the cover routine.
type coverer struct {
	coverKey
	b  *ir.Builder
	in fields // a tileArgs

	// What set-up leaves for the other steps: each is the offset of a vector in scratch.
	scratch     ir.Ptr
	slots       int
	lo, extent  int // of the bounds, with x and y in a half each
	edges       []edgeSlots
	z           [3]int
	zLo, zHi    int
	clamps      bool
	number, tag int

	places       ir.Ptr
	listed, pass ir.Var[ir.I32]
}

type edgeSlots struct {
	normal      [2]int
	packed      int   // the normal in two halves, if it is narrow
	constants   []int // for each sample
	most, least int   // the constants of a block's samples that lie furthest inside, and outside
}

// maxSlots is enough for four edges.
const maxSlots = 4*(5+MaxSamples) + 12

// setUp is what the first step knows of a group, with a primitive in each lane.
type setUp struct {
	count   ir.I32
	present ir.Mask // among the first count
	lo, hi  ir.I32  // the bounds in the tile, with x and y in a half each
	narrow  ir.Mask // the normals of its edges fit 16 bits
	uncut   ir.Mask // it lies within the viewport and the scissor
}

func (k coverKey) build(jit.ISA) *ir.Func {
	var a *tileArgs
	b := ir.NewBuilder("cover", groupSize)
	arg := b.Arg()
	c := &coverer{
		coverKey: k, b: b, in: fields{arg.Const()}, places: b.Table(blockPlaces[:]),
		scratch: b.Alloc(maxSlots * blockBytes),
		listed:  ir.NewVar(fields{arg}.int(unsafe.Offsetof(a.listed))), pass: ir.NewVar(b.I(0)),
	}
	next, end := ir.NewVar(fields{arg}.int(unsafe.Offsetof(a.first))), c.in.int(unsafe.Offsetof(a.end))
	b.ShortLoop(func(groups ir.Label) {
		first := next.Get()
		g := c.setUp(first, end.Sub(first).Min(b.I(groupSize)))
		plain, l := g.narrow.And(g.uncut).Or(g.present.Not()).All(), c.newLister(g)
		b.ShortLoop(func(done ir.Label) {
			l.list()
			cover := func(list blockList, how extent) func() {
				return func() { list.each(func(item ir.Ptr) { c.coverBlock(item, how) }) }
			}
			if k.shape == Triangles {
				b.IfElse(plain, cover(l.partial, withinNarrowEdges), cover(l.partial, withinEdgesAndBounds))
			} else {
				cover(l.partial, withinEdgesAndBounds)()
			}
			cover(l.whole, wholeBlock)()
			next.Set(first.Add(l.next.Get()))
			if k.lists() {
				b.BreakIf(groups, c.listed.Get().Ge(b.I(k.enough())))
			}
			b.BreakIf(done, l.next.Get().Ge(g.count))
		})
		b.BreakIf(groups, next.Get().Ge(end))
	})
	arg.StoreI(int(unsafe.Offsetof(a.first)), next.Get())
	arg.StoreI(int(unsafe.Offsetof(a.listed)), c.listed.Get())
	arg.StoreI(int(unsafe.Offsetof(a.passed)), c.pass.Get())
	return b.Finish()
}

func (k coverKey) lists() bool { return k.path == early || k.path == late }

// enough returns how many fragments make the routine return. Those on the late path are shaded soon, so that
// the depths that they write can hide others.
func (k coverKey) enough() int32 {
	if k.path == late && k.tests.depth.Test {
		return listedEnough / 8
	}
	return listedEnough
}

// memberOf returns which record of a group a lane holds, and the other way round: the order that a transpose gives.
func memberOf(lane int) int { return lane&3<<2 | lane>>2 }

// keep stores a value of set-up and returns its slot.
func (c *coverer) keep(v ir.I32) int {
	c.scratch.StoreLanes(c.slots*blockBytes, v)
	c.slots++
	return (c.slots - 1) * blockBytes
}

// setUp emits the set-up of count records from first on.
func (c *coverer) setUp(first, count ir.I32) *setUp {
	var a *tileArgs
	b := c.b
	records := c.in.ptr(unsafe.Offsetof(a.records)).Add(first.MulN(recordBytes))
	p, entries := c.load(records)
	members := b.PerLane(func(lane int) int32 { return int32(memberOf(lane)) })
	g := &setUp{count: count, present: members.Lt(count), narrow: b.Bool(true), uncut: b.Bool(true)}

	los, his := p.bounds()
	for i := range 2 {
		g.uncut = g.uncut.And(los[i].Gt(p.view.lo[i])).And(his[i].Lt(p.view.hi[i]))
		corner := c.in.int(unsafe.Offsetof(a.corner) + uintptr(4*i))
		los[i], his[i] = los[i].Sub(corner).Max(b.I(0)), his[i].Sub(corner).Min(b.I(tileSize-1))
		for v := range p.xy {
			p.xy[v][i] = p.xy[v][i].Sub(corner.ShlN(subBits).AddN(subPixels / 2))
		}
	}
	g.lo, g.hi = los[0].Or(los[1].ShlN(16)), his[0].Or(his[1].ShlN(16))
	c.lo, c.extent = c.keep(g.lo), c.keep(g.hi.Sub(g.lo))
	c.number = c.keep(first.Add(members).ShlN(recordShift))
	if c.tests.stencil.Test {
		c.tag = c.keep(entries[3])
	}
	sizes := b.I(0)
	for _, e := range p.edges() {
		c.keepEdge(e)
		sizes = sizes.Or(e.normal[0].Abs()).Or(e.normal[1].Abs())
	}
	g.narrow = sizes.LeU(b.I(math.MaxInt16))

	gradients := p.gradients(c.tests.bias(p, c.in.at(unsafe.Offsetof(a.values))))
	if c.tests.depth.Test {
		for i, z := range gradients.z {
			c.z[i] = c.keep(z.Bits())
		}
		if span := c.tests.depthRange(b, p.view, c.shape, false); span.lo.Valid() {
			c.clamps, c.zLo, c.zHi = true, c.keep(span.lo.Bits()), c.keep(span.hi.Bits())
		}
	}
	if c.path != unshaded {
		for i, row := range gradients.rows() {
			for j, four := range ir.Transpose([4]ir.I32{row[0].Bits(), row[1].Bits(), row[2].Bits(), row[3].Bits()}) {
				records.StoreLanes(gradientRow(i)+j*blockBytes, four)
			}
		}
	}
	return g
}

// load emits the loads of a group's entries and vertices, and asks for the vertices of a later group.
func (c *coverer) load(records ir.Ptr) (*primitives, [4]ir.I32) {
	var a *tileArgs
	b, arena := c.b, c.in.ptr(unsafe.Offsetof(a.arena)).Const()
	vertex := func(member, v int) ir.Ptr { return arena.Add(records.LoadI(member*recordBytes + 4*v)) }
	var rows [4]ir.I32
	headers := make([]header, c.kind)
	for v := range headers {
		for j := range rows {
			rows[j] = loadQuads(b, func(q int) ir.Ptr { return vertex(4*j+q, v) })
		}
		headers[v] = ir.Transpose(rows)
	}
	for member := range groupSize {
		for v := 0; v < len(headers); v += max(len(headers)-1, 1) { // a neighbour is likely to have the middle one
			vertex(2*groupSize+member, v).Prefetch(0)
		}
	}
	for j := range rows {
		rows[j] = records.Const().LoadLanes(j * blockBytes)
	}
	entries := ir.Transpose(rows)
	lineWidth := c.in.float(unsafe.Offsetof(a.values) + unsafe.Offsetof(a.values.LineWidth))
	return c.newPrimitives(b, arena, c.in.ptr(unsafe.Offsetof(a.views)), lineWidth, entries[:c.kind], headers), entries
}

func (c *coverer) keepEdge(e edge) {
	nx, ny, zero := e.normal[0], e.normal[1], c.b.I(0)
	slots := edgeSlots{normal: [2]int{c.keep(nx), c.keep(ny)}, packed: c.keep(nx.AndN(0xffff).Or(ny.ShlN(16)))}
	constants := e.constants(c.b, c.samples)
	most, least := constants[0], constants[0]
	for _, constant := range constants {
		slots.constants, most, least = append(slots.constants, c.keep(constant)), most.Max(constant), least.Min(constant)
	}
	slots.most = c.keep(nx.Max(zero).Add(ny.Max(zero)).MulN(blockSize - 1).Add(most))
	slots.least = c.keep(nx.Min(zero).Add(ny.Min(zero)).MulN(blockSize - 1).Add(least))
	c.edges = append(c.edges, slots)
}

// slotsOf returns the pointer through which the slots of one lane are read. They do not change until the next
// group, and the offset is new each time, so they count as constant.
func (c *coverer) slotsOf(laneOffset ir.I32) ir.Ptr { return c.scratch.Add(laneOffset).Const() }

func (e edgeSlots) dot(slots ir.Ptr, x, y ir.I32) ir.I32 {
	return x.Mul(slots.LoadI(e.normal[0])).Add(y.Mul(slots.LoadI(e.normal[1])))
}

func (c *coverer) depthPlane(slots ir.Ptr) [3]ir.F32 {
	return [3]ir.F32{slots.LoadF(c.z[0]), slots.LoadF(c.z[1]), slots.LoadF(c.z[2])}
}

func (c *coverer) depthRange(slots ir.Ptr) depthRange {
	if !c.clamps {
		return depthRange{}
	}
	return depthRange{slots.LoadF(c.zLo), slots.LoadF(c.zHi)}
}

// blockPlaces holds, as floats, x of the pixels of each column of blocks, and then y of those of each row.
var blockPlaces = func() (table [2 * tileSize / blockSize * blockPixels]uint32) {
	for i := range len(table) / 2 {
		x, y := inBlock(i % blockPixels)
		first := i / blockPixels * blockSize
		table[i], table[len(table)/2+i] = math.Float32bits(float32(first+x)), math.Float32bits(float32(first+y))
	}
	return table
}()

// An extent says what decides the samples of a block that a primitive covers.
type extent uint8

const (
	withinEdgesAndBounds extent = iota
	withinNarrowEdges
	wholeBlock
)

// coverBlock emits the coverage and tests of the block that an item of a list names.
func (c *coverer) coverBlock(item ir.Ptr, how extent) {
	var a *tileArgs
	b := c.b
	slots, number := c.slotsOf(item.LoadSized(blockLaneShift/8, 1)), item.LoadSized(3, 1)
	at := block{c.in.ptr(unsafe.Offsetof(a.planes)).Add(number.MulN(blockBytes))}
	xy := item.LoadI(0).AndN(blockXYMask).Or(b.PerLane(func(lane int) int32 {
		x, y := inBlock(lane)
		return int32(x | y<<16)
	}))
	place := func(axis int) ir.F32 {
		return c.places.Add(item.LoadSized(2*axis, 1).MulN(blockBytes / blockSize)).LoadLanes(axis * len(blockPlaces) * 2).AsF32()
	}
	x, y, inBounds := place(0), place(1), b.Bool(true)
	if how == withinEdgesAndBounds {
		inBounds = within(xy.Sub16(slots.LoadI(c.lo)), slots.LoadI(c.extent))
	}
	var dots []ir.I32
	for _, e := range c.edges {
		switch how {
		case withinEdgesAndBounds:
			dots = append(dots, e.dot(slots, xy.AndN(0xffff), xy.ShrN(16)))
		case withinNarrowEdges:
			dots = append(dots, xy.Dot16(slots.LoadI(e.packed)))
		}
	}
	fragments, some := slots.LoadI(c.number).Or(number.MulN(blockPixels)).Or(b.Lane()), b.Bool(false)
	coverage := b.I(0)
	for s := range c.samples {
		if c.samplesOff>>s&1 != 0 {
			continue
		}
		signs := b.I(0)
		for i, dot := range dots {
			signs = signs.Or(dot.Add(slots.LoadI(c.edges[i].constants[s])))
		}
		z := c.depthRange(slots).clamp(depthAt(b, c.depthPlane(slots), x, y, c.samples, s))
		inside := inBounds.And(signs.Ge(b.I(0)))
		coverage = inside.Select(coverage.Or(b.I(1<<s)), coverage)
		live := c.tests.run(b, at, c.in.at(unsafe.Offsetof(a.values)), s, z, slots.LoadI(c.tag), inside)
		if c.tests.counted {
			c.pass.Set(c.pass.Get().Add(live.Count()))
		}
		if c.path == deferred {
			at.store(visiblePlane+s, slots.LoadI(c.number), live)
		}
		fragments, some = live.Select(fragments.Or(b.I(1<<(coverShift+s))), fragments), some.Or(live)
	}
	if c.lists() {
		list := c.in.ptr(unsafe.Offsetof(a.list))
		if c.coverage {
			listFragments(b, list.At(4*coverageList), ir.NewVar(c.listed.Get()), coverage, some, byQuad)
		}
		listFragments(b, list, c.listed, fragments, some, byQuad)
	}
}

// listFragments adds the live fragments to a list, with the rest of their quads if it is listed by quad.
func listFragments(b *ir.Builder, list ir.Ptr, listed ir.Var[ir.I32], fragments ir.I32, live ir.Mask, by listing) {
	at, count := list.Add(listed.Get().ShlN(2)), live.Count()
	if all, _ := live.Const(); all {
		at.StoreLanes(0, fragments)
		listed.Set(listed.Get().AddN(b.Lanes()))
		return
	}
	if by == byQuad {
		bits := wholeQuads(live)
		live, count = b.MaskOf(bits), bits.PopCount()
	}
	at.Append(fragments, live)
	listed.Set(listed.Get().Add(count))
}
