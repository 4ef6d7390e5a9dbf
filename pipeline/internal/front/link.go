// Package front is everything before the rasterizer. It is part of the engine and is not kept compatible.
//
// [NewLink] matches the stages of a pipeline, [Link.Specialize] names their routines for the images and samplers
// that a draw has, and a [Source] cuts a draw into batches, each of which one worker takes through these steps:
//
//	assemble.go   indices become primitives, and the vertices that those need
//	vertex.go     the vertex routine fetches and shades them
//	patch.go      the control routine sets levels; the evaluation routine shades the tessellator's points
//	geometry.go   the geometry routine emits strips
//
// The last stage writes straight into the rasterizer's arena, and the others into rows (output.go).
package front

import (
	"cmp"
	"fmt"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/raster/tess"
	"github.com/kiln/kiln/stages"
)

// Limits of the front end.
const (
	MaxBuffers     = 32
	MaxStride      = 1 << 16
	MaxPatchPoints = 32
)

// NumStages is the number of stages before the rasterizer. Arrays of that length are indexed by stages.Stage.
const NumStages = int(stages.Fragment)

// A Buffer describes one vertex buffer.
type Buffer struct {
	Stride      int
	PerInstance bool
	Attributes  []Attribute
}

// An Attribute is a vertex shader's input, at an offset within each element of a buffer.
type Attribute struct {
	Location int
	Format   format.Format
	Offset   int
}

// State is the part of a pipeline that the front end depends on.
type State struct {
	Shaders  [NumStages]*stages.Shader // nil where absent
	Fragment *stages.Shader            // nil if it is absent, or nothing is rasterized

	Buffers     []Buffer
	Topology    Topology
	Restart     bool
	PatchPoints int
	LowerLeft   bool // the origin of the tessellation domain

	PolygonPoints bool // triangles are drawn as points, so they need a point size
	DepthClamp    bool
}

// A Link is the stages of a pipeline, matched. It never changes.
type Link struct {
	Kind   raster.Kind   // what reaches the rasterizer
	Layout raster.Layout // and its vertices

	shaders   [NumStages]*stages.Shader
	outputs   [NumStages]output // of all stages but control
	last      stages.Stage
	assembler assembler
	restart   bool
	needsID   bool // some stage reads PrimitiveId
	buffers   int
	streams   []stream
	mode      tess.Mode
	record    record
}

// NewLink checks that the stages and the state fit together. It does not keep the state's slices.
func NewLink(s *State) (*Link, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	l := &Link{shaders: s.Shaders, restart: s.Restart, buffers: len(s.Buffers)}
	l.assembler = newAssembler(s.Topology, s.PatchPoints, s.Shaders[stages.Geometry] != nil)
	var err error
	if l.streams, err = findStreams(s.Buffers, s.Shaders[stages.Vertex]); err != nil {
		return nil, err
	}
	if err := l.followPrimitives(s); err != nil {
		return nil, err
	}
	for _, next := range append(s.Shaders[1:], s.Fragment) {
		if next == nil {
			continue
		}
		if err := match(l.shaders[l.last], next); err != nil {
			return nil, err
		}
		l.needsID = l.needsID || next.Input(stages.SlotPrimitiveID) != nil
		if next != s.Fragment {
			l.outputs[l.last].rows = newRows(passed(l.shaders[l.last], next))
			l.last = next.Stage
		}
	}
	if err := l.layOut(s); err != nil {
		return nil, err
	}
	return l, nil
}

// Varying returns the number of the varying that holds a fragment shader's input: one with a location, a clip or
// cull distance, Layer or ViewportIndex. It reports false if no stage writes the input, which is then zero.
func (l *Link) Varying(slot stages.Slot) (int, bool) {
	for i, s := range l.outputs[l.last].varyings {
		if s == slot {
			return i, true
		}
	}
	return 0, false
}

func (s *State) check() error {
	control, evaluation := s.Shaders[stages.TessControl] != nil, s.Shaders[stages.TessEval] != nil
	switch {
	case s.Shaders[stages.Vertex] == nil:
		return kilnerr.Invalid("the pipeline has no vertex shader")
	case s.Topology > PatchList:
		return kilnerr.Invalid("the topology is unknown")
	case control != evaluation:
		return kilnerr.Invalid("tessellation needs both a control and an evaluation shader")
	case control && s.Topology != PatchList:
		return kilnerr.Invalid("tessellation shaders need the topology PATCH_LIST, not %s", shapes[s.Topology].name)
	case !control && s.Topology == PatchList:
		return kilnerr.Invalid("the topology PATCH_LIST needs tessellation control and evaluation shaders")
	case control && (s.PatchPoints < 1 || s.PatchPoints > MaxPatchPoints):
		return kilnerr.Invalid("a patch has 1 to %d points, not %d", MaxPatchPoints, s.PatchPoints)
	case len(s.Buffers) > MaxBuffers:
		return kilnerr.Unsupported("a pipeline has at most %d vertex buffers, not %d", MaxBuffers, len(s.Buffers))
	}
	return nil
}

// followPrimitives finds what each stage hands on.
func (l *Link) followPrimitives(s *State) error {
	primitive, maker := l.assembler.primitive, "the topology "+l.assembler.name
	if s.Topology == PatchList {
		if err := l.linkTessellation(s); err != nil {
			return err
		}
		primitive, maker = [...]stages.Primitive{stages.Points, stages.Lines, stages.Triangles}[l.mode.Corners()-1], "the tessellator"
	}
	if g := s.Shaders[stages.Geometry]; g != nil {
		if g.Primitive != primitive {
			return kilnerr.Invalid("the geometry shader takes %s, but %s makes %s",
				primitives[g.Primitive].name, maker, primitives[primitive].name)
		}
		primitive = g.OutPrimitive
	}
	l.Kind = primitives[primitive].kind
	return nil
}

// linkTessellation merges the modes that either tessellation stage may declare.
func (l *Link) linkTessellation(s *State) error {
	c, e := s.Shaders[stages.TessControl], s.Shaders[stages.TessEval]
	for _, m := range []struct {
		name     string
		a, b     int
		required bool
	}{
		{"domain", int(c.Primitive), int(e.Primitive), true},
		{"number of output vertices", c.OutputVertices, e.OutputVertices, true},
		{"spacing", int(c.Spacing), int(e.Spacing), false},
		{"vertex order", int(c.Winding), int(e.Winding), false},
	} {
		if m.a != 0 && m.b != 0 && m.a != m.b {
			return kilnerr.Invalid("the tessellation control and evaluation shaders disagree on the %s", m.name)
		} else if m.required && m.a == 0 && m.b == 0 {
			return kilnerr.Invalid("neither tessellation shader declares the %s", m.name)
		}
	}
	l.mode = tess.Mode{
		Domain:   domains[cmp.Or(c.Primitive, e.Primitive)],
		Spacing:  spacings[cmp.Or(c.Spacing, e.Spacing)],
		Negative: (cmp.Or(c.Winding, e.Winding) == stages.Clockwise) == s.LowerLeft,
		Points:   c.PointMode || e.PointMode,
	}
	l.record = newRecord(c.Outputs, cmp.Or(c.OutputVertices, e.OutputVertices))
	return nil
}

var (
	domains  = map[stages.Primitive]tess.Domain{stages.Quads: tess.Quads, stages.Isolines: tess.Isolines}
	spacings = map[stages.Spacing]tess.Spacing{
		stages.SpacingFractionalEven: tess.FractionalEven,
		stages.SpacingFractionalOdd:  tess.FractionalOdd,
	}
)

// match checks that from declares each input that to reads, with the same kind of number.
func match(from, to *stages.Shader) error {
	var declared [stages.NumSlots]*stages.Port
	for i, p := range from.Declared {
		declared[p.Slot] = &from.Declared[i]
	}
	for _, in := range to.Inputs {
		switch out := declared[in.Slot]; {
		case !in.Slot.IsUser():
		case out == nil:
			return kilnerr.Invalid("the %v shader reads %s, but the %v shader has no such output", to.Stage, describe(&in), from.Stage)
		case (out.Type == stages.Float) != (in.Type == stages.Float):
			return kilnerr.Invalid("the %v shader reads %s as %v, but the %v shader writes it as %v",
				to.Stage, describe(&in), in.Type, from.Stage, out.Type)
		}
	}
	return nil
}

func describe(p *stages.Port) string {
	if p.Name == "" {
		return p.Slot.String()
	}
	return fmt.Sprintf("%q at %v", p.Name, p.Slot)
}

// passed lists the outputs of each vertex that from writes and to reads.
func passed(from, to *stages.Shader) (slots []stages.Slot) {
	for _, in := range to.Inputs {
		if in.PerVertex && from.Output(in.Slot) != nil {
			slots = append(slots, in.Slot)
		}
	}
	return slots
}

// layOut decides what the last stage hands to the rasterizer.
func (l *Link) layOut(s *State) error {
	last, out := l.shaders[l.last], &l.outputs[l.last]
	writes := func(slot stages.Slot) bool { return last.Output(slot) != nil }
	out.layout = &l.Layout
	l.Layout.DepthClamp = s.DepthClamp
	l.Layout.PointSize = writes(stages.SlotPointSize) && (l.Kind == raster.Points || l.Kind == raster.Triangles && s.PolygonPoints)
	l.Layout.Layer, l.Layout.Viewport = writes(stages.SlotLayer), writes(stages.SlotViewportIndex)
	for i := range stages.Slot(stages.MaxDistances) {
		if writes(stages.SlotClipDistance + i) {
			l.Layout.Clip = int(i) + 1
		}
		if writes(stages.SlotCullDistance + i) {
			l.Layout.Cull = int(i) + 1
		}
	}
	if s.Fragment == nil {
		return nil
	}
	for _, in := range s.Fragment.Inputs {
		mode := interpolations[in.Interpolation]
		switch {
		case in.Slot == stages.SlotPrimitiveID && l.last == stages.Vertex:
			l.Layout.PrimitiveID = raster.CountedID
			continue
		case in.Slot == stages.SlotPrimitiveID:
			l.Layout.PrimitiveID = raster.VertexID
			continue
		case !writes(in.Slot):
			continue
		case in.Type != stages.Float:
			mode = raster.Flat
		}
		if len(out.varyings) == raster.MaxVaryings {
			return kilnerr.Unsupported("the fragment shader reads more than %d numbers from the %v shader", raster.MaxVaryings, l.last)
		}
		l.Layout.Modes[len(out.varyings)] = mode
		out.varyings = append(out.varyings, in.Slot)
	}
	l.Layout.Varyings = len(out.varyings)
	return nil
}

var interpolations = [...]raster.Interpolation{
	stages.Smooth: raster.Perspective, stages.Flat: raster.Flat, stages.NoPerspective: raster.Linear,
}
