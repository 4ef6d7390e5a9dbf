package raster

import (
	"sort"
	"sync/atomic"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// A Surface is one level of an image. Sample s of pixel (x, y) in layer l starts at
//
//	Data[l*LayerStride + s*SampleStride + y*RowStride + x*Format.Size()]
type Surface struct {
	Format                               format.Format
	Data                                 []byte
	RowStride, LayerStride, SampleStride int
}

// An Attachment is a surface that a pass draws on.
type Attachment struct {
	Surface
	Clear      bool
	ClearValue [4]uint32 // channels as a shader would write them: the bits of floats, or integers
	// Discard says that nothing reads the surface afterwards. It needs memory all the same, which
	// is touched only if the pass outgrows the arena.
	Discard bool
	Resolve *Surface // gets the mean of the samples, or sample 0 for integers and depth; same format
}

// A Source makes a draw's primitives, in batches that workers run in any order, at the same time.
// A batch may be run again, and must then submit the same primitives.
type Source interface {
	// Batches returns how many batches there are.
	Batches() int
	// Weight returns roughly how many vertices the whole draw shades. Light draws are run in groups.
	Weight() int
	// Run shades one batch and submits it to s. It returns as soon as a method of s reports false.
	Run(batch int, s *Sink)
}

// Counters are added to while a draw runs.
type Counters struct {
	Samples   atomic.Uint64 // samples that passed every test
	Fragments atomic.Uint64 // fragments shaded
}

// A Draw is one draw call.
type Draw struct {
	Program   *Program
	Source    Source
	Viewports *Viewports
	Table     ir.Addr   // what Fragment.Table gives the shader
	Counters  *Counters // wanted if and only if the program's state is Counted
}

// A Pass is attachments and the draws on them.
type Pass struct {
	Width, Height, Layers int
	Samples               int          // 1 or MaxSamples
	Color                 []Attachment // one whose Format is zero is absent
	Depth                 *Attachment
	Stencil               *Attachment // of format R8_UINT
	Draws                 []Draw
}

// Targets describes the attachments, for NewProgram.
func (p *Pass) Targets() Targets {
	t := Targets{Samples: p.Samples, Stencil: p.Stencil != nil}
	for i := range min(len(p.Color), MaxTargets) {
		t.Color[i] = p.Color[i].Format
	}
	if p.Depth != nil {
		t.Depth = p.Depth.Format
	}
	return t
}

const (
	maxTiles     = 1 << 20 // in all layers
	maxRowStride = 1 << 24 // offsets within a tile's rows fit 31 bits
	jobWeight    = 2048    // light draws are grouped up to this many vertices
	drawWeight   = 32      // what any draw costs, in vertices
)

// A Plan is a pass made ready to run, any number of times, on any Renderer. It never changes.
type Plan struct {
	Pass
	tilesX, tilesY int
	planes         int
	targets        []target
	groups         []group
	jobs           int
	fill           *jit.Lazy
	split          *jit.Lazy
	collect        [2]*jit.Lazy // by listing
	usual          listing      // of the deferred path; the other is compiled once that will pay
}

// A group is one draw, whose batches are a job each, or several light draws that make one job together.
type group struct {
	firstJob  int
	from, end int // draws
}

// Prepare checks a pass and plans it. The plan keeps the pass's slices.
func Prepare(cache *jit.Cache, pass *Pass) (*Plan, error) {
	p := &Plan{Pass: *pass, tilesX: (pass.Width + tileSize - 1) / tileSize, tilesY: (pass.Height + tileSize - 1) / tileSize}
	switch {
	case min(p.Width, p.Height, p.Layers) < 1:
		return nil, kilnerr.Invalid("a pass of %dx%d pixels and %d layers is empty", p.Width, p.Height, p.Layers)
	case max(p.Width, p.Height) > MaxSize || p.Layers > MaxLayers || p.tiles() > maxTiles:
		return nil, kilnerr.Unsupported("a pass of %dx%d pixels and %d layers is past the limit of %d a side, %d layers and 2^32 pixels",
			p.Width, p.Height, p.Layers, MaxSize, MaxLayers)
	case p.Samples != 1 && p.Samples != MaxSamples:
		return nil, kilnerr.Unsupported("a pass has 1 or %d samples, not %d", MaxSamples, p.Samples)
	case len(p.Color) > MaxTargets:
		return nil, kilnerr.Unsupported("a pass has at most %d colour targets, not %d", MaxTargets, len(p.Color))
	}
	if err := p.planTargets(cache); err != nil {
		return nil, err
	}
	if err := p.planJobs(); err != nil {
		return nil, err
	}
	p.fill, p.split = lazy(cache, fillKey{}), lazy(cache, splitKey{})
	for l := range p.collect {
		p.collect[l] = lazy(cache, collectKey{p.Samples, listing(l)})
	}
	p.usual = p.likelyListing()
	return p, nil
}

// likelyListing guesses which listing most tiles will want, from the vertices that there are for each.
func (p *Plan) likelyListing() listing {
	var vertices int64
	for i := range p.Draws {
		if d := &p.Draws[i]; d.Program.path == deferred {
			if d.Program.shade[byPixel] == nil {
				return byQuad
			}
			vertices += int64(d.Source.Weight())
		}
	}
	if vertices < 3*pixelRecords*int64(p.tiles()) {
		return byQuad
	}
	return byPixel
}

func (p *Plan) tiles() int { return p.tilesX * p.tilesY * p.Layers }

func (p *Plan) planJobs() error {
	const maxJobs = 1<<31 - 1<<16
	targets := p.Targets()
	room := 0 // for more weight in the last group
	for i := range p.Draws {
		d := &p.Draws[i]
		if d.Program.targets != targets {
			return kilnerr.Invalid("draw %d was prepared for other attachments than its pass has", i)
		}
		batches := d.Source.Batches()
		weight := min(d.Source.Weight(), jobWeight) + drawWeight
		switch {
		case batches > maxJobs-p.jobs:
			return kilnerr.Unsupported("draw %d takes the pass past %d batches of primitives; split the pass", i, maxJobs)
		case batches <= 1 && weight <= room:
			p.groups[len(p.groups)-1].end = i + 1
			room -= weight
		case batches > 0:
			p.groups = append(p.groups, group{p.jobs, i, i + 1})
			p.jobs += batches
			if room = 0; batches == 1 {
				room = jobWeight - weight
			}
		}
	}
	return nil
}

// groupOf returns the group that holds a job.
func (p *Plan) groupOf(job int) group {
	return p.groups[sort.Search(len(p.groups), func(i int) bool { return p.groups[i].firstJob > job })-1]
}

// Routines returns the routines that the plan is likely to need, the largest first, so that a caller
// can compile them side by side. Any that it leaves out is compiled on first use.
func (p *Plan) Routines() []*jit.Lazy {
	var large, small []*jit.Lazy
	seen := map[*Program]bool{}
	for i := range p.Draws {
		prog := p.Draws[i].Program
		if seen[prog] || prog.state.Discard {
			continue
		}
		seen[prog] = true
		if prog.path == deferred {
			large, small = append(large, prog.shade[p.usual]), append(small, p.collect[p.usual])
		} else if prog.path != unshaded {
			large = append(large, prog.shade[byQuad])
		}
		small = append(small, prog.cover, prog.cull)
	}
	for i := range p.targets {
		small = append(small, p.targets[i].routines()...)
	}
	return append(append(large, small...), p.fill)
}

// A routineKey is all that a routine depends on, and so its name in the cache.
type routineKey interface {
	build(isa jit.ISA) *ir.Func
}

func lazy(cache *jit.Cache, key routineKey) *jit.Lazy {
	return cache.Lazy(key, func() (*ir.Func, error) { return key.build(cache.ISA()), nil })
}
