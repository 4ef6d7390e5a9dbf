package pipeline

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/internal/vmem"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/stages"
)

const (
	maxWorkgroups = 1 << 48
	// A job has this many invocations, as nearly as whole workgroups allow, and each thread some jobs if there are enough.
	leastInvocations, mostInvocations = 256, 16 << 10
	jobsPerThread                     = 16
	// maxGroupFrames bounds the private memory of a workgroup that waits at barriers, and keptGroupFrames what outlasts it.
	maxGroupFrames, keptGroupFrames = 128 << 20, 4 << 20
)

// computeArgs is the argument of a compute routine. It runs the invocations from first up to end, which are
// counted from the start of a workgroup, and go on into the next ones along x.
type computeArgs struct {
	table, shared ir.Addr
	counts, group [3]uint32
	first, end    uint32
}

func groupSize(s *stages.Shader) int { return s.LocalSize[0] * s.LocalSize[1] * s.LocalSize[2] }

// cooperates reports whether the invocations of a workgroup know of each other.
// If not, workgroups may share a vector.
func cooperates(s *stages.Shader) bool { return s.Barriers || s.SharedSize > 0 }

func buildCompute(s *stages.Shader, lanes int, r front.Resources) *ir.Func {
	var at computeArgs
	b, size := ir.NewBuilder("compute", lanes), groupSize(s)
	// The argument changes while a routine waits at a barrier, so first and end are not read as constants.
	arg := b.Arg().Const()
	first, end := b.Arg().LoadI(int(unsafe.Offsetof(at.first))), b.Arg().LoadI(int(unsafe.Offsetof(at.end)))
	env := stages.Env{
		Table: arg.LoadPtr(int(unsafe.Offsetof(at.table))), Shared: arg.LoadPtr(int(unsafe.Offsetof(at.shared))),
		Images: r.Images, Samplers: r.Samplers, Barrier: b.Yield,
	}
	b.For(first, end, lanes, func(i ir.I32) {
		invocation, ahead := i.Add(b.Lane()), b.I(0)
		if size%lanes == 0 && !cooperates(s) {
			ahead = i.DivU(b.I(int32(size)))
		} else if !cooperates(s) {
			ahead = invocation.DivU(b.I(int32(size)))
		}
		env.Input = func(slot stages.Slot, _ ir.I32) ir.I32 {
			switch {
			case slot == stages.SlotLocalIndex:
				return invocation.Sub(ahead.MulN(size))
			case slot == stages.SlotWorkgroupID:
				return arg.LoadI(int(unsafe.Offsetof(at.group))).Add(ahead)
			case slot > stages.SlotWorkgroupID:
				return arg.LoadI(int(unsafe.Offsetof(at.group)) + 4*int(slot-stages.SlotWorkgroupID))
			}
			return arg.LoadI(int(unsafe.Offsetof(at.counts)) + 4*int(slot-stages.SlotNumWorkgroups))
		}
		live := b.Bool(true)
		if size%lanes != 0 {
			live = invocation.Lt(end)
		}
		b.If(live, func() { s.Emit(b, &env) })
	})
	return b.Finish()
}

type dispatchCommand struct {
	shader        *stages.Shader
	routine       *jit.Lazy
	lanes         int
	table         ir.Addr
	counts        [3]uint32
	groups, share int64 // in all, and in a job
}

func (d Dispatch) record(r *recorder) error {
	if err := r.check(d.Pipeline, false); err != nil {
		return err
	}
	x, y, z := d.X, cmp.Or(d.Y, 1), cmp.Or(d.Z, 1)
	switch {
	case min(x, y, z) < 0:
		return kilnerr.Invalid("a number of workgroups is negative")
	case max(x, y, z) > math.MaxInt32 || float64(x)*float64(y)*float64(z) > maxWorkgroups:
		return kilnerr.Unsupported("%dx%dx%d workgroups are past the limit of 2^31 along an axis and 2^48 in all", x, y, z)
	}
	r.begin(nil, nil)
	tables, err := r.bind(d.Pipeline, d.Push, d.Bind)
	if err != nil {
		return err
	}
	v, err := r.variant(d.Pipeline, nil, false)
	if err != nil {
		return err
	}
	device := r.commands.device
	c := &dispatchCommand{
		shader: d.Pipeline.shaders[stages.Compute].Shader, routine: v.compute, lanes: device.routines.ISA().Lanes(),
		table: ir.SliceAddr(tables[stages.Compute]), counts: [3]uint32{uint32(x), uint32(y), uint32(z)},
		groups: int64(x) * int64(y) * int64(z),
	}
	size := int64(groupSize(c.shader))
	c.share = max(min(max(c.groups*size/int64(device.threads*jobsPerThread), leastInvocations), mostInvocations)/size, 1)
	if d.Query != nil {
		r.tally(d.Query).computed += uint64(c.groups * size)
	}
	r.want(v.compute)
	r.add(c)
	return nil
}

func (c *dispatchCommand) run(r *runner) error { return r.share((c.groups+c.share-1)/c.share, c) }

func (c *dispatchCommand) do(w *worker, job int64) error {
	routine, err := c.routine.Get()
	if err != nil {
		return err
	}
	a, width, height := &w.compute, int64(c.counts[0]), int64(c.counts[1])
	a.table, a.counts = c.table, c.counts
	for group, end := job*c.share, min((job+1)*c.share, c.groups); group < end && !w.stop.Load(); {
		x, row := group%width, group/width
		a.group = [3]uint32{uint32(x), uint32(row % height), uint32(row / height)}
		n := int64(1)
		if !cooperates(c.shader) {
			n = min(end-group, width-x)
			a.first, a.end = 0, uint32(n)*uint32(groupSize(c.shader))
			routine.Run(&w.frame, unsafe.Pointer(a), w.stop)
		} else if err := c.runGroup(w, routine); err != nil {
			return err
		}
		group += n
	}
	return nil
}

// A workgroup is a worker's memory for invocations that cooperate.
type workgroup struct {
	shared  []byte
	frames  []jit.Frame
	waiting []*jit.Frame
	large   bool // the frames are not worth keeping
}

func (g *workgroup) trim() {
	if g.large {
		g.frames, g.waiting, g.large = nil, nil, false
	}
}

// runGroup runs one workgroup. Each vector of its invocations has a frame of its own, and runs up to
// its next barrier in turn.
func (c *dispatchCommand) runGroup(w *worker, routine *jit.Routine) error {
	g, a, size := &w.group, &w.compute, groupSize(c.shader)
	if g.shared == nil {
		g.shared = vmem.Aligned(stages.MaxSharedSize+cacheLine, cacheLine)
	}
	clear(g.shared[:c.shader.SharedSize])
	a.shared = ir.SliceAddr(g.shared)
	if !c.shader.Barriers {
		a.first, a.end = 0, uint32(size)
		routine.Run(&w.frame, unsafe.Pointer(a), w.stop)
		return nil
	}
	vectors := (size + c.lanes - 1) / c.lanes
	bytes := int64(vectors) * int64(routine.FrameBytes())
	if bytes > maxGroupFrames {
		return kilnerr.Unsupported("a workgroup needs %d bytes of private memory, over the limit of %d: make it smaller", bytes, maxGroupFrames)
	}
	g.frames, g.waiting, g.large = resized(g.frames, vectors), g.waiting[:0], bytes > keptGroupFrames
	for i := range g.frames {
		a.first, a.end = uint32(i*c.lanes), uint32(min((i+1)*c.lanes, size))
		if routine.Start(&g.frames[i], unsafe.Pointer(a), w.stop) == jit.Yielded {
			g.waiting = append(g.waiting, &g.frames[i])
		}
	}
	for len(g.waiting) > 0 {
		g.waiting = slices.DeleteFunc(g.waiting, func(f *jit.Frame) bool { return routine.Resume(f, w.stop) != jit.Yielded })
	}
	return nil
}
