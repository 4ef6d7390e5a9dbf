package pipeline

import (
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/texture"
)

// A job of a copy moves about this many bytes, and one of a mip makes about this many texels.
const copyBytes, mipTexels = 1 << 20, 16 << 10

// A copyCommand copies pairs of rows of equal shape.
type copyCommand []rowCopy

type rowCopy struct {
	from, to rows
	share    int // rows in a job
}

func (c Copy) record(r *recorder) error {
	if !c.From.valid() || !c.To.valid() {
		return errNoImage
	}
	from, to := &c.From.view, &c.To.view
	switch {
	case from.Format != to.Format || from.Width != to.Width || from.Height != to.Height || from.Depth != to.Depth || from.Samples != to.Samples:
		return kilnerr.Invalid("a copy needs images of one size and format, not %+v and %+v", c.From.Desc(), c.To.Desc())
	case c.From.overlaps(c.To, 1):
		return kilnerr.Invalid("the images of a copy overlap")
	}
	var command copyCommand
	for _, plane := range [][2]*texture.View{{from, to}, {&c.From.stencil, &c.To.stencil}} {
		for sample := range plane[0].Samples {
			source := rowsOf(plane[0], 0, sample)
			command = append(command, rowCopy{source, rowsOf(plane[1], 0, sample), max(copyBytes/source.length, 1)})
		}
	}
	r.add(command)
	return nil
}

func (c copyCommand) run(r *runner) error {
	for i := range c {
		if err := r.share(int64((c[i].from.count-1)/c[i].share+1), &c[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *rowCopy) do(_ *worker, job int64) error {
	first, n := int(job)*c.share, c.from.length
	for y := first; y < min(first+c.share, c.from.count); y++ {
		copy(c.to.data[y*c.to.stride:][:n], c.from.data[y*c.from.stride:])
	}
	return nil
}

// A mipCommand makes one level after another.
type mipCommand []mipLevel

type mipLevel struct {
	routine              *jit.Lazy
	job                  texture.MipJob
	share, bands, slices int // a slice is cut into bands of so many rows
}

type mipKey struct {
	kind   texture.Kind
	format format.Format
}

func (m MakeMips) record(r *recorder) error {
	if !m.Image.valid() {
		return errNoImage
	}
	view, cache := &m.Image.view, r.commands.device.routines
	key := mipKey{view.Kind, view.Format}
	routine := cache.Lazy(key, func() (*ir.Func, error) { return texture.BuildMip(cache.ISA().Lanes(), key.kind, key.format), nil })
	var command mipCommand
	for level := 1; level < len(view.Levels); level++ {
		job, err := view.MipJob(level)
		if err != nil {
			return err
		}
		w, h, d := view.Extent(level)
		share := max(mipTexels/w, 1)
		command = append(command, mipLevel{routine, job, share, (h-1)/share + 1, d})
	}
	r.add(command)
	if len(command) > 0 {
		r.want(routine)
	}
	return nil
}

func (c mipCommand) run(r *runner) error {
	for i := range c {
		if err := r.share(int64(c[i].bands*c[i].slices), &c[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *mipLevel) do(w *worker, job int64) error {
	routine, err := l.routine.Get()
	if err != nil {
		return err
	}
	w.mip = l.job
	w.mip.Slice, w.mip.FirstRow = int32(int(job)/l.bands), int32(int(job)%l.bands*l.share)
	w.mip.EndRow = min(w.mip.FirstRow+int32(l.share), l.job.EndRow)
	routine.Run(&w.frame, unsafe.Pointer(&w.mip), w.stop)
	return nil
}
