package scene

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

// card returns a square from -1 to 1 at a depth, which faces +Z and shows a whole texture.
func card(z float32, m *Material) *Mesh {
	return &Mesh{
		Positions: []sl.Vec3{{X: -1, Y: -1, Z: z}, {X: 1, Y: -1, Z: z}, {X: -1, Y: 1, Z: z}, {X: 1, Y: 1, Z: z}},
		UVs:       []sl.Vec2{{Y: 1}, {X: 1, Y: 1}, {}, {X: 1}},
		Indices:   []uint32{0, 1, 2, 2, 1, 3}, Material: m,
	}
}

// ball returns a unit sphere.
func ball(m *Material) *Mesh {
	const side = 24
	mesh := grid(side, side)
	for i, p := range mesh.Positions {
		round, up := 2*sl.Pi*p.X/side, sl.Pi*(p.Y/side-0.5)
		mesh.Positions[i] = sl.V3(sl.Sin(round)*sl.Cos(up), sl.Sin(up), sl.Cos(round)*sl.Cos(up))
	}
	mesh.Normals, mesh.Material = slices.Clone(mesh.Positions), m
	return mesh
}

func unlit(c color.Color) *Material { return &Material{Color: c, Unlit: true} }

// front shows -2 to 2 in 64 pixels, so that a card covers those from 16 to 47.
var front = Options{Width: 64, Camera: LookAt{Eye: [3]float64{0, 0, 10}, Lens: Lens{Height: 4}}}

func with(o Options, change func(*Options)) Options {
	change(&o)
	return o
}

func render(t testing.TB, s *Scene, o Options) *Picture {
	t.Helper()
	p, err := s.Render(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func wantPixel(t testing.TB, p *Picture, x, y int, want color.Color) {
	t.Helper()
	if got, want := p.RGBAAt(x, y), color.RGBAModel.Convert(want).(color.RGBA); difference([]byte{got.R, got.G, got.B, got.A}, []byte{want.R, want.G, want.B, want.A}) > 1 {
		t.Errorf("pixel %d, %d is %v, want %v", x, y, got, want)
	}
}

// difference returns the largest between two bytes.
func difference(a, b []byte) (most int) {
	for i := range a {
		most = max(most, int(a[i])-int(b[i]), int(b[i])-int(a[i]))
	}
	return most
}

// covered returns the box round the pixels that are not clear.
func covered(p *Picture) (box image.Rectangle) {
	for i := 3; i < len(p.Pix); i += 4 {
		if x, y := i%p.Stride/4, i/p.Stride; p.Pix[i] > 0 {
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return box
}

func cutOut(o *Options) { o.Background, o.NoFloor = color.Transparent, true }

func TestUnlitColorsAreExact(t *testing.T) {
	c := color.NRGBA{200, 100, 7, 255}
	p := render(t, New(card(0, unlit(c))), with(front, cutOut))
	if got := covered(p); got != image.Rect(16, 16, 48, 48) || p.RGBAAt(16, 47) != color.RGBA(c) {
		t.Errorf("the card covers %v in %v", got, p.At(16, 47))
	}
	tinted := card(0, unlit(color.NRGBA{255, 255, 0, 255}))
	tinted.Colors = slices.Repeat([]sl.Vec4{{Y: 1, Z: 1, W: 1}}, 4)
	p = render(t, New(tinted), with(front, func(o *Options) { o.Background = blue }))
	wantPixel(t, p, 32, 32, green)
	wantPixel(t, p, 0, 0, blue)
}

func TestTextures(t *testing.T) {
	wide := &[2][3]float32{{2, 0, 0}, {0, 1, 0}}
	for name, c := range map[string]struct {
		Texture
		want [4]color.NRGBA
	}{
		"plain":  {Texture{}, [4]color.NRGBA{red, red, blue, blue}},
		"repeat": {Texture{Transform: wide}, [4]color.NRGBA{red, blue, red, blue}},
		"clamp":  {Texture{Transform: wide, WrapU: Clamp}, [4]color.NRGBA{red, blue, blue, blue}},
		"mirror": {Texture{Transform: wide, WrapU: Mirror}, [4]color.NRGBA{red, blue, blue, red}},
		"second": {Texture{SecondUVs: true}, [4]color.NRGBA{blue, blue, red, red}},
	} {
		t.Run(name, func(t *testing.T) {
			c.Image, c.Nearest = stripes(red, blue), true
			m := card(0, &Material{Unlit: true, ColorMap: &c.Texture})
			m.UVs2 = []sl.Vec2{{X: 1}, {}, {X: 1}, {}}
			p := render(t, New(m), front)
			for i, want := range c.want {
				wantPixel(t, p, 20+8*i, 32, want)
			}
		})
	}
}

func TestAlphaModes(t *testing.T) {
	holes := &Texture{Image: stripes(color.NRGBA{R: 255, A: 51}, color.NRGBA{R: 255, A: 204}), Nearest: true}
	for mode, want := range map[AlphaMode][2]color.Color{
		Opaque: {red, red}, Mask: {blue, red}, Blend: {color.RGBA{51, 0, 204, 255}, color.RGBA{204, 0, 51, 255}},
	} {
		p := render(t, New(card(1, &Material{Unlit: true, ColorMap: holes, Alpha: mode, AlphaCutoff: 0.5}), card(0, unlit(blue))), front)
		wantPixel(t, p, 24, 32, want[0])
		wantPixel(t, p, 40, 32, want[1])
	}
}

func TestTransparencyIsSorted(t *testing.T) {
	glass := &Material{Color: Linear{1, 1, 1, 0.5}, Unlit: true, Alpha: Blend}
	nearer, farther := card(1, glass), card(0, glass)
	nearer.Colors, farther.Colors = slices.Repeat([]sl.Vec4{{X: 1, W: 1}}, 4), slices.Repeat([]sl.Vec4{{Z: 1, W: 1}}, 4)
	both := &Mesh{
		Positions: slices.Concat(nearer.Positions, farther.Positions), Colors: slices.Concat(nearer.Colors, farther.Colors),
		Indices: append(slices.Clone(nearer.Indices), 4, 5, 6, 6, 5, 7), Material: glass,
	}
	for _, s := range []*Scene{New(nearer, farther), New(farther, nearer), New(both)} {
		wantPixel(t, render(t, s, with(front, cutOut)), 24, 32, color.RGBA{128, 0, 64, 191})
	}
}

func TestMirroredNodesKeepTheirFronts(t *testing.T) {
	for _, c := range []struct {
		scale [3]float64
		both  bool
		want  color.Color
	}{{[3]float64{-1, 1, 1}, false, red}, {[3]float64{1, 1, -1}, false, color.White}, {[3]float64{-1, 1, -1}, false, color.White}, {[3]float64{1, 1, -1}, true, red}} {
		s := New(card(0, &Material{Color: red, Unlit: true, DoubleSided: c.both}))
		s.Nodes[0].Scale = &c.scale
		wantPixel(t, render(t, s, front), 32, 32, c.want)
	}
}

// sun returns a scene with one more node, whose light of π lux comes from the front, turned about an axis.
func sun(s *Scene, axis [3]float64, degrees float64) *Scene {
	s.Nodes = append(s.Nodes, &Node{Rotation: Turn(axis, degrees), Light: &Light{Intensity: math.Pi}})
	return s
}

var ownLights = with(front, func(o *Options) { o.Lighting = SceneLights })

func matt() *Material { return &Material{Color: Linear{0.5, 0.5, 0.5, 1}, Roughness: 1} }

func TestPunctualLights(t *testing.T) {
	// By appendix B of glTF, the middle of the card gives 0.96·0.5 + 0.04/4, of which tone mapping takes 0.04.
	want := Linear{0.45, 0.45, 0.45, 1}
	for _, light := range []Light{{Intensity: math.Pi}, {Kind: PointLight, Intensity: 4 * math.Pi}, {Kind: SpotLight, Intensity: 4 * math.Pi, Inner: 5, Outer: 15}} {
		s := New(card(0, matt()))
		s.Nodes = append(s.Nodes, &Node{Translation: [3]float64{0, 0, 2}, Light: &light})
		p := render(t, s, ownLights)
		wantPixel(t, p, 32, 32, want)
		if corner := p.RGBAAt(17, 17).R; light.Kind == SpotLight && corner != 0 || light.Kind == PointLight && (corner == 0 || corner > 150) {
			t.Errorf("light %d leaves %d in the corner", light.Kind, corner)
		}
	}
	glowing := card(0, &Material{Emissive: Linear{G: 0.25}, EmissiveMap: &Texture{Image: stripes(red, green), Nearest: true}})
	p := render(t, New(glowing), with(ownLights, func(o *Options) { o.Exposure = 1 }))
	wantPixel(t, p, 24, 32, color.Black)
	wantPixel(t, p, 40, 32, Linear{0, 0.5, 0, 1})
}

func TestNormalMapsWorkWithoutTangents(t *testing.T) {
	for _, c := range []struct {
		texel color.NRGBA
		axis  [3]float64 // turns the light to where the texel points
	}{{color.NRGBA{218, 128, 218, 255}, [3]float64{0, 1, 0}}, {color.NRGBA{128, 218, 218, 255}, [3]float64{-1, 0, 0}}} {
		m := card(0, matt())
		m.Normals, m.Material.NormalMap = slices.Repeat([]sl.Vec3{{Z: 1}}, 4), &Texture{Image: stripes(c.texel)}
		towards, away := render(t, sun(New(m), c.axis, 45), ownLights), render(t, sun(New(m), c.axis, -45), ownLights)
		if towards.RGBAAt(32, 32).R < 170 || away.RGBAAt(32, 32).R > 10 {
			t.Errorf("%v: got %v facing the light and %v across it", c.texel, towards.At(32, 32), away.At(32, 32))
		}
		m.Tangents = slices.Repeat([]sl.Vec4{{X: 1, W: 1}}, 4)
		wantPixel(t, render(t, sun(New(m), c.axis, 45), ownLights), 32, 32, towards.At(32, 32))
	}
}

func TestMetalRoughnessAndOcclusionMaps(t *testing.T) {
	o := with(front, func(o *Options) { o.NoShadows = true })
	shown := func(m Material) color.RGBA { m.Color = red; return render(t, New(card(0, &m)), o).RGBAAt(32, 32) }
	texel := &Texture{Image: stripes(color.NRGBA{0, 102, 204, 255})}
	open := shown(Material{Roughness: 0.4, Metallic: 0.8})
	if got := shown(Material{Roughness: 1, Metallic: 1, MetallicRoughnessMap: texel}); got != open {
		t.Errorf("the map gives %v, and the same factors %v", got, open)
	}
	if got := shown(Material{Roughness: 0.4, Metallic: 0.8, OcclusionMap: texel}); got.R >= open.R-20 {
		t.Errorf("an occluded card is %v, and an open one %v", got, open)
	}
}

func TestShadowsFallAwayFromTheLight(t *testing.T) {
	s := sun(New(card(0, matt()), card(1, matt())), [3]float64{0, 1, 0}, 45)
	s.Nodes[0].Scale, s.Nodes[1].Scale = &[3]float64{2, 2, 1}, &[3]float64{0.25, 0.25, 1}
	p, bare := render(t, s, ownLights), render(t, s, with(ownLights, func(o *Options) { o.NoShadows = true }))
	wantPixel(t, p, 16, 32, color.Black)
	for _, at := range []image.Point{{48, 32}, {32, 32}, {16, 16}, {16, 48}} {
		wantPixel(t, p, at.X, at.Y, bare.At(16, 32))
	}
}

func TestTheFloorHasAShadowUnderTheModel(t *testing.T) {
	for _, camera := range []Orbit{{Pitch: 10}, {Pitch: 10, Yaw: 200, Orthographic: true}} {
		camera.Zoom = 0.6
		s := New(ball(nil))
		p := render(t, s, Options{Width: 96, Camera: camera, Background: color.Transparent})
		model := covered(render(t, s, with(Options{Width: 96, Camera: camera}, cutOut)))
		if below, above := p.RGBAAt(48, model.Max.Y), p.RGBAAt(48, model.Min.Y-2); below.A < 30 || below.R != 0 || above.A != 0 {
			t.Errorf("%+v: got %v below the model and %v above it", camera, below, above)
		}
		if box := covered(p); !box.In(p.Rect.Inset(1)) {
			t.Errorf("%+v: the shadow reaches the edge of the picture: %v", camera, box)
		}
	}
}

func TestATransparentBackgroundLeavesNoFringe(t *testing.T) {
	p, partial := render(t, New(ball(unlit(color.White))), with(Options{Width: 48}, cutOut)), 0
	for pixel := range slices.Chunk(p.Pix, 4) {
		if pixel[0] != pixel[3] {
			t.Fatalf("a white ball has the pixel %v", pixel)
		} else if pixel[3] > 0 && pixel[3] < 255 {
			partial++
		}
	}
	if partial < 50 {
		t.Errorf("only %d pixels are anti-aliased", partial)
	}
	// Laid on white, a transparent picture is the one that is rendered on white.
	s := New(ball(nil))
	p = render(t, s, Options{Width: 48, Background: color.Transparent})
	for i := range p.Pix {
		p.Pix[i] += 255 - p.Pix[i|3]
	}
	if d := difference(p.Pix, render(t, s, Options{Width: 48}).Pix); d > 1 {
		t.Errorf("they differ by %d", d)
	}
}

func TestFramingIgnoresSizeAndPlace(t *testing.T) {
	want := render(t, New(ball(nil)), Options{Width: 48})
	for _, c := range []struct{ scale, offset float32 }{{0x1p-90, 0}, {0x1p90, 0}, {1, 1e7}} {
		m := ball(nil)
		for i, p := range m.Positions {
			m.Positions[i] = p.Scale(c.scale)
		}
		s := New(m)
		s.Nodes[0].Translation = [3]float64{float64(c.offset)}
		if d := difference(render(t, s, Options{Width: 48}).Pix, want.Pix); d > 2 {
			t.Errorf("%+v changes a pixel by %d", c, d)
		}
	}
	for _, o := range []Options{{Width: 100, Height: 200}, {Width: 200, Height: 100, Camera: Orbit{Orthographic: true}}, {Width: 100, Camera: Orbit{Yaw: 77, Pitch: -90, FOV: 100}}} {
		p := render(t, New(ball(nil)), with(o, cutOut))
		box := covered(p)
		if off := box.Min.Add(box.Max).Sub(p.Rect.Max); !near(float64(max(box.Dx(), box.Dy())), 84, 2) || off.X*off.X+off.Y*off.Y > 2 {
			t.Errorf("%+v: the ball covers %v", o, box)
		}
	}
}

func TestZUpScenesStandUpright(t *testing.T) {
	lying := New(card(0, nil), ball(nil))
	lying.Nodes[1].Translation = [3]float64{1, 2, 0}
	standing := &Scene{ZUp: true, Nodes: []*Node{{Rotation: Turn([3]float64{1, 0, 0}, 90), Children: lying.Nodes}}}
	if d := difference(render(t, standing, Options{Width: 48}).Pix, render(t, lying, Options{Width: 48}).Pix); d > 2 {
		t.Errorf("a pixel differs by %d", d)
	}
}

func TestLinesPointsAndWireframe(t *testing.T) {
	o := with(with(front, cutOut), func(o *Options) { o.PointSize = 6 })
	m := &Mesh{Topology: Points, Positions: []sl.Vec3{{X: -1}, {X: 1}}}
	if p := render(t, New(m), o); covered(p) != image.Rect(13, 29, 51, 35) || p.RGBAAt(32, 32).A != 0 {
		t.Errorf("two points cover %v", covered(p))
	}
	m.Topology = Lines
	if p := render(t, New(m), o); covered(p) != image.Rect(16, 31, 48, 33) {
		t.Errorf("a segment covers %v", covered(p))
	}
	o.Wireframe = true
	p := render(t, New(card(0, unlit(red)), card(-1, nil)), o)
	if wantPixel(t, p, 24, 40, red); p.RGBAAt(32, 32).R > 128 {
		t.Errorf("the diagonal is %v", p.At(32, 32))
	}
}

func TestDataAgreesWithItsCamera(t *testing.T) {
	s := New(ball(nil), card(0, nil), card(0, &Material{Color: Linear{A: 0.2}, Alpha: Blend}))
	s.Nodes[0].Translation, s.Nodes[1].Translation, s.Nodes[2].Translation = [3]float64{100, 0, 0}, [3]float64{101, 0, 0.5}, [3]float64{100, 0, 2}
	for i := range 4 {
		s.ZUp = i&1 != 0
		d := render(t, s, Options{Width: 60, Height: 40, Data: true, Camera: Orbit{Yaw: 20, Pitch: 50, Orthographic: i&2 != 0}}).Data
		var place geom.Affine
		for c := range place {
			place[c] = geom.Vec(d.View[c][:3])
		}
		place = place.InverseRigid()
		seen := map[*Node]int{}
		for at, id := range d.IDs {
			depth, normal := float64(d.Depth[at]), geom.FromVec3(d.Normals[at].XYZ())
			w := d.Projection[3][3] - d.Projection[2][3]*depth
			x, y := (float64(at%60)+0.5)/30-1, (float64(at/60)+0.5)/20-1
			p, ok := place.Point(geom.Vec{x * w / d.Projection[0][0], y * w / d.Projection[1][1], -depth}).Sub(geom.Vec{100}), false
			switch seen[d.Objects[id]]++; d.Objects[id] {
			case nil:
				ok = depth == 0 && normal == geom.Vec{}
			case s.Nodes[0]:
				ok = near(p.Length(), 0.995, 0.007) && normal.Sub(p.Unit()).Length() < 0.01
			case s.Nodes[1]:
				ok = near(p[2], 0.5, 1e-3) && near(p[0], 1, 1.001) && normal.Sub(geom.Vec{0, 0, 1}).Length() < 1e-5
			}
			if !ok {
				t.Fatalf("case %d, pixel %d: object %d is at %v with the normal %v", i, at, id, p, normal)
			}
		}
		if len(seen) != 3 {
			t.Errorf("case %d: the pixels show %v", i, seen)
		}
	}
}

// moving returns a scene whose ball goes from x = 0 to 1 in a second.
func moving() *Scene {
	s := New(ball(nil), card(-1, nil))
	s.Animations = []*Animation{{Channels: []Channel{{Node: s.Nodes[0], Times: []float32{0, 1}, Values: []float32{0, 0, 0, 1, 0, 0}}}}}
	return s
}

func TestARendererGivesWhatANewOneWould(t *testing.T) {
	s := moving()
	r, err := NewRenderer(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for _, o := range []Options{
		{Width: 40}, {Width: 40, Camera: Orbit{Yaw: 90, Pitch: 30}}, {Width: 300, Height: 20}, {Width: 40, NoAntialias: true}, {Width: 1},
		{Width: 40, Animations: s.Animations, Time: 0.5}, {Width: 40, Animations: s.Animations, Time: 1, Camera: Orbit{Pitch: 9, Steady: true}},
	} {
		want := render(t, s, o)
		group.Go(func() {
			for range 2 {
				whole := image.NewRGBA(want.Rect.Inset(-3))
				if err := r.Draw(t.Context(), whole.SubImage(want.Rect).(*image.RGBA), o); err != nil {
					t.Error(err)
				}
				for i := range len(whole.Pix) / 4 {
					if x, y := i%whole.Rect.Dx()-3, i/whole.Rect.Dx()-3; whole.At(x, y) != want.At(x, y) {
						t.Errorf("%+v: pixel %d, %d is %v, want %v", o, x, y, whole.At(x, y), want.At(x, y))
						return
					}
				}
			}
		})
	}
	group.Wait()
}

func TestAnimationMovesThePicture(t *testing.T) {
	s, moved := moving(), moving()
	moved.Nodes[0].Translation[0] = 0.25
	if !bytes.Equal(render(t, s, Options{Width: 40, Animations: s.Animations, Time: 0.25}).Pix, render(t, moved, Options{Width: 40}).Pix) {
		t.Error("the animated ball is not where the moved one is")
	}
}

func TestEveryDeviceGivesTheSameBytes(t *testing.T) {
	s := New(ball(nil), card(0, &Material{Metallic: 1, ColorMap: &Texture{Image: stripes(red, blue)}}))
	want := render(t, s, Options{Width: 70})
	for i, backend := range pipeline.Backends() {
		device, err := pipeline.NewDevice(pipeline.Options{Backend: backend, Threads: 1 + 3*i})
		if err != nil {
			t.Fatal(err)
		}
		r, err := NewRenderer(s, device)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := r.Render(t.Context(), Options{Width: 70}); err != nil || !bytes.Equal(got.Pix, want.Pix) {
			t.Errorf("%s gives another picture, or %v", backend, err)
		}
	}
}

func TestScenesWithNothingToFrame(t *testing.T) {
	wantPixel(t, render(t, &Scene{}, Options{Width: 20}), 10, 10, color.White)
	wantPixel(t, render(t, New(&Mesh{Positions: make([]sl.Vec3, 3)}), Options{Width: 20}), 10, 10, color.White)
	wantPixel(t, render(t, New(&Mesh{Topology: Points, Positions: []sl.Vec3{{X: 5}}, Material: unlit(red)}), Options{Width: 21, PointSize: 3}), 10, 10, red)
}

func TestBadScenesAndOptionsAreErrors(t *testing.T) {
	loop := &Node{}
	loop.Children = []*Node{loop}
	for want, s := range map[string]*Scene{
		"scene is nil": nil, "node is nil": {Nodes: []*Node{nil}}, "twice": {Nodes: []*Node{loop}}, "it is nil": New(nil),
		"uses vertex 3": New(&Mesh{Positions: corners, Indices: []uint32{0, 1, 3}}), "1 normals for 3": New(&Mesh{Positions: corners, Normals: corners[:1]}),
		"no image": New(card(0, &Material{ColorMap: &Texture{}})), "not a finite number": New(card(float32(math.NaN()), nil)),
	} {
		_, err := s.Render(t.Context(), front)
		wantError(t, err, ErrInvalid, want)
	}
	s := New(card(0, nil))
	for want, o := range map[string]Options{
		"negative": {Width: -1}, "time": {Time: math.NaN()}, "field of view": {Camera: Orbit{FOV: 180}}, "apart": {Camera: LookAt{}},
		"has a lens": {Camera: s.Nodes[0]}, "animation is nil": {Animations: []*Animation{nil}}, "nil pointer": {Camera: (*Orbit)(nil)},
	} {
		_, err := s.Render(t.Context(), o)
		wantError(t, err, ErrInvalid, want)
	}
	_, err := s.Render(t.Context(), Options{Width: MaxSide})
	wantError(t, err, ErrUnsupported, "over the limit")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Render(ctx, front); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled render gives %v", err)
	}
}
