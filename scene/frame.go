package scene

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/shaders"
	"github.com/kiln/kiln/stages/sl"
)

// A frame is these steps, of which each but the picture may be left out:
//
//	depth from below      -> Footprint -> Smooth    the floor's shadow, kept while the pose is
//	depth, at half size   -> Crevices  -> Smooth    ambient occlusion
//	depth from the key light                        its shadows
//	the picture: opaque meshes, then blended ones from back to front
//	Floor                                           puts the floor behind the picture
//	the data
//
// Shaders work on the stage, where the subject is a unit sphere at the origin with Y up, so that
// single precision is enough whatever the size and place of the model.
type frame struct {
	recorder
	subject
	*Options
	extent  image.Point
	aspect  float64
	stage   geom.Affine // from the world
	camera  view        // on the stage
	world   view        // the same in the world
	setting shaders.Setting
	lamps   []shaders.Lamp
	items   []item

	background sl.Vec4 // as the picture stores it

	// What shadowSteps leaves for the picture.
	lighting            uint32 // features
	ambient, floorShade *pipeline.Image
	keyDepth            []float32
}

// stageRadius holds the model, with room for lines and points at its rim.
const stageRadius = 1.25

func newFrame(ctx context.Context, g *gpu, s subject, o *Options) (*frame, error) {
	f := &frame{recorder: recorder{gpu: g, ctx: ctx}, subject: s, Options: o}
	f.extent.X, f.extent.Y = o.size()
	f.aspect = float64(f.extent.X) / float64(f.extent.Y)
	if o.Camera == (*Orbit)(nil) || o.Camera == (*LookAt)(nil) {
		return nil, kilnerr.Invalid("the camera is a nil pointer")
	}
	var err error
	if f.world, err = o.Camera.view(&s, f.aspect); err != nil {
		return nil, err
	}
	f.world.clip(s.box.Center(), geom.Mul(stageRadius, s.radius))

	turn, shrink := s.upright().InverseRigid(), 1/s.radius
	f.stage = turn.Mul(geom.Scaling(geom.Vec{shrink, shrink, shrink}))
	f.camera = f.world
	f.camera.place = turn.Mul(f.world.place)
	f.camera.place[3] = f.onStage(f.world.place[3])
	f.camera.near, f.camera.far = geom.Mul(f.world.near, shrink), geom.Mul(f.world.far, shrink)
	eye := f.camera.place[3].Vec3().Vec4(1)
	if f.camera.orthographic {
		f.camera.half, eye = geom.Mul(f.world.half, shrink), f.camera.place[2].Vec3().Vec4(0)
	}

	red, green, blue, alpha := color.RGBAModel.Convert(cmp.Or[color.Color](o.Background, color.White)).RGBA()
	f.background = sl.V4(float32(red), float32(green), float32(blue), float32(alpha)).DivScalar(0xffff)
	f.setting = shaders.Setting{
		Eye: eye, Backward: f.camera.place[2].Vec3(), EyeDepth: float32(f.camera.place[3].Dot(f.camera.place[2])),
		ToWorld: s.upright().Mat4(), Radius: float32(s.radius),
		PixelSize: sl.V2(1/float32(f.extent.X), 1/float32(f.extent.Y)),
		Exposure:  float32(geom.Exp2(o.Exposure)),
	}
	f.items = make([]item, len(s.instances))
	for i := range s.instances {
		f.items[i] = f.newItem(&s.instances[i])
	}
	return f, f.light()
}

// onStage converts a point of the world.
func (f *frame) onStage(p geom.Vec) geom.Vec { return f.stage.Direction(p.Sub(f.box.Center())) }

// transform returns the matrix from the view's space to clip space, with depth reversed.
func (v *view) transform(aspect float64) (m sl.Mat4) {
	projection, inverse := v.projection(aspect, v.far, v.near), v.place.InverseRigid()
	for i, column := range inverse {
		var product [4]float64
		for row := range product {
			product[row] = geom.Vec{projection[0][row], projection[1][row], projection[2][row]}.Dot(column)
			if i == 3 {
				product[row] += projection[3][row]
			}
		}
		m[i] = vec4(product[:])
	}
	return m
}

func (f *frame) hasShadows() bool {
	return !f.NoShadows && slices.ContainsFunc(f.items, func(it item) bool { return it.mesh.Topology == Triangles })
}

func (f *frame) longSide() int { return max(f.extent.X, f.extent.Y) }

// shadowSteps returns the work that comes before the picture. The floor's shadow is the last
// frame's, unless newFloor is set.
func (f *frame) shadowSteps(floor floorKey, newFloor bool) (steps []pipeline.Step) {
	f.lighting, f.ambient = when(len(f.lamps) > 0, shaders.HasLamps), f.blank()
	if f.hasShadows() && f.setting.Studio > 0 && min(f.extent.X, f.extent.Y) >= 16 {
		f.ambient, steps = f.ambientOcclusion()
		f.lighting |= shaders.Occluded
	}
	if f.hasShadows() && f.setting.KeyColor != (sl.Vec3{}) {
		steps, f.lighting = append(steps, f.keyShadow()), f.lighting|shaders.Shadowed
	}
	if floor.side > 0 {
		steps = append(steps, f.floorShadow(floor.side, newFloor)...)
	}
	return steps
}

// record returns the rest of the frame's work, compiled.
func (f *frame) record(p *Picture) (*pipeline.Commands, error) {
	bind := slices.Concat(f.studio(), f.common(f.camera.transform(f.aspect)), []pipeline.Binding{
		{Name: "Frame", Value: &f.setting}, {Name: "Lamps", Value: f.lamps},
		{Name: "Ambient", Value: clamped(f.ambient)}, {Name: "KeyDepth", Value: f.keyDepth},
	})
	var steps []pipeline.Step
	if f.floorShade == nil {
		steps = append(steps, f.picturePass(p.RGBA, f.background, bind))
	} else {
		steps = append(steps, f.picturePass(p.RGBA, sl.Vec4{}, bind), f.layFloor(p.RGBA))
	}
	if p.Data != nil {
		steps = append(steps, f.dataPass(p.Data, bind))
	}
	return f.compile(steps)
}

func (f *frame) compile(steps []pipeline.Step) (*pipeline.Commands, error) {
	if f.err != nil {
		return nil, f.err
	}
	commands, err := f.device.Record(steps...)
	if err != nil {
		return nil, err
	}
	return commands, commands.Warm(f.ctx)
}

func (f *frame) picturePass(dst *image.RGBA, b sl.Vec4, bind []pipeline.Binding) pipeline.Pass {
	target := pipeline.Target{Image: f.keep(pipeline.ImageOf(dst, pipeline.RGBA8)), Clear: &pipeline.Color{float64(b.X), float64(b.Y), float64(b.Z), float64(b.W)}}
	samples := 1
	if !f.NoAntialias {
		samples = 4
		target.Image, target.Resolve, target.Discard = f.image("color", describe(pipeline.RGBA8, f.extent, samples), nil), target.Image, true
	}
	depth := f.depthTarget("depth", f.extent, samples)
	depth.Discard = true
	return pipeline.Pass{Color: []pipeline.Target{target}, Depth: depth, Bind: bind, Draws: f.pictureDraws(f.lighting)}
}

// depthTarget returns a depth image, whose memory is the buffer of the same use if there is one.
func (f *frame) depthTarget(use string, size image.Point, samples int) pipeline.DepthTarget {
	var memory any
	if numbers, ok := f.buffers[use]; ok {
		memory = numbers
	}
	return pipeline.DepthTarget{Image: f.image(use, describe(pipeline.D32F, size, samples), memory), Clear: new(float32(0))}
}

// depthPass draws the triangles' depth alone. Blended ones count where they are mostly opaque, if
// blended is set.
func (f *frame) depthPass(use string, size image.Point, transform sl.Mat4, blended bool) pipeline.Pass {
	pass := pipeline.Pass{Depth: f.depthTarget(use, size, 1), Bind: f.common(transform)}
	for i := range f.items {
		if it := &f.items[i]; it.mesh.Topology == Triangles && (blended || it.material.Alpha != Blend) {
			pass.Draws = append(pass.Draws, f.depthDraw(it, blended))
		}
	}
	return pass
}

// occlusion returns the image of how open each texel is, and the steps that fill it by running
// a compute shader on the depths of a pass.
func (f *frame) occlusion(use, shader string, area shaders.Survey, depths func(image.Point) pipeline.Pass) (*pipeline.Image, []pipeline.Step) {
	size := image.Pt(int(area.Size.X), int(area.Size.Y))
	smoothed := f.buffer(use, size.X*size.Y)
	img := f.image(use, describe(pipeline.R32F, size, 1), smoothed)
	if depths == nil {
		return img, nil
	}
	pass := depths(size)
	unfiltered := pipeline.Sampler{Mag: pipeline.Nearest, Min: pipeline.Nearest}
	bind := []pipeline.Binding{
		{Name: "Area", Value: &area}, {Name: "Depths", Value: pipeline.Texture{Image: pass.Depth.Image, Sampler: unfiltered}},
		{Name: "Rough", Value: f.buffer("rough "+use, 2*len(smoothed))}, {Name: "Smoothed", Value: smoothed},
	}
	groups := size.Add(image.Pt(shaders.GroupSide-1, shaders.GroupSide-1)).Div(shaders.GroupSide)
	dispatch := func(entry string) pipeline.Dispatch {
		return pipeline.Dispatch{Pipeline: f.pipeline(variant{compute: entry}), X: groups.X, Y: groups.Y, Bind: bind}
	}
	return img, []pipeline.Step{pass, dispatch(shader), dispatch("Smooth")}
}

func (f *frame) ambientOcclusion() (*pipeline.Image, []pipeline.Step) {
	c, size := &f.camera, f.extent.Add(image.Pt(1, 1)).Div(2)
	area := shaders.Survey{
		Size: sl.IV2(int32(size.X), int32(size.Y)), Depth: sl.V2(float32(c.near-c.far), float32(c.far)),
		Texel: float32(2 * c.half / float64(size.Y)), Reach: 0.3, Steps: 16, Blur: 1,
	}
	if !c.orthographic {
		area.Depth, area.Perspective = sl.V2(float32(1/c.near-1/c.far), float32(1/c.far)), 1
	}
	return f.occlusion("ambient", "Crevices", area, func(size image.Point) pipeline.Pass {
		return f.depthPass("ambient depth", size, c.transform(f.aspect), false)
	})
}

// keyShadow returns the pass that fills the key light's shadow map.
func (f *frame) keyShadow() pipeline.Pass {
	const half, use = 1.05, "key depth"
	// A larger picture gets finer texels and a wider filter, and so a shadow about as soft.
	side := min(max(f.longSide()*3/4, 256), 1024)
	f.setting.KeySide, f.setting.KeyBlur = int32(side), int32(max(2, (side+128)/256))
	toLight := geom.FromVec3(f.setting.KeyDirection)
	key := view{place: geom.Aim(toLight.Scale(half), toLight.Scale(-1), geom.Vec{0, 1, 0}), half: half, orthographic: true, far: 2 * half}
	transform, middle := key.transform(1), float64(side)/2
	f.setting.KeyTransform = geom.Affine{{middle, 0, 0}, {0, middle, 0}, {0, 0, 1}, {middle, middle, 0}}.Mul(geom.FromMat4(transform)).Mat4()
	f.keyDepth = f.buffer(use, side*side)
	return f.depthPass(use, image.Pt(side, side), transform, true)
}

// dataPass gives d its arrays and matrices, and returns the pass that fills the arrays.
func (f *frame) dataPass(d *Data, bind []pipeline.Binding) pipeline.Pass {
	n := f.extent.X * f.extent.Y
	*d = Data{
		Depth: make([]float32, n), Normals: make([]sl.Vec4, n), IDs: make([]uint32, n),
		Objects:    append([]*Node{nil}, f.objects...),
		Projection: f.world.projection(f.aspect, f.world.near, f.world.far),
	}
	for i, column := range f.world.place.InverseRigid() {
		copy(d.View[i][:], column[:])
	}
	d.View[3][3] = 1
	target := func(format pipeline.Format, data any) pipeline.Target {
		return pipeline.Target{Image: f.keep(pipeline.NewImage(describe(format, f.extent, 1), data)), Clear: &pipeline.Color{}}
	}
	pass := pipeline.Pass{
		Color: []pipeline.Target{target(pipeline.R32F, d.Depth), target(pipeline.RGBA32F, d.Normals), target(pipeline.R32Uint, d.IDs)},
		Depth: f.depthTarget("data depth", f.extent, 1), Bind: bind,
	}
	pass.Depth.Discard = true
	for i := range f.items {
		pass.Draws = append(pass.Draws, f.dataDraw(&f.items[i]))
	}
	return pass
}
