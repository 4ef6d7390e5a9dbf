package pipeline_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/spirv"
)

var invalid, unsupported = pipeline.ErrInvalid, pipeline.ErrUnsupported

// withCapability returns a shader that declares one more capability.
func withCapability(s pipeline.Shader, capability uint32) pipeline.Shader {
	const header, opCapability = 20, 2<<16 | 17
	declaration, _ := binary.Append(nil, binary.LittleEndian, []uint32{opCapability, capability})
	return pipeline.Shader{SPIRV: slices.Concat(s.SPIRV[:header], declaration, s.SPIRV[header:])}
}

func TestStatesAreRefusedByName(t *testing.T) {
	const rayTracing = 4479
	r, screen := newRig(t, pipeline.Options{}), basic("Screen")
	for _, c := range []struct {
		state pipeline.State
		kind  error
		words string
	}{
		{pipeline.State{}, invalid, "no vertex shader"},
		{pipeline.State{Vertex: pipeline.Shader{SPIRV: []byte("#version 450\nvoid main() {}\n")}}, invalid, "SPIR-V"},
		{pipeline.State{Vertex: pipeline.Shader{SPIRV: screen.SPIRV[:len(screen.SPIRV)-8]}}, invalid, "vertex shader: "},
		{pipeline.State{Vertex: pipeline.Shader{SPIRV: []byte{}}}, invalid, "vertex shader: "},
		{pipeline.State{Vertex: pipeline.Shader{SPIRV: bytes.Repeat([]byte{1}, spirv.MaxBytes+4)}}, unsupported, "over the limit"},
		{pipeline.State{Vertex: withCapability(screen, rayTracing)}, unsupported, "RayTracingKHR"},
		{pipeline.State{Vertex: basic("Tinted")}, invalid, "no vertex entry point"},
		{pipeline.State{Vertex: pipeline.Shader{SPIRV: screen.SPIRV, Entry: "Scream"}}, invalid, `"Screen"`},
		{pipeline.State{Vertex: screen, Fragment: lit("Plain")}, invalid, "the vertex shader has no such output"},
		{pipeline.State{Vertex: screen, Compute: basic("Scan")}, invalid, "cannot share a pipeline"},
		{pipeline.State{Vertex: screen, Topology: "QUADS"}, invalid, `Topology is "QUADS": use one of [POINT_LIST`},
		{pipeline.State{Vertex: screen, Blend: []pipeline.Blend{{Color: pipeline.Equation{Src: "HALF"}}}}, invalid, "a blend factor"},
		{pipeline.State{Vertex: screen, Blend: make([]pipeline.Blend, 9)}, unsupported, "at most 8"},
		{pipeline.State{Vertex: screen, LineWidth: float32(math.NaN())}, invalid, "finite"},
		{pipeline.State{Vertex: screen, Layouts: []pipeline.Layout{pipeline.LayoutOf[struct{ N int }](0)}}, invalid, "N is of kind int"},
	} {
		_, err := r.NewPipeline(c.state)
		expectError(t, err, c.kind, c.words)
	}
}

func TestImagesAreRefusedByName(t *testing.T) {
	const rgba = pipeline.RGBA8
	from := func(_ *pipeline.Image, err error) error { return err }
	made := func(d pipeline.ImageDesc) error { return from(pipeline.NewImage(d, nil)) }
	r, small := newRig(t, pipeline.Options{}), blank(rgba, 4)
	for _, c := range []struct {
		err, kind error
		words     string
	}{
		{made(pipeline.ImageDesc{Width: 1}), invalid, "format is missing"},
		{made(pipeline.ImageDesc{Format: "BC7_SRGB_BLOCK", Width: 4}), unsupported, "BC7_SRGB_BLOCK"},
		{made(pipeline.ImageDesc{Format: rgba}), invalid, "is empty"},
		{made(pipeline.ImageDesc{Format: rgba, Width: math.MaxInt, Height: math.MaxInt}), unsupported, "limit"},
		{made(pipeline.ImageDesc{Format: rgba, Width: 1 << 15, Height: 1 << 15, Layers: 1 << 15}), unsupported, "limit"},
		{made(pipeline.ImageDesc{Format: rgba, Width: 4, Levels: 4}), invalid, "4 levels"},
		{made(pipeline.ImageDesc{Format: rgba, Width: 4, Samples: 2}), unsupported, "1 or 4 samples"},
		{made(pipeline.ImageDesc{Format: rgba, Width: 4, Height: 3, Type: pipeline.ImageCube}), invalid, "square faces"},
		{from(pipeline.NewImage(small.Desc(), make([]uint32, 15))), invalid, "needs 64 bytes"},
		{from(pipeline.NewImage(small.Desc(), make([]*int, 99))), invalid, "is not a buffer"},
		{from(pipeline.ImageOf(&image.RGBA{Stride: 8, Rect: image.Rect(0, 0, 2, 2)}, rgba)), invalid, "only 0 can be used"},
		{from(pipeline.ImageOf(image.NewGray(image.Rect(0, 0, 2, 2)), rgba)), invalid, "cannot have the format"},
		{from(pipeline.ImageOf(image.Black, rgba)), unsupported, "NewTexture"},
		{from(pipeline.ImageOf((*image.RGBA)(nil), rgba)), invalid, "missing"},
		{from(r.NewTexture(t.Context(), image.Black, rgba)), unsupported, "limit"},
		{from(small.View(pipeline.View{Layer: 1})), invalid, "from layer 1"},
		{from(small.View(pipeline.View{Format: pipeline.RG8})), invalid, "cannot be viewed as"},
		{from(new(pipeline.Image).View(pipeline.View{})), invalid, "missing"},
	} {
		expectError(t, c.err, c.kind, c.words)
	}
}

func TestStepsAreRefusedByName(t *testing.T) {
	r, other := newRig(t, pipeline.Options{}), newRig(t, pipeline.Options{})
	out, scan := blank(pipeline.RGBA8, 8), r.pipeline(pipeline.State{Compute: basic("Scan")})
	bound := func(fragment, name string, value any) pipeline.Step {
		return into(out, r.screen(fragment, nil, pipeline.Binding{Name: name, Value: value}))
	}
	tinted := func(change func(*pipeline.Draw)) pipeline.Step {
		d := r.screen("Tinted", texel{})
		change(&d)
		return into(out, d)
	}
	words := func(value any) pipeline.Step {
		return pipeline.Dispatch{Pipeline: scan, Bind: []pipeline.Binding{{Name: "Words", Value: value}}}
	}
	for _, c := range []struct {
		step  pipeline.Step
		kind  error
		words string
	}{
		{(*pipeline.Pass)(nil), invalid, "step 0 is nil"},
		{pipeline.Pass{}, invalid, "needs a target or a Size"},
		{pipeline.Pass{Size: image.Pt(math.MaxInt, math.MaxInt)}, unsupported, "past the limit"},
		{into(nil), invalid, "colour target 0: the image is missing"},
		{into(blank(pipeline.D16, 8)), invalid, "is a depth format"},
		{pipeline.Pass{Color: []pipeline.Target{{Image: out}, {Image: out}}}, invalid, "overlaps another target"},
		{pipeline.Pass{Color: []pipeline.Target{{Image: out}}, Depth: pipeline.DepthTarget{Image: blank(pipeline.D16, 9)}}, invalid, "the pass needs 8x8"},
		{pipeline.Pass{Color: []pipeline.Target{{Image: out, Resolve: blank(pipeline.R8, 8)}}}, invalid, "that of its Resolve"},
		{into(out, pipeline.Draw{}), invalid, "draw 0: the Pipeline is missing"},
		{into(out, pipeline.Draw{Pipeline: scan}), invalid, "cannot draw"},
		{into(out, other.screen("Checkered", nil)), invalid, "another device"},
		{into(out, r.screen("Whole", nil)), invalid, "writes uint to colour target 0"},
		{into(out, r.screen("Tinted", nil)), invalid, "the fragment shader's push constants: Push is not set"},
		{into(out, r.screen("Tinted", [3]float32{})), invalid, "[3]float32"},
		{bound("Textured", "Pictuer", out), invalid, `the fragment shader's image with a sampler "Picture" (set 0, binding 3): nothing is bound`},
		{bound("Textured", "Picture", out), invalid, "overlaps a target"},
		{bound("Textured", "Picture", must(out.View(pipeline.View{Format: pipeline.RGBA8SRGB}))), invalid, "overlaps a target"},
		{bound("Textured", "Picture", blank(pipeline.R32Uint, 8)), invalid, "wants texels of float"},
		{bound("Textured", "Picture", must(out.View(pipeline.View{Type: pipeline.Image3D}))), invalid, "wants a 2D image"},
		{bound("Textured", "Picture", pipeline.Texture{Image: blank(pipeline.R8, 1), Sampler: pipeline.Sampler{U: "WRAP"}}), invalid, "address mode"},
		{bound("Textured", "Picture", []byte{}), invalid, "want a Texture"},
		{bound("Uniform", "Scene", make([]float32, 3)), invalid, "needs 60 bytes"},
		{bound("Uniform", "Scene", struct{ Gain float32 }{}), invalid, "has 1 fields"},
		{tinted(func(d *pipeline.Draw) { d.Count = -1 }), invalid, "negative"},
		{tinted(func(d *pipeline.Draw) { d.Indices = []int{0, 1, 2} }), invalid, "use a []uint16"},
		{tinted(func(d *pipeline.Draw) { d.Indices = []uint16{0, 1} }), invalid, "takes 3 indices"},
		{tinted(func(d *pipeline.Draw) { d.Count, d.Instances = 1<<30, 1<<30 }), unsupported, "split it"},
		{tinted(func(d *pipeline.Draw) { d.Viewports = make([]pipeline.Viewport, 17) }), unsupported, "at most 16"},
		{tinted(func(d *pipeline.Draw) { d.Viewports = []pipeline.Viewport{{Y: float32(math.NaN())}} }), invalid, "viewport 0"},
		{words(struct{}{}), invalid, "want a slice"},
		{words(make([]byte, 64)[1:]), invalid, "multiple of 4"},
		{pipeline.Dispatch{Pipeline: scan, X: 1 << 30, Y: 1 << 30}, unsupported, "past the limit"},
		{pipeline.Copy{From: out, To: out}, invalid, "overlap"},
		{pipeline.Copy{From: out, To: blank(pipeline.R8, 8)}, invalid, "one size and format"},
		{pipeline.MakeMips{}, invalid, "missing"},
	} {
		expectError(t, r.Run(t.Context(), c.step), c.kind, c.words)
	}
}

func TestDevicesAreRefusedByName(t *testing.T) {
	_, err := pipeline.NewDevice(pipeline.Options{Backend: "sse2"})
	expectError(t, err, invalid, "sse2")
	_, err = pipeline.NewDevice(pipeline.Options{Threads: -1})
	expectError(t, err, invalid, "threads")
	expectError(t, new(pipeline.Device).Run(t.Context()), invalid, "NewDevice")
	expectError(t, new(pipeline.Commands).Run(t.Context()), invalid, "Record")
}
