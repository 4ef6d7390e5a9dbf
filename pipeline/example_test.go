package pipeline_test

import (
	"context"
	"fmt"
	"image"
	"log"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
	"github.com/kiln/kiln/stages/sl"
)

// A first triangle. The shaders are written in Go here; SPIR-V from any compiler will do.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	module, err := goshader.Compile(`package shaders
		import "github.com/kiln/kiln/stages/sl"

		//kiln:vertex
		func Place(at sl.Vec2, color sl.Vec3) (sl.Vec4, sl.Vec3) { return sl.V4(at.X, at.Y, 0, 1), color }

		//kiln:fragment
		func Shade(color sl.Vec3) sl.Vec4 { return color.Vec4(1) }`)
	check(err)

	type vertex struct {
		At    sl.Vec2
		Color sl.Vec3
	}
	device, err := pipeline.NewDevice(pipeline.Options{})
	check(err)
	shaders := pipeline.Shader{SPIRV: module.Bytes()}
	p, err := device.NewPipeline(pipeline.State{Vertex: shaders, Fragment: shaders, Layouts: []pipeline.Layout{pipeline.LayoutOf[vertex](0)}})
	check(err)

	picture := image.NewRGBA(image.Rect(0, 0, 256, 256))
	target, err := pipeline.ImageOf(picture, pipeline.RGBA8)
	check(err)
	triangle := []vertex{{sl.V2(0, -1), sl.V3(1, 0, 0)}, {sl.V2(-1, 1), sl.V3(0, 1, 0)}, {sl.V2(1, 1), sl.V3(0, 0, 1)}}
	check(device.Run(context.Background(), pipeline.Pass{
		Color: []pipeline.Target{{Image: target, Clear: &pipeline.Color{0, 0, 0, 1}}},
		Draws: []pipeline.Draw{{Pipeline: p, Vertices: []any{triangle}, Count: 3}},
	}))
	fmt.Println(picture.At(0, 0), picture.At(128, 128))
	// Output: {0 0 0 255} {127 64 64 255}
}

// The examples below use must, which panics on an error.

// shadersOf compiles the declarations of a Go file that imports sl.
func shadersOf(source string) pipeline.Shader {
	const head = `package shaders; import "github.com/kiln/kiln/stages/sl"`
	return pipeline.Shader{SPIRV: must(goshader.Compile(head + source)).Bytes()}
}

// An indexed square is drawn once for each instance, into two targets, with a uniform block and a depth test.
func ExampleDraw() {
	shaders := shadersOf(`
		//kiln:uniform
		var Camera struct{ Zoom float32 }

		//kiln:vertex
		func Place(corner sl.Vec2, shift sl.Vec3, v sl.Vertex) (sl.Vec4, uint32) {
			return corner.Scale(Camera.Zoom).Vec3(0).Add(shift).Vec4(1), uint32(v.Instance + 1)
		}

		//kiln:fragment
		func Shade(id uint32, f sl.Fragment) (float32, uint32) { return f.Coord.Z, id }`)
	device := must(pipeline.NewDevice(pipeline.Options{}))
	perInstance := pipeline.LayoutOf[sl.Vec3](1)
	perInstance.PerInstance = true
	p := must(device.NewPipeline(pipeline.State{
		Vertex: shaders, Fragment: shaders, Depth: pipeline.Depth{Compare: pipeline.Less},
		Layouts: []pipeline.Layout{pipeline.LayoutOf[sl.Vec2](0), perInstance},
	}))

	row := func(f pipeline.Format, data any) *pipeline.Image {
		return must(pipeline.NewImage(pipeline.ImageDesc{Format: f, Width: 4}, data))
	}
	depths, ids := make([]float32, 4), make([]uint32, 4)
	err := device.Run(context.Background(), pipeline.Pass{
		Color: []pipeline.Target{{Image: row(pipeline.R32F, depths)}, {Image: row(pipeline.R32Uint, ids)}},
		Depth: pipeline.DepthTarget{Image: row(pipeline.D32F, nil), Clear: new(float32(1)), Discard: true},
		Bind:  []pipeline.Binding{{Name: "Camera", Value: struct{ Zoom float64 }{0.5}}},
		Draws: []pipeline.Draw{{
			Pipeline: p, Indices: []uint16{0, 1, 2, 2, 1, 3}, Count: 6, Instances: 2,
			Vertices: []any{
				[]sl.Vec2{sl.V2(-1, -1), sl.V2(1, -1), sl.V2(-1, 1), sl.V2(1, 1)},
				[]sl.Vec3{sl.V3(-0.5, 0, 0.25), sl.V3(0, 0, 0.75)},
			},
		}},
	})
	fmt.Println(depths, ids, err)
	// Output: [0.25 0.25 0.75 0] [1 1 2 0] <nil>
}

// A pass draws depth alone, as for a shadow map. Its mips are made, and a second pass samples the smallest.
func ExampleDevice_Record() {
	shaders := shadersOf(`
		var Map sl.Texture2D

		//kiln:vertex
		func Place(at sl.Vec3) sl.Vec4 { return at.Vec4(1) }

		//kiln:fragment
		func Mean() float32 { return Map.SampleLod(sl.V2(0.5, 0.5), 99).X }`)
	device := must(pipeline.NewDevice(pipeline.Options{}))
	layouts := []pipeline.Layout{pipeline.LayoutOf[sl.Vec3](0)}
	depthOnly := must(device.NewPipeline(pipeline.State{Vertex: shaders, Layouts: layouts, Depth: pipeline.Depth{Compare: pipeline.Less}}))
	sampling := must(device.NewPipeline(pipeline.State{Vertex: shaders, Fragment: shaders, Layouts: layouts}))

	depth := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.D32F, Width: 64, Height: 64, Levels: pipeline.AllLevels}, nil))
	mean := make([]float32, 1)
	triangle := []sl.Vec3{sl.V3(-1, -1, 0), sl.V3(3, -1, 0), sl.V3(-1, 3, 0)}
	frame := must(device.Record(
		pipeline.Pass{
			Depth: pipeline.DepthTarget{Image: depth, Clear: new(float32(1))},
			Draws: []pipeline.Draw{{Pipeline: depthOnly, Vertices: []any{triangle}, Count: 3}},
		},
		pipeline.MakeMips{Image: depth},
		pipeline.Pass{
			Color: []pipeline.Target{{Image: must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.R32F, Width: 1}, mean))}},
			Draws: []pipeline.Draw{{Pipeline: sampling, Vertices: []any{triangle}, Count: 3, Bind: []pipeline.Binding{{Name: "Map", Value: depth}}}},
		},
	))
	// Slices are borrowed, so each run sees what they hold then.
	for _, z := range []float32{0.25, 0.5} {
		triangle[0].Z, triangle[1].Z, triangle[2].Z = z, z, z
		err := frame.Run(context.Background())
		fmt.Println(mean, err)
	}
	// Output:
	// [0.25] <nil>
	// [0.5] <nil>
}

// A compute shader makes a histogram.
func ExampleDispatch() {
	shaders := shadersOf(`
		//kiln:buffer
		var Values []float32

		//kiln:buffer
		var Bins []uint32

		//kiln:compute workgroup=64
		func Count(c sl.Compute) {
			if i := int(c.Global.X); i < len(Values) {
				sl.AtomicAdd(&Bins[int(Values[i])], 1)
			}
		}`)
	device := must(pipeline.NewDevice(pipeline.Options{}))
	values, bins := []float32{0.5, 2.1, 2.9, 1.4, 2.2}, make([]uint32, 3)
	err := device.Run(context.Background(), pipeline.Dispatch{
		Pipeline: must(device.NewPipeline(pipeline.State{Compute: shaders})),
		X:        (len(values) + 63) / 64,
		Bind:     []pipeline.Binding{{Name: "Values", Value: values}, {Name: "Bins", Value: bins}},
	})
	fmt.Println(bins, err)
	// Output: [1 1 3] <nil>
}
