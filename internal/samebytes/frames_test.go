package samebytes

import (
	_ "embed"
	"encoding/binary"
	"image"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
)

// The frames are not a whole number of tiles, or of blocks, either way.
const width, height = 150, 101

// A frame gives some bytes. If it is a picture, they start with its RGBA pixels.
type frame struct {
	name   string
	render func(gpu) []byte
}

var frames = []frame{
	{"opaque", opaque},
	{"blended", blended},
	{"multisampled", multisampled},
	{"lines-and-points", linesAndPoints},
	{"all-stages", allStages},
	{"textures", textures},
	{"other-textures", otherTextures},
	{"fractal", fractal},
	{"compute", compute},
	{"studio", studio},
	{"lights-and-animation", lightsAndAnimation},
	{"wireframe-and-data", wireframeAndData},
}

//go:embed testdata/shaders.go
var source string

var module = sync.OnceValues(func() ([]byte, error) {
	m, err := goshader.Compile(source)
	if err != nil {
		return nil, err
	}
	return m.Bytes(), nil
})

// A gpu is a device whose errors end the test.
type gpu struct {
	*testing.T
	device *pipeline.Device
}

func (g gpu) check(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func (g gpu) shader(entry string) pipeline.Shader {
	code, err := module()
	g.check(err)
	return pipeline.Shader{SPIRV: code, Entry: entry}
}

func (g gpu) image(desc pipeline.ImageDesc, data any) *pipeline.Image {
	m, err := pipeline.NewImage(desc, data)
	g.check(err)
	return m
}

func (g gpu) target(f pipeline.Format, samples int) *pipeline.Image {
	return g.image(pipeline.ImageDesc{Format: f, Width: width, Height: height, Samples: samples}, nil)
}

func (g gpu) pipeline(s pipeline.State) *pipeline.Pipeline {
	p, err := g.device.NewPipeline(s)
	g.check(err)
	return p
}

// scatter returns a draw of the shader Scatter.
func (g gpu) scatter(s pipeline.State, fragment string, triangles int, size float32) pipeline.Draw {
	s.Vertex, s.Fragment = g.shader("Scatter"), g.shader(fragment)
	return pipeline.Draw{Pipeline: g.pipeline(s), Count: 3 * triangles, Push: []float32{size}}
}

var (
	grey   = &pipeline.Color{0.2, 0.21, 0.22, 1}
	nearer = pipeline.Depth{Compare: pipeline.Less}
	over   = []pipeline.Blend{{Color: pipeline.Equation{Src: pipeline.SrcAlpha, Dst: pipeline.OneMinusSrcAlpha}}}
)

// pass returns the colours and then, if there is one sample, the depths that the draws leave.
func (g gpu) pass(color, depth pipeline.Format, samples int, draws ...pipeline.Draw) []byte {
	picture := g.target(color, 1)
	p := pipeline.Pass{
		Color: []pipeline.Target{{Image: picture, Clear: grey}},
		Depth: pipeline.DepthTarget{Image: g.target(depth, samples), Clear: new(float32(1))},
		Draws: draws,
	}
	if samples > 1 {
		p.Color[0].Image, p.Color[0].Resolve = g.target(color, samples), picture
	}
	g.check(g.device.Run(g.Context(), p))
	if samples > 1 {
		return picture.Bytes()
	}
	return append(picture.Bytes(), p.Depth.Image.Bytes()...)
}

func opaque(g gpu) []byte {
	biased := pipeline.State{Depth: pipeline.Depth{Compare: pipeline.Less, Bias: 3, BiasSlope: 1.5}, Cull: pipeline.CullBack}
	small := g.scatter(biased, "Plain", 2000, 0.08)
	small.Instances = 3
	return g.pass(pipeline.RGBA8, pipeline.D32F, 1, g.scatter(pipeline.State{Depth: nearer}, "Plain", 30, 2), small)
}

func blended(g gpu) []byte {
	count := pipeline.Stencil{Compare: pipeline.Greater, Reference: 3, Pass: pipeline.StencilIncrementClamp}
	darken := []pipeline.Blend{{Color: pipeline.Equation{Src: pipeline.ConstantColor, Op: pipeline.BlendReverseSubtract, Dst: pipeline.One}}}
	return g.pass(pipeline.RGBA8SRGB, pipeline.D24S8, 1,
		g.scatter(pipeline.State{Blend: over}, "Plain", 150, 1),
		g.scatter(pipeline.State{Blend: over, Front: count, Back: count, Depth: nearer}, "Holes", 60, 0.8),
		g.scatter(pipeline.State{Blend: darken, BlendConstant: [4]float32{0.3, 0.1, 0.2}}, "Plain", 900, 0.1))
}

func multisampled(g gpu) []byte {
	return g.pass(pipeline.RGBA8SRGB, pipeline.D16, 4,
		g.scatter(pipeline.State{Depth: nearer}, "Plain", 800, 0.2),
		g.scatter(pipeline.State{Depth: nearer, AlphaToCoverage: true}, "Plain", 20, 1.5),
		g.scatter(pipeline.State{Depth: nearer, Blend: over, SampleShading: true}, "Holes", 30, 0.9))
}

func linesAndPoints(g gpu) []byte {
	draws := []pipeline.Draw{
		g.scatter(pipeline.State{Topology: pipeline.LineStrip, LineWidth: 2.5, Depth: nearer}, "Plain", 10, 1),
		g.scatter(pipeline.State{Polygon: pipeline.PolygonLine, Blend: over}, "Plain", 40, 1.2),
		g.scatter(pipeline.State{Topology: pipeline.PointList, Depth: nearer}, "Plain", 80, 0.5),
	}
	return append(g.pass(pipeline.RGBA8, pipeline.D16, 1, draws...), g.pass(pipeline.RGBA8, pipeline.D16, 4, draws...)...)
}

func allStages(g gpu) []byte {
	s := pipeline.State{TessControl: g.shader("Divide"), TessEval: g.shader("Ripple"), Depth: nearer}
	tessellated := g.scatter(s, "Plain", 40, 0.7)
	s.Geometry = g.shader("Shrink")
	return g.pass(pipeline.RGBA8, pipeline.D32F, 1, tessellated, g.scatter(s, "Plain", 25, 2))
}

// noise returns the same random bytes everywhere.
func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
}

func textures(g gpu) []byte {
	var draws []pipeline.Draw
	for i, sampler := range []pipeline.Sampler{
		{},
		{Anisotropy: 8, U: pipeline.MirroredRepeat, V: pipeline.ClampToBorder},
		{Mag: pipeline.Nearest, Mip: pipeline.Nearest, LODBias: -0.7},
	} {
		texels := &image.NRGBA{Pix: noise(4 * 37 * 24), Stride: 4 * 37, Rect: image.Rect(0, 0, 37, 24)}
		texture, err := g.device.NewTexture(g.Context(), texels, []pipeline.Format{pipeline.RGBA8, pipeline.RGBA8SRGB}[i%2])
		g.check(err)
		d := g.scatter(pipeline.State{Depth: nearer}, "Textured", 25, 1.6)
		d.FirstInstance, d.Bind = i, []pipeline.Binding{{Name: "Flat", Value: pipeline.Texture{Image: texture, Sampler: sampler}}}
		draws = append(draws, d)
	}
	return g.pass(pipeline.RGBA8, pipeline.D16, 1, draws...)
}

func otherTextures(g gpu) []byte {
	d := g.scatter(pipeline.State{Depth: nearer}, "OtherTextures", 40, 2)
	d.Bind = []pipeline.Binding{
		{Name: "Cube", Value: g.image(pipeline.ImageDesc{Format: pipeline.RGBA8, Type: pipeline.ImageCube, Width: 4, Height: 4}, noise(4*6*16))},
		{Name: "Volume", Value: g.image(pipeline.ImageDesc{Format: pipeline.RGBA16, Type: pipeline.Image3D, Width: 3, Height: 4, Depth: 5}, noise(8*60))},
		{Name: "Shadow", Value: g.image(pipeline.ImageDesc{Format: pipeline.D16, Width: 9, Height: 9}, noise(2*81))},
	}
	return g.pass(pipeline.RGBA8, pipeline.D16, 1, d)
}

// fractal also keeps its result as floats, which hide no difference.
func fractal(g gpu) (pixels []byte) {
	d := pipeline.Draw{Pipeline: g.pipeline(pipeline.State{Vertex: g.shader("Cover"), Fragment: g.shader("Fractal")}), Count: 3}
	for _, f := range []pipeline.Format{pipeline.RGBA8, pipeline.RGBA16F, pipeline.RGBA32F} {
		pixels = append(pixels, g.pass(f, pipeline.D16, 1, d)...)
	}
	return pixels
}

func compute(g gpu) []byte {
	const groups = 64
	words, total := make([]uint32, 16*64*groups), make([]uint32, 4)
	g.check(g.device.Run(g.Context(), pipeline.Dispatch{
		Pipeline: g.pipeline(pipeline.State{Compute: g.shader("Crunch")}), X: groups,
		Bind: []pipeline.Binding{{Name: "Words", Value: words}, {Name: "Total", Value: total}},
	}))
	data, err := binary.Append(nil, binary.LittleEndian, append(words, total...))
	g.check(err)
	return data
}
