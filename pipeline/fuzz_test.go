package pipeline_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

// accept fails unless err is nil, a refusal or the end of a time limit. It reports whether it is nil.
func accept(t testing.TB, err error) bool {
	t.Helper()
	if err != nil && !errors.Is(err, invalid) && !errors.Is(err, unsupported) && !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	return err == nil
}

func (r rig) runBriefly(limit time.Duration, steps ...pipeline.Step) error {
	c, err := r.Record(steps...)
	if err != nil {
		return err
	}
	if err := c.Warm(r.Context()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	return c.Run(ctx)
}

// runModule puts any bytes in the place of one of the wild shaders, and runs them between guard pages if they load.
func runModule(t *testing.T, code []byte, choice uint8) (ran bool) {
	stage, backends := int(choice)%len(wildStages), pipeline.Backends()
	r, f := newRig(t, pipeline.Options{Threads: 1, Backend: backends[int(choice)/len(wildStages)%len(backends)]}), newFence(t, uint64(choice))
	s := wildState(stage > 0 && stage < 4)
	if stage == 5 {
		s = pipeline.State{}
	}
	[...]*pipeline.Shader{&s.Vertex, &s.TessControl, &s.TessEval, &s.Geometry, &s.Fragment, &s.Compute}[stage].SPIRV = code
	p, err := r.NewPipeline(s)
	if !accept(t, err) {
		return false
	}
	var step pipeline.Step = f.wildPass(p, 12, nil)
	if stage == 5 {
		step = pipeline.Dispatch{Pipeline: p, X: 2, Push: []uint32{0}, Bind: f.bindings()}
	}
	return accept(t, r.runBriefly(50*time.Millisecond, step))
}

// damage changes a few operands of a module, mostly to numbers that stand near them.
func damage(code []byte, seed uint64) []byte {
	f, words := newFence(nil, seed), make([]uint32, len(code)/4)
	if _, err := binary.Decode(code, binary.LittleEndian, words); err != nil || len(words) < 32 {
		return code
	}
	for left := seed % 4; left > 0; {
		if i := 16 + f.IntN(len(words)-32); words[i] < 1<<16 {
			words[i] = oneOf(f, words[i]+1, words[i]-1, words[i+f.IntN(32)-16]&0xffff, words[i+f.IntN(32)-16]&0xffff, uint32(oneOf(f, wildInts...)))
			left--
		}
	}
	return must(binary.Append(nil, binary.LittleEndian, words))
}

func FuzzModule(f *testing.F) {
	for stage, entry := range wildStages {
		f.Add(wild(entry).SPIRV, uint8(stage), uint64(0))
	}
	f.Fuzz(func(t *testing.T, code []byte, choice uint8, seed uint64) {
		if bytes.Count(code, []byte{0, 0}) > 16 {
			code = damage(code, seed)
		}
		runModule(t, code, choice)
	})
}

func TestDamagedModulesAreRefusedOrHarmless(t *testing.T) {
	ran := 0
	for seed := range *seeds {
		if runModule(t, damage(wild(wildStages[seed%6]).SPIRV, uint64(4*seed+1)), uint8(seed)) {
			ran++
		}
	}
	if ran == 0 {
		t.Error("no damaged module got as far as running")
	}
}

// A caller makes random calls of the API, most of them right. The same seed makes the same calls.
type caller struct {
	rig
	dice   fence
	images []*pipeline.Image
	counts []*pipeline.Query
}

// number returns one from least to most or, rarely, a hostile one.
func (c *caller) number(least, most int) int {
	if c.dice.IntN(150) == 0 {
		return oneOf(c.dice, -1, 0, 1<<15+1, math.MaxInt32, math.MaxInt, math.MinInt)
	}
	return least + c.dice.IntN(most-least+1)
}

func (c *caller) float(least, most float32) float32 {
	if c.dice.IntN(150) == 0 {
		return oneOf(c.dice, wildFloats...)
	}
	return least + (most-least)*c.dice.Float32()
}

func (c *caller) oneIn(n int) bool { return c.dice.IntN(n) == 0 }

// name returns one of some words or, rarely, nonsense.
func name[T ~string](c *caller, words string) T {
	if c.oneIn(400) {
		return "?"
	}
	return T(oneOf(c.dice, strings.Split(words, " ")...))
}

const compareNames = " NEVER LESS EQUAL LESS_OR_EQUAL GREATER NOT_EQUAL GREATER_OR_EQUAL ALWAYS"

func (c *caller) colorFormat() pipeline.Format {
	for {
		if f := oneOf(c.dice, format.All()...); f.DepthBits() == 0 && f.Class() == format.Float || c.oneIn(50) {
			return pipeline.Format(f.String())
		}
	}
}

// image returns a new image, an earlier one or a view, or nil if the call was refused.
func (c *caller) image(desc pipeline.ImageDesc) *pipeline.Image {
	if len(c.images) > 0 && c.oneIn(30) {
		return oneOf(c.dice, c.images...)
	}
	view := pipeline.View{Layers: desc.Layers}
	if desc.Samples < 2 && c.oneIn(3) {
		view.Level, view.Layer = 1, c.number(0, 2)
		desc.Width, desc.Height, desc.Layers, desc.Levels = 2*desc.Width+1, 2*desc.Height, desc.Layers+2, pipeline.AllLevels
	}
	m, err := c.dice.image(desc)
	if !accept(c, err) {
		return nil
	}
	c.images = append(c.images, m)
	m, err = m.View(view)
	accept(c, err)
	return m
}

func (c *caller) texture() pipeline.Texture {
	const filters, addresses = " NEAREST LINEAR", " MIRRORED_REPEAT CLAMP_TO_EDGE CLAMP_TO_BORDER MIRROR_CLAMP_TO_EDGE"
	return pipeline.Texture{
		Image: c.image(pipeline.ImageDesc{Format: c.colorFormat(), Width: c.number(1, 9), Height: c.number(1, 9), Layers: 1}),
		Sampler: pipeline.Sampler{
			Mag: name[pipeline.Filter](c, filters), Min: name[pipeline.Filter](c, filters), Mip: name[pipeline.Filter](c, filters),
			U: name[pipeline.Address](c, addresses), V: name[pipeline.Address](c, addresses), Border: name[pipeline.Border](c, " OPAQUE_WHITE"),
			Anisotropy: c.float(-9, 9), LODBias: c.float(-2, 2), MinLOD: c.float(-2, 1),
		},
	}
}

func (c *caller) state() pipeline.State {
	const (
		factors = " ZERO ONE SRC_ALPHA ONE_MINUS_DST_COLOR CONSTANT_COLOR SRC_ALPHA_SATURATE SRC1_COLOR"
		ops     = " ZERO REPLACE INCREMENT_AND_CLAMP INVERT DECREMENT_AND_WRAP"
	)
	s := pipeline.State{
		Vertex: lit("Ball"), Fragment: oneOf(c.dice, lit("Plain"), lit("Plain"), lit("Cutout"), lit("Cutout"), pipeline.Shader{}),
		Layouts: []pipeline.Layout{{Stride: 4 * c.number(1, 3), Attributes: []pipeline.Attribute{{Format: pipeline.RG32F, Offset: 4 * c.number(0, 2)}}}},
		Restart: c.oneIn(3), Clockwise: c.oneIn(2), DepthClamp: c.oneIn(3), NoRaster: c.oneIn(20),
		Cull: name[pipeline.Cull](c, "  FRONT BACK"), Polygon: name[pipeline.Polygon](c, "    LINE POINT"), LineWidth: c.float(0, 5),
		Depth:           pipeline.Depth{Compare: name[pipeline.Compare](c, compareNames), ReadOnly: c.oneIn(4), BiasSlope: c.float(-2, 2)},
		AlphaToCoverage: c.oneIn(6), SampleShading: c.oneIn(6), SkipSamples: uint32(c.number(0, 1) * c.number(0, 14)),
	}
	switch c.dice.IntN(5) {
	case 0:
		s.Vertex, s.TessControl, s.TessEval, s.PatchPoints = lit("Corner"), lit("Divide"), lit("Round"), c.number(1, 5)
	case 1:
		s.Geometry, s.Topology = lit("Shells"), name[pipeline.Topology](c, " TRIANGLE_STRIP TRIANGLE_FAN")
	default:
		s.Topology = name[pipeline.Topology](c, "  POINT_LIST LINE_LIST LINE_STRIP TRIANGLE_STRIP LINE_LIST_WITH_ADJACENCY TRIANGLE_STRIP_WITH_ADJACENCY")
	}
	if c.oneIn(2) {
		e := pipeline.Equation{Src: name[pipeline.Factor](c, factors), Op: name[pipeline.BlendOp](c, " SUBTRACT MAX"), Dst: name[pipeline.Factor](c, factors)}
		s.Blend, s.BlendConstant[1] = []pipeline.Blend{{Color: e, Keep: pipeline.Channels(c.number(0, 9))}}, c.float(0, 1)
	}
	if c.oneIn(3) {
		s.Front = pipeline.Stencil{Compare: name[pipeline.Compare](c, compareNames), Pass: name[pipeline.StencilOp](c, ops), Reference: 1}
		s.Back.DepthFail = name[pipeline.StencilOp](c, ops)
	}
	return s
}

func (c *caller) draw() pipeline.Draw {
	p, err := c.NewPipeline(c.state())
	accept(c, err)
	corners := fenced[float32](c.dice, c.dice.IntN(300), 0)
	for i := range corners {
		corners[i] = c.float(0, 1)
	}
	d := pipeline.Draw{
		Pipeline: p, Vertices: []any{corners}, Count: c.number(0, 90), First: c.number(0, 9),
		Instances: c.number(0, 3), FirstInstance: c.number(0, 1), BaseVertex: c.number(-2, 2),
		Push: []sl.Vec4{{X: c.float(-1, 1), Z: c.float(0, 1), W: c.float(0.1, 2)}, {X: 1, Y: c.float(0, 1), W: c.float(0, 1)}},
		Bind: []pipeline.Binding{{Name: "Albedo", Value: c.texture()}},
	}
	if c.oneIn(2) {
		d.Indices = fenced[uint16](c.dice, 100, 0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 1<<16-1)
	}
	if c.oneIn(3) {
		d.Viewports = []pipeline.Viewport{{X: c.float(-9, 9), Y: c.float(0, 99), Width: c.float(1, 200), Height: c.float(-99, 99), Depths: &[2]float32{c.float(0, 1), c.float(0, 1)}}}
		d.Scissors = []image.Rectangle{{image.Pt(c.number(-9, 30), c.number(-9, 30)), image.Pt(c.number(9, 200), c.number(9, 200))}}
	}
	if c.oneIn(4) {
		d.Query = new(pipeline.Query)
		c.counts = append(c.counts, d.Query)
	}
	return d
}

func (c *caller) steps() []pipeline.Step {
	desc := pipeline.ImageDesc{Format: c.colorFormat(), Width: c.number(1, 140), Height: c.number(1, 70), Layers: c.number(1, 2), Samples: oneOf(c.dice, 1, 1, 4)}
	flat := desc
	flat.Samples = 1
	target := pipeline.Target{Image: c.image(desc), Clear: oneOf(c.dice, nil, &pipeline.Color{float64(c.float(0, 1))})}
	if c.oneIn(3) {
		target.Resolve = c.image(flat)
	}
	camera := fenced[float32](c.dice, 32, 0)
	copy(camera, []float32{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.5, c.float(0, 1), 0, 0, 0.3, 1})
	pass := pipeline.Pass{Color: []pipeline.Target{target}, Bind: []pipeline.Binding{{Name: "Frame", Value: camera}}}
	mips := pipeline.MakeMips{Image: c.texture().Image}
	copied := pipeline.Copy{From: target.Image, To: c.image(desc)}
	if desc.Format = name[pipeline.Format](c, " D16_UNORM D32_SFLOAT D24_UNORM_S8_UINT D32_SFLOAT_S8_UINT"); desc.Format != "" {
		pass.Depth = pipeline.DepthTarget{Image: c.image(desc), Clear: oneOf(c.dice, nil, new(c.float(0, 1))), ClearStencil: new(uint8(c.number(0, 2)))}
	}
	for range c.dice.IntN(4) {
		pass.Draws = append(pass.Draws, c.draw())
	}
	return []pipeline.Step{mips, pass, copied}
}

// makeCalls makes a seed's calls on two devices. Where both finish, they must leave the same bytes and counts.
func makeCalls(t *testing.T, devices [2]*pipeline.Device, seed uint64) (ran bool) {
	var callers [2]*caller
	for i, d := range devices {
		c := &caller{rig: rig{t, d}, dice: newFence(t, seed)}
		if callers[i] = c; !accept(t, c.runBriefly(time.Second, c.steps()...)) {
			return false
		}
	}
	a, b := callers[0], callers[1]
	for i, m := range a.images {
		for level := range m.Desc().Levels {
			if v := (pipeline.View{Level: level}); !bytes.Equal(must(m.View(v)).Bytes(), must(b.images[i].View(v)).Bytes()) {
				t.Fatalf("seed %d: the back ends differ in level %d of image %d, %+v", seed, level, i, m.Desc())
			}
		}
	}
	if !slices.EqualFunc(a.counts, b.counts, func(p, q *pipeline.Query) bool {
		return p.Samples == q.Samples && p.RasterPrimitives == q.RasterPrimitives
	}) {
		t.Fatalf("seed %d: the back ends' queries differ", seed)
	}
	return true
}

// devicePairs pairs each back end with the next.
func devicePairs() (pairs [][2]*pipeline.Device) {
	backends := pipeline.Backends()
	for i, backend := range backends {
		next := pipeline.Options{Backend: backends[(i+1)%len(backends)], Threads: 3}
		pairs = append(pairs, [2]*pipeline.Device{must(pipeline.NewDevice(pipeline.Options{Backend: backend, Threads: 1})), must(pipeline.NewDevice(next))})
	}
	return pairs
}

func FuzzCalls(f *testing.F) {
	pairs := devicePairs()
	f.Add(uint64(1 << 40))
	f.Fuzz(func(t *testing.T, seed uint64) { makeCalls(t, pairs[seed%uint64(len(pairs))], seed) })
}

var seeds = flag.Int("seeds", 60, "how many damaged modules, and sequences of random calls, to test")

func TestRandomCalls(t *testing.T) {
	pairs, ran := devicePairs(), 0
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if makeCalls(t, pairs[seed%len(pairs)], uint64(seed)) {
				ran++
			}
		})
	}
	if t.Logf("%d of %d sequences ran", ran, *seeds); ran == 0 {
		t.Error("every sequence was refused")
	}
}
