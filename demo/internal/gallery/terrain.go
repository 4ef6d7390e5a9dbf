package gallery

import (
	"context"
	"errors"
	"image"
	"image/color"

	"github.com/kiln/kiln/demo/internal/gallery/shaders"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/sl"
)

const (
	mapSize  = 1024
	mapTexel = float32(shaders.Patches) / mapSize
)

type terrain struct {
	stage
	sky, solid, wire pipeline.Draw
}

func openTerrain(ctx context.Context, device *pipeline.Device) (Exhibit, error) {
	t := &terrain{stage: stage{device: device, target: sl.V3(1.5, 2, 0), distance: 23, yaw: 28, pitch: 9}}
	heights := make([]float32, mapSize*mapSize)
	for i := range heights {
		heights[i] = island(sl.V2(float32(i%mapSize), float32(i/mapSize)).AddScalar(-mapSize / 2).Scale(mapTexel))
	}
	heightMap, err1 := pipeline.NewImage(pipeline.ImageDesc{Format: pipeline.R32F, Width: mapSize, Height: mapSize}, heights)
	reliefMap, err2 := device.NewTexture(ctx, relief(heights), pipeline.RGBA8)

	state := pipeline.State{
		Vertex: t.shader("Corner"), TessControl: t.shader("Levels"), TessEval: t.shader("Lift"), Fragment: t.shader("Land"),
		PatchPoints: 4, Cull: pipeline.CullBack, Depth: nearer,
	}
	t.sky = t.backdrop(ctx, "Ocean")
	t.solid = pipeline.Draw{
		Pipeline: t.pipeline(state), Count: 4 * shaders.Patches * shaders.Patches,
		Bind: []pipeline.Binding{{Name: "Heights", Value: heightMap}, {Name: "Relief", Value: reliefMap}},
	}
	state.Fragment, state.Polygon = t.shader("Wire"), pipeline.PolygonLine
	state.Depth.BiasSlope = -1.5
	t.wire = t.solid
	t.wire.Pipeline = t.pipeline(state)
	return t, errors.Join(err1, err2, t.err)
}

func (t *terrain) Draw(ctx context.Context, frame *image.RGBA, v View) error {
	if v.Wireframe {
		return t.draw(ctx, frame, v, t.sky, t.solid, t.wire)
	}
	return t.draw(ctx, frame, v, t.sky, t.solid)
}

// island returns the height at a place: ridges that are roughest where they are highest, sinking towards the rim.
func island(at sl.Vec2) float32 {
	p, sum, weight, rough := at.Scale(0.13).Add(sl.V2(7.3, 2.9)), float32(0), float32(1), float32(1)
	for range 7 {
		ridge := 1 - sl.Abs(2*noise(p)-1)
		ridge *= ridge * rough
		sum += float32(weight * ridge)
		p, weight, rough = nextOctave(p), weight*0.48, sl.Saturate(0.25+float32(1.3*ridge))
	}
	return float32(3.1*sum*(1-sl.SmoothStep(0, 22, at.Length()))) - 0.75
}

// relief returns what shaders.Relief holds.
func relief(heights []float32) image.Image {
	at := func(x, y int) float32 { return heights[max(0, min(y, mapSize-1))*mapSize+max(0, min(x, mapSize-1))] }
	// The sun stands twice as far to the left as to the front, so the shadow at a texel follows from one before it.
	drop := mapTexel * sl.V2(2, 1).Length() * shaders.Sun.Y / shaders.Sun.XZ().Length()
	shadow := make([]float32, len(heights)) // its upper edge
	img := image.NewNRGBA(image.Rect(0, 0, mapSize, mapSize))
	for y := mapSize - 1; y >= 0; y-- {
		for x := range mapSize {
			ground, edge := max(at(x, y), 0), float32(0)
			if x >= 2 && y+1 < mapSize {
				edge = shadow[(y+1)*mapSize+x-2] - drop
			}
			shadow[y*mapSize+x] = max(ground, edge)
			normal := sl.V3(at(x-1, y)-at(x+1, y), 2*mapTexel, at(x, y-1)-at(x, y+1)).Normalize()
			img.SetNRGBA(x, y, color.NRGBA{
				R: centred(normal.X / 2), G: centred(normal.Z / 2), B: level(1 - sl.SmoothStep(-0.02, 0.2, edge-ground)),
				A: level(clouds(sl.V2(float32(x), float32(y)).Scale(0.06), 3)),
			})
		}
	}
	return img
}
