package raster

// This file emits the cover routine's second step, which lists the blocks that primitives may touch.

import (
	"unsafe"

	"github.com/kiln/kiln/jit/ir"
)

const (
	// A block in that list is one word of four bytes: x, four times the primitive's lane, y, and the block's number.
	blockLaneShift = 8
	bothHalves     = 0x10001
	blockXYMask    = (tileSize - 1) * bothHalves
	toBlock        = (tileSize - blockSize) * bothHalves
	// A window is 4x4 blocks, one for each lane.
	windowSize = 4 * blockSize
	toWindow   = (tileSize - windowSize) * bothHalves
)

// named returns blocks as the list holds them. A block's number is y*4 + x/4.
func named(xy, laneOffset ir.I32) ir.I32 {
	number := xy.Dot16(xy.Builder().I(16<<16 | 1)).ShlN(22)
	return xy.Or(laneOffset.ShlN(blockLaneShift)).Or(number)
}

// within returns the lanes in which neither half of xy is greater than that of last.
func within(xy, last ir.I32) ir.Mask { return xy.MinU16(last).Eq(xy) }

// A blockList is blocks that wait to be covered.
type blockList struct {
	at    ir.Ptr
	bytes ir.Var[ir.I32]
}

// newBlockList returns an empty list with room for the blocks of so many primitives.
func newBlockList(b *ir.Builder, primitives int) blockList {
	return blockList{b.Alloc(4 * (primitives*tilePixels/blockPixels + groupSize)), ir.NewVar(b.I(0))}
}

func (l blockList) add(blocks ir.I32, live ir.Mask) {
	l.at.Add(l.bytes.Get()).Append(blocks, live)
	l.bytes.Set(l.bytes.Get().Add(live.Count().ShlN(2)))
}

// each visits the items of the list.
func (l blockList) each(visit func(item ir.Ptr)) {
	b := l.at.Builder()
	b.ShortFor(b.I(0), l.bytes.Get(), 4, func(at ir.I32) { visit(l.at.Add(at)) })
}

// A lister emits the listing of one group's blocks.
type lister struct {
	*coverer
	count             ir.I32
	small             ir.I32  // a bit for each that lies in one window and is narrow
	tiny              ir.Mask // all lie in 2x2 blocks
	first, last, name int     // the slots of the first block, the last pixel, and the first block as named

	next           ir.Var[ir.I32] // the member that is to be listed
	partial, whole blockList
}

func (c *coverer) newLister(g *setUp) *lister {
	b := c.b
	l := &lister{coverer: c, count: g.count, next: ir.NewVar(b.I(0))}
	start := g.lo.AndN(toBlock)
	spans := func(pixels int32) ir.Mask { return within(g.hi.Sub(start), b.I((pixels-1)*bothHalves)) }
	l.tiny, l.small = spans(2*blockSize).Or(g.present.Not()).All(), spans(windowSize).And(g.narrow).Bits()
	l.first, l.last, l.name = c.keep(start), c.keep(g.hi), c.keep(named(start, b.Lane().ShlN(2)))
	return l
}

// list lists, in order, the blocks that the next primitives may touch. It stops after one that covers
// some wholly, and lists those apart.
func (l *lister) list() {
	b := l.b
	l.partial, l.whole = newBlockList(b, groupSize), newBlockList(b, 1)
	b.IfElse(l.tiny, l.listTiny, func() {
		b.ShortLoop(func(done ir.Label) {
			member := l.next.Get()
			laneOffset := member.AndN(3).ShlN(4).Or(member.AndN(12))
			l.next.Set(member.AddN(1))
			b.IfElse(l.small.Shr(laneOffset.ShrN(2)).AndN(1).Ne(b.I(0)), func() { l.listSmall(l.slotsOf(laneOffset)) }, func() {
				l.listLarge(laneOffset)
				b.BreakIf(done, l.whole.bytes.Get().Ne(b.I(0)))
			})
			b.BreakIf(done, l.next.Get().Ge(l.count))
		})
	})
}

// listTiny lists a group whose primitives each lie in 2x2 blocks, without a look at the edges: four in a vector.
func (l *lister) listTiny() {
	b := l.b
	var corners [4]ir.I32
	start, last := l.scratch.LoadLanes(l.first), l.scratch.LoadLanes(l.last)
	present := b.PerLane(func(lane int) int32 { return int32(memberOf(lane)) }).Lt(l.count)
	for i := range corners {
		step := b.I(int32(i&1|i>>1<<16) * blockSize)
		corners[i] = within(start.Add(step), last).And(present).Select(l.scratch.LoadLanes(l.name).Add(named(step, b.I(0))), b.I(-1))
	}
	for _, blocks := range ir.Transpose(corners) {
		l.partial.add(blocks, blocks.Ne(b.I(-1)))
	}
	l.next.Set(l.count)
}

func (l *lister) listSmall(slots ir.Ptr) {
	b, steps := l.b, l.windowSteps()
	xy, signs := slots.LoadI(l.first).Add(steps), b.I(0)
	for _, e := range l.edges {
		signs = signs.Or(xy.Dot16(slots.LoadI(e.packed)).Add(slots.LoadI(e.most)))
	}
	l.partial.add(slots.LoadI(l.name).Add(named(steps, b.I(0))), within(xy, slots.LoadI(l.last)).And(signs.Ge(b.I(0))))
}

// windowSteps returns how far each block of a window lies from the first.
func (c *coverer) windowSteps() ir.I32 {
	return c.b.PerLane(func(lane int) int32 { return int32((lane&3 | lane>>2<<16) * blockSize) })
}

// listLarge lists one primitive's blocks, a window at a time.
func (l *lister) listLarge(laneOffset ir.I32) {
	var a *tileArgs
	b, c, slots := l.b, l.coverer, l.slotsOf(laneOffset)
	first, last := slots.LoadI(l.first), slots.LoadI(l.last)
	start := first.AndN(toWindow)
	corner := ir.NewVar(start)
	b.ShortLoop(func(done ir.Label) {
		at := corner.Get()
		xy := at.Add(c.windowSteps())
		x, y := xy.AndN(0xffff), xy.ShrN(16)
		most, least := b.I(0), b.I(0)
		for _, e := range c.edges {
			dot := e.dot(slots, x, y)
			most, least = most.Or(dot.Add(slots.LoadI(e.most))), least.Or(dot.Add(slots.LoadI(e.least)))
		}
		live := within(xy.Sub16(first), last.Sub(first)).And(most.Ge(b.I(0)))
		whole := within(slots.LoadI(c.lo), xy).And(within(xy.AddN((blockSize-1)*bothHalves), last)).And(least.Ge(b.I(0)))
		if c.usesHorizon() {
			window := c.in.ptr(unsafe.Offsetof(a.horizon)).Add(at.AndN(0xffff).ShlN(2).Add(at.ShrN(12)))
			live = live.AndNot(c.beyondHorizon(window, slots, x.Float(), y.Float(), whole))
		}
		l.partial.add(named(xy, laneOffset), live.AndNot(whole))
		l.whole.add(named(xy, laneOffset), live.And(whole))

		right, below := at.AddN(windowSize), at.AndN(-1<<16).AddN(windowSize<<16).Or(start.AndN(0xffff))
		corner.Set(right.AndN(0xffff).Le(last.AndN(0xffff)).Select(right, below))
		b.BreakIf(done, corner.Get().Gt(last))
	})
}
