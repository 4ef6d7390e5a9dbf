package pipeline_test

import (
	"image"
	"image/color"
	"testing"

	"github.com/kiln/kiln/pipeline"
)

func TestViewsOfLevelsAndLayers(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	texels := make([]texel, 3*(16+4+1))
	whole := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA32F, Width: 4, Height: 4, Layers: 3, Levels: pipeline.AllLevels}, texels))
	view := func(v pipeline.View) *pipeline.Image { return must(whole.View(v)) }
	painted := view(pipeline.View{Level: 1, Levels: 1, Layer: 2})
	want := pipeline.ImageDesc{Format: pipeline.RGBA32F, Type: pipeline.Image2D, Width: 2, Height: 2, Depth: 1, Layers: 1, Levels: 1, Samples: 1}
	if painted.Desc() != want || len(painted.Bytes()) != 4*16 {
		t.Errorf("the view is %+v with %d bytes, want %+v", painted.Desc(), len(painted.Bytes()), want)
	}
	// Other parts of an image may be read while one is drawn into.
	r.run(
		into(painted, r.screen("Tinted", texel{1, 2, 3, 4})),
		into(view(pipeline.View{Layers: 1}), r.screen("Textured", nil, pipeline.Binding{Name: "Picture", Value: painted})),
		into(view(pipeline.View{Level: 2, Layer: 1, Layers: 1}), r.screen("Stacked", nil, pipeline.Binding{Name: "Stack", Value: painted})),
	)
	expect(t, texels, func(i int) texel {
		if i < 16 || i >= 48+8 && i < 48+12 || i == 60+1 {
			return texel{1, 2, 3, 4}
		}
		return texel{}
	})
}

func TestSlicesOfAVolumeAreLayers(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	texels := make([]texel, 64+8)
	volume := must(pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.RGBA32F, Width: 4, Height: 4, Depth: 4, Levels: 2}, texels))
	r.run(into(must(volume.View(pipeline.View{Layer: 3})), r.screen("Tinted", texel{8})), pipeline.MakeMips{Image: volume})
	expect(t, texels, func(i int) texel { return texel{[...]float32{12: 8, 8, 8, 8, 0, 4}[i/4]} })
}

func TestSubImagesSideBySide(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	picture := image.NewRGBA(image.Rect(-5, 10, 85, 80))
	part := func(x0, x1 int) *pipeline.Image {
		return must(pipeline.ImageOf(picture.SubImage(image.Rect(x0, 11, x1, 79)), pipeline.RGBA8))
	}
	paint := pipeline.Dispatch{
		Pipeline: r.pipeline(pipeline.State{Compute: basic("Paint")}), X: 9, Y: 9, Push: texel{1, 0, 0, 1},
		Bind: []pipeline.Binding{{Name: "Canvas", Value: part(0, 20)}},
	}
	sample := r.screen("Textured", nil, pipeline.Binding{Name: "Picture", Value: part(0, 20)})
	r.run(paint, into(part(20, 50), sample), pipeline.Copy{From: part(20, 50), To: part(50, 80)})
	expect(t, picture.Pix, func(i int) byte {
		if image.Pt(i/4%90-5, i/4/90+10).In(image.Rect(0, 11, 80, 79)) {
			return [...]byte{255, 0, 0, 255}[i%4]
		}
		return 0
	})
	expectError(t, r.Run(t.Context(), into(part(19, 50), sample)), pipeline.ErrInvalid, "overlaps a target")
	expectError(t, r.Run(t.Context(), into(part(-5, 1), sample)), pipeline.ErrInvalid, "overlaps a target")
}

func TestTexturesKeepStraightAlphaAndAverageLight(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	clearRed, black := color.NRGBA{R: 255}, color.NRGBA{A: 255}
	bounds := image.Rect(3, 4, 5, 5)
	straight, wide, paletted := image.NewNRGBA(bounds), image.NewNRGBA64(bounds), image.NewPaletted(bounds, color.Palette{clearRed, black})
	copy(straight.Pix, []byte{255, 0, 0, 0, 0, 0, 0, 255})
	wide.Pix[0], wide.Pix[1], wide.Pix[14], wide.Pix[15], paletted.Pix[1] = 255, 255, 255, 255, 1
	for _, picture := range []image.Image{straight, wide, paletted} {
		for f, mean := range map[pipeline.Format]byte{pipeline.RGBA8: 128, pipeline.RGBA8SRGB: 188} {
			m := must(r.NewTexture(t.Context(), picture, f))
			expect(t, m.Bytes(), func(i int) byte { return straight.Pix[i] })
			expect(t, must(m.View(pipeline.View{Level: 1})).Bytes(), func(i int) byte { return [...]byte{mean, 0, 0, 128}[i] })
		}
	}
}

func TestCopyTakesStencilAndSamples(t *testing.T) {
	r := newRig(t, pipeline.Options{})
	desc := pipeline.ImageDesc{Format: pipeline.D24S8, Width: 10, Height: 7, Samples: 4}
	from, to := must(pipeline.NewImage(desc, nil)), must(pipeline.NewImage(desc, nil))
	equal := pipeline.Stencil{Compare: pipeline.Equal, Reference: 9}
	p := r.pipeline(pipeline.State{Vertex: basic("Screen"), Depth: pipeline.Depth{Compare: pipeline.Less}, Front: equal, Back: equal})
	var q pipeline.Query
	r.run(
		pipeline.Pass{Depth: pipeline.DepthTarget{Image: from, Clear: new(float32(1)), ClearStencil: new(uint8(9))}},
		pipeline.Copy{From: from, To: to},
		pipeline.Pass{Depth: pipeline.DepthTarget{Image: to}, Draws: []pipeline.Draw{{Pipeline: p, Count: 3, Query: &q}}},
	)
	if q.Samples != 10*7*4 {
		t.Errorf("%d samples passed the tests in the copy, want %d", q.Samples, 10*7*4)
	}
}
