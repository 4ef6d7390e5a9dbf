package texture

import (
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
)

// MipJob is the argument of BuildMip's routine. Copies that cover different rows may run side by side.
type MipJob struct {
	// The routine makes these rows of one layer or depth slice. What lies outside the level is skipped.
	Slice, FirstRow, EndRow int32

	taps     [3]int32   // how many texels of the level above lie under one of this level, along each axis
	ratio    [3]float32 // of the two levels' extents
	from, to Image
}

// MipJob returns the job that makes all rows of the first slice of a level from the level above.
func (v *View) MipJob(level int) (MipJob, error) {
	var job MipJob
	if _, err := v.Describe(&job.from); err != nil {
		return job, err
	}
	if level < 1 || level >= len(v.Levels) {
		return job, kilnerr.Invalid("level %d of an image with %d has no level to be made from", level, len(v.Levels))
	}
	for i, d := range []*Image{&job.from, &job.to} {
		one, l := *v, level-1+i
		one.Width, one.Height, one.Depth = v.Extent(l)
		one.Levels = v.Levels[l : l+1]
		if _, err := one.Describe(d); err != nil {
			return job, err
		}
	}
	for a, n := range job.from.extent {
		job.taps[a], job.ratio[a] = 1, float32(n)/float32(job.to.extent[a])
		if n > job.to.extent[a] {
			job.taps[a] = 2 + n%2
		}
	}
	job.EndRow = job.to.extent[1]
	return job, nil
}

// BuildMip returns the routine that runs a MipJob. Each texel becomes the mean, in linear light, of the
// area that it covers in the level above, odd sizes included. An integer format takes one texel instead.
func BuildMip(lanes int, kind Kind, f format.Format) *ir.Func {
	b := ir.NewBuilder("mip "+f.String(), lanes)
	var layout MipJob
	job := b.Arg().Const()
	state := ImageState{Kind: Kind3D, Format: f}
	from := Unit{Image: job.At(int(unsafe.Offsetof(layout.from))), ImageState: state}
	to := Unit{Image: job.At(int(unsafe.Offsetof(layout.to))), ImageState: state}
	axes := 2
	if kind == Kind3D {
		axes = 3
	}

	// addTaps adds the texels under position at to sum, looping over axis a and those below it.
	var addTaps func(sum ir.Vars, at [3]ir.I32, a int, weight ir.F32)
	addTaps = func(sum ir.Vars, at [3]ir.I32, a int, weight ir.F32) {
		if a < 0 {
			total := sum.Get()
			for c, v := range from.Fetch(b, at[:], ir.I32{}, ir.I32{}) {
				total[c] = v.AsF32().MulAdd(weight, total[c].AsF32()).Bits()
			}
			sum.Set(total)
			return
		}
		// Texel i covers from start to start+ratio, counted from texel 2i of the level above.
		i, ratio := at[a], job.LoadF(int(unsafe.Offsetof(layout.ratio))+4*a)
		start, share := i.Float().Mul(ratio.Sub(b.F(2))), weight.Div(ratio)
		b.ShortFor(b.I(0), job.LoadI(int(unsafe.Offsetof(layout.taps))+4*a), 1, func(k ir.I32) {
			at[a] = i.ShlN(1).Add(k)
			covered := k.AddN(1).Float().Min(start.Add(ratio)).Sub(k.Float().Max(start))
			addTaps(sum, at, a-1, covered.Mul(share))
		})
	}

	slice, width := job.LoadI(int(unsafe.Offsetof(layout.Slice))), to.Size(b, ir.I32{})[0]
	b.For(job.LoadI(int(unsafe.Offsetof(layout.FirstRow))), job.LoadI(int(unsafe.Offsetof(layout.EndRow))), 1, func(y ir.I32) {
		b.For(b.I(0), width, lanes, func(x ir.I32) {
			at := [3]ir.I32{x.Add(b.Lane()), y, slice}
			if f.Class() != format.Float {
				above := at
				for a := range axes {
					above[a] = at[a].ShlN(1)
				}
				to.Store(b, at[:], ir.I32{}, from.Fetch(b, above[:], ir.I32{}, ir.I32{}))
				return
			}
			sum := b.Vars(4)
			addTaps(sum, at, axes-1, b.F(1))
			to.Store(b, at[:], ir.I32{}, [4]ir.I32(sum.Get()))
		})
	})
	return b.Finish()
}
