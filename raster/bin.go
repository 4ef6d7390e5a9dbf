package raster

import (
	"math"
	"slices"
	"unsafe"
)

// An entry is a primitive in a bin.
type entry struct {
	vertex [3]uint32 // offsets in the arena, the provoking one first; lines and points repeat their last
	tag    uint32    // the draw's number << tagBits | tagBack
}

const (
	tagBack = 1 // it faces away
	tagBits = 1
)

// A run is entries that one job made for one tile. They follow it in the arena.
// A tile's bin is the workers' lists of runs; sorted by job and then by offset, they are in API order.
type run struct {
	next, count, job, _ uint32
}

const entrySize = int64(unsafe.Sizeof(entry{}))

// linkAt is how many pending entries make a job put them in the bins before it ends.
const linkAt = 8 << 10

// A binner sorts a job's entries by tile. Sorting first lets a job add one run to each bin that it touches,
// and keeps the entries of a run together.
type binner struct {
	pending []pending
	count   []uint32 // for each tile: pending entries; zero between links
	touched []uint32 // the tiles whose count is not zero

	heads  []uint32 // for each tile, the latest runs of so many lists
	ways   int
	links  int      // how often it has linked
	opened []uint32 // the tiles that it has given a run, some of them more than once
}

type pending struct {
	entry
	tile uint32
}

func (b *binner) reset(tiles int) {
	b.forget()
	if len(b.count) < tiles {
		b.count = make([]uint32, tiles)
	}
	const mostWays, mostHeads = 4, 1 << 16
	b.ways, b.links, b.opened = min(max(mostHeads/tiles, 1), mostWays), 0, b.opened[:0]
	b.heads = append(b.heads[:0], make([]uint32, tiles*b.ways)...)
}

func (b *binner) forget() {
	for _, t := range b.touched {
		b.count[t] = 0
	}
	b.pending, b.touched = b.pending[:0], b.touched[:0]
}

func (b *binner) add(e entry, tile uint32) {
	if b.count[tile] == 0 {
		b.touched = append(b.touched, tile)
	}
	b.count[tile]++
	b.pending = append(b.pending, pending{e, tile})
}

// binRun adds the primitives that c kept from i on to the pending entries, and returns where it stopped:
// at end, at one that needs clipping, or when the entries should be linked.
func (s *Sink) binRun(c *culler, i, end int) int {
	b, across, layered := &s.binner, uint32(s.r.plan.tilesX), s.program.layout.Layer
	for i < end && c.note[i]&noteUnclipped == 0 {
		if !layered {
			if i = b.addSmall(c, i, end, s.tag, across); i == end || c.note[i]&noteUnclipped != 0 {
				break
			}
		}
		s.binLarge(c.entry(i, s.tag), c.tiles[i])
		if i++; len(b.pending) >= linkAt {
			break
		}
	}
	s.verticesBinned = true
	return i
}

func (c *culler) entry(i int, tag uint32) entry {
	return entry{[3]uint32{c.vertex[0][i], c.vertex[1][i], c.vertex[2][i]}, tag | c.note[i]&noteBack}
}

// addSmall is binRun's loop over primitives that lie in one tile, which is most of them.
func (b *binner) addSmall(c *culler, i, end int, tag, across uint32) int {
	b.pending = slices.Grow(b.pending, end-i)
	out, count := b.pending[len(b.pending):cap(b.pending)], b.count
	n := 0
	for ; i < min(end, cullChunk); i++ {
		box, note := c.tiles[i], c.note[i]
		if uint16(box) != uint16(box>>16) || note&noteUnclipped != 0 {
			break
		}
		tile := box>>24*across + box&0xff
		if count[tile] == 0 {
			b.touched = append(b.touched, tile)
		}
		count[tile]++
		p := &out[n]
		p.vertex[0], p.vertex[1], p.vertex[2] = c.vertex[0][i], c.vertex[1][i], c.vertex[2][i]
		p.tag, p.tile = tag|note&noteBack, tile
		n++
	}
	b.pending = b.pending[:len(b.pending)+n]
	return i
}

// binLarge adds an entry to the tiles of its box that it may touch.
func (s *Sink) binLarge(e entry, box uint32) {
	plan := s.r.plan
	x0, y0, x1, y1 := box&0xff, box>>8&0xff, box>>16&0xff, box>>24
	first := uint32(0)
	if s.program.layout.Layer && plan.Layers > 1 {
		layer := s.vertex(e.vertex[0])[s.program.words.layer]
		if layer >= uint32(plan.Layers) {
			return
		}
		first = layer * uint32(plan.tilesX*plan.tilesY)
	}
	var store [3]tileEdge
	edges := store[:0]
	if x1 > x0 && y1 > y0 && x1-x0+y1-y0 > 2 {
		edges = s.tileEdges(e, edges)
	}
	for y := y0; y <= y1; y++ {
	tiles:
		for x := x0; x <= x1; x++ {
			for _, edge := range edges {
				if edge.a*int64(x)+edge.b*int64(y)+edge.c < 0 {
					continue tiles
				}
			}
			s.binner.add(e, first+y*uint32(plan.tilesX)+x)
		}
	}
}

// A tileEdge is negative, as a*x + b*y + c, at the tiles (x, y) that lie wholly beyond a side of a primitive.
type tileEdge struct{ a, b, c int64 }

func (s *Sink) tileEdges(e entry, edges []tileEdge) []tileEdge {
	const side = tileSize * subPixels
	var p [3][2]int64
	for k, v := range e.vertex {
		words := s.vertex(v)
		p[k] = [2]int64{int64(int32(words[0]) >> 1), int64(int32(words[1]))}
	}
	add := func(from, to [2]int64, margin int64) {
		a, b := from[1]-to[1], to[0]-from[0]
		c := (max(a, 0)+max(b, 0))*side + (max(a, -a)+max(b, -b))*margin - a*from[0] - b*from[1]
		edges = append(edges, tileEdge{a * side, b * side, c})
	}
	switch s.program.shape {
	case Lines:
		margin := int64(MaxPointSize * subPixels)
		if width := s.program.values.LineWidth; width < MaxPointSize {
			margin = int64(math.Ceil(float64(max(width, 0)))+1) * subPixels
		}
		add(p[0], p[1], margin)
		add(p[1], p[0], margin)
	case Triangles:
		if (p[1][0]-p[0][0])*(p[2][1]-p[0][1]) < (p[2][0]-p[0][0])*(p[1][1]-p[0][1]) {
			p[1], p[2] = p[2], p[1]
		}
		for k := range p {
			add(p[k], p[(k+1)%3], 0)
		}
	}
	return edges
}

// linkIfLarge links the pending entries if there are many, or if they have taken much of the arena: a job that
// fills it goes on from its last link. They reach up to the given primitive of this Submit.
func (s *Sink) linkIfLarge(upTo int) {
	if len(s.binner.pending) >= linkAt || s.vertexRoom.taken+s.otherRoom.taken > s.r.arena.size/16 {
		s.link(s.seen + int64(upTo))
	}
}

// link moves the pending entries, which reach up to the given primitive of the job, to the bins.
func (s *Sink) link(upTo int64) {
	b, a := &s.binner, &s.r.arena
	defer b.forget()
	if s.full {
		return
	}
	at, ok := s.otherRoom.alloc(a, int64(len(b.pending)+len(b.touched))*entrySize)
	if !ok {
		s.full = true
		return
	}
	heads, count := b.heads[b.links%b.ways:], b.count
	b.links++
	for _, tile := range b.touched {
		r := (*run)(a.at(at))
		head := &heads[int(tile)*b.ways]
		if *head == 0 {
			b.opened = append(b.opened, tile)
		}
		*r, *head = run{next: *head, count: count[tile], job: uint32(s.job)}, at
		count[tile] = at + uint32(entrySize) // from here on, where the tile's next entry goes
		at = count[tile] + r.count*uint32(entrySize)
	}
	base := a.base
	for i := range b.pending {
		p := &b.pending[i]
		to := count[p.tile]
		*(*entry)(unsafe.Add(base, to)) = p.entry
		count[p.tile] = to + uint32(entrySize)
	}
	s.binned, s.vertexRoom.taken, s.otherRoom.taken = max(s.binned, upTo), 0, 0
}
