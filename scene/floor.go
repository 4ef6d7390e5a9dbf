package scene

import (
	"image"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/shaders"
	"github.com/kiln/kiln/stages/sl"
)

// floorKey is all that the floor's shadow depends on. The zero value is no floor.
type floorKey struct {
	subject
	side int
}

// floor returns a view of the model from a square just under it, which holds its shadow.
func (f *frame) floor() view {
	const margin = 0.75 // how far the shadow may reach beyond the model
	size := f.subject.size(f.box).Scale(1 / f.radius)
	return view{
		place: geom.Affine{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}, {0, -geom.Mul(size[1], 0.5) - 1e-3, 0}},
		half:  geom.Mul(min(geom.Vec{size[0], 0, size[2]}.Length(), 2), 0.5) + margin, orthographic: true, far: size[1] + 0.01,
	}
}

func (f *frame) floorKey() floorKey {
	above := f.camera.place[3][1] > f.floor().place[3][1]
	if f.camera.orthographic {
		above = f.camera.place[2][1] > 1e-6
	}
	if f.NoFloor || !above || !f.hasShadows() {
		return floorKey{}
	}
	return floorKey{f.subject, min(max(f.longSide()/4, 64), 256)}
}

// floorShadow returns the steps that draw the floor's shadow, of which there are none unless redraw is set.
func (f *frame) floorShadow(side int, redraw bool) (steps []pipeline.Step) {
	below := f.floor()
	var depths func(image.Point) pipeline.Pass
	if redraw {
		depths = func(size image.Point) pipeline.Pass {
			return f.depthPass("floor depth", size, below.transform(1), true)
		}
	}
	f.floorShade, steps = f.occlusion("floor", "Footprint", shaders.Survey{
		Size: sl.IV2(int32(side), int32(side)), Depth: sl.V2(float32(-below.far), float32(below.far)),
		Texel: float32(2 * below.half / float64(side)), Reach: 0.5, Rays: int32(3 + side/40), Steps: 8, Blur: 2,
	}, depths)
	return steps
}

// layFloor puts the floor behind a picture.
func (f *frame) layFloor(dst *image.RGBA) pipeline.Dispatch {
	behind := &shaders.Backdrop{
		Size: sl.IV2(int32(f.extent.X), int32(f.extent.Y)), Stride: int32(dst.Stride / 4), Background: f.background, ToFloor: f.toFloor(f.floor()),
	}
	return pipeline.Dispatch{
		Pipeline: f.pipeline(variant{compute: "Floor"}), X: (f.extent.X + shaders.FloorGroup - 1) / shaders.FloorGroup, Y: f.extent.Y,
		Bind: []pipeline.Binding{
			{Name: "Behind", Value: behind}, {Name: "FloorShade", Value: clamped(f.floorShade)},
			{Name: "Pixels", Value: dst.Pix[:dst.Stride*(f.extent.Y-1)+4*f.extent.X]},
		},
	}
}

// toFloor returns the rows of the projective map from the picture to the image of a view.
func (f *frame) toFloor(below view) [3]sl.Vec3 {
	seen := f.camera.place.InverseRigid().Mul(below.place)
	toPicture := geom.Affine{seen[0].Scale(below.half), seen[1].Scale(-below.half), seen[3]}
	for i, c := range toPicture[:3] {
		toPicture[i] = geom.Vec{c[0] / (f.camera.half * f.aspect), -c[1] / f.camera.half, -c[2]}
	}
	if f.camera.orthographic {
		toPicture[0][2], toPicture[1][2], toPicture[2][2] = 0, 0, 1
	}
	rows := toPicture.Normals() // the inverse's, to scale
	return [3]sl.Vec3{rows[0].Vec3(), rows[1].Vec3(), rows[2].Vec3()}
}
