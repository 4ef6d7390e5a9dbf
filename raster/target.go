package raster

import (
	"fmt"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// A target is an attachment with its place in a tile and its routines.
type target struct {
	*Attachment
	plane                int
	clear                [4]uint32 // the words of ClearValue
	load, store, resolve *jit.Lazy
}

func (p *Plan) planTargets(cache *jit.Cache) error {
	targets := p.Targets()
	p.planes = targets.colorPlane(MaxTargets)
	add := func(name string, a *Attachment, plane int) error {
		if a == nil || a.Format == 0 {
			return nil
		}
		if !p.fits(&a.Surface, p.Samples) || a.Resolve != nil && (a.Resolve.Format != a.Format || !p.fits(a.Resolve, 1)) {
			return kilnerr.Invalid("%s does not hold the pass's %dx%d pixels in %d layers, or its rows are over %d bytes apart",
				name, p.Width, p.Height, p.Layers, maxRowStride)
		}
		t := target{
			Attachment: a, plane: plane,
			load: lazy(cache, loadKey{moved(a.Format)}), store: lazy(cache, storeKey{moved(a.Format), 1}),
		}
		if a.Clear {
			t.clear = a.Format.Encode(a.ClearValue)
		}
		if t.resolve = t.store; p.Samples > 1 && a.Format.Class() == format.Float && a.Format.DepthBits() == 0 {
			t.resolve = lazy(cache, storeKey{a.Format, p.Samples})
		}
		p.targets = append(p.targets, t)
		return nil
	}
	for i := range p.Color {
		if err := add(fmt.Sprint("colour target ", i), &p.Color[i], targets.colorPlane(i)); err != nil {
			return err
		}
	}
	if err := add("the depth target", p.Depth, depthPlane); err != nil {
		return err
	}
	return add("the stencil target", p.Stencil, stencilPlane)
}

// moved returns a format whose texels move as f's do, so that most formats share their routines.
func moved(f format.Format) format.Format {
	if f.Size() == 4 {
		return format.R32UInt
	}
	return f
}

// fits reports whether a surface holds every sample that the pass may touch.
func (p *Plan) fits(s *Surface, samples int) bool {
	if min(s.RowStride, s.LayerStride, s.SampleStride) < 0 || s.RowStride > maxRowStride {
		return false
	}
	end := int64(p.Layers-1)*int64(s.LayerStride) + int64(samples-1)*int64(s.SampleStride) +
		int64(p.Height-1)*int64(s.RowStride) + int64(p.Width*s.Format.Size())
	return end <= int64(len(s.Data))
}

// routines returns those that a pass of one round runs.
func (t *target) routines() (used []*jit.Lazy) {
	if !t.Clear {
		used = append(used, t.load)
	}
	if !t.Discard {
		used = append(used, t.store)
	}
	if t.Resolve != nil {
		used = append(used, t.resolve)
	}
	return used
}

// open brings a target into the tile, in a round that is the pass's first or not.
func (t *tile) open(g *target, first bool) {
	words := g.Format.Words()
	for s := range t.r.plan.Samples {
		if !first || !g.Clear {
			t.transfer(g.load, &g.Surface, g.plane+s*words, s)
			continue
		}
		for w := range words {
			t.fill(g.plane+s*words+w, g.clear[w])
		}
	}
}

// close writes a target back, in a round that is the pass's last or not.
func (t *tile) close(g *target, last, changed bool) {
	if changed && (!last || !g.Discard) {
		for s := range t.r.plan.Samples {
			t.transfer(g.store, &g.Surface, g.plane+s*g.Format.Words(), s)
		}
	}
	if last && g.Resolve != nil {
		t.transfer(g.resolve, g.Resolve, g.plane, 0)
	}
}

func (t *tile) plane(i int) ir.Addr { return ir.AddrOf(unsafe.Pointer(&t.planes[i*planeStride])) }

func (t *tile) fill(plane int, value uint32) {
	t.move.planes, t.move.value = t.plane(plane), value
	t.run(t.r.plan.fill, unsafe.Pointer(&t.move))
}

func (t *tile) transfer(routine *jit.Lazy, s *Surface, plane, sample int) {
	x, y := int(t.args.corner[0]), int(t.args.corner[1])
	t.move = transferArgs{
		planes:    t.plane(plane),
		image:     ir.AddrOf(unsafe.Pointer(&s.Data[t.layer*s.LayerStride+sample*s.SampleStride+y*s.RowStride+x*s.Format.Size()])),
		rowStride: uint32(s.RowStride),
		width:     uint32(min(tileSize, t.r.plan.Width-x)),
		height:    uint32(min(tileSize, t.r.plan.Height-y)),
	}
	t.run(routine, unsafe.Pointer(&t.move))
}
