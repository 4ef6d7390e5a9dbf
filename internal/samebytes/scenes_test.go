package samebytes

import (
	"encoding/binary"
	"image"
	"image/color"

	"github.com/kiln/kiln/scene"
	"github.com/kiln/kiln/stages/sl"
)

// ball returns a cube whose faces are divided and blown up to a sphere. Square roots are the same everywhere.
func ball(m *scene.Material) *scene.Mesh {
	const cells = 8
	mesh := &scene.Mesh{Material: m}
	for face := range 6 {
		for i := range (cells + 1) * (cells + 1) {
			u, v, out := float32(i%(cells+1)-cells/2)/(cells/2), float32(i/(cells+1)-cells/2)/(cells/2), float32(face%2*2-1)
			p := [...]sl.Vec3{{X: u * out, Y: v, Z: out}, {X: out, Y: u * out, Z: v}, {X: v, Y: out, Z: u * out}}[face/2].Normalize()
			if n := uint32(len(mesh.Positions)); u < 1 && v < 1 {
				mesh.Indices = append(mesh.Indices, n, n+1, n+cells+2, n, n+cells+2, n+cells+1)
			}
			mesh.Positions, mesh.Normals, mesh.UVs = append(mesh.Positions, p), append(mesh.Normals, p), append(mesh.UVs, sl.V2(u, v))
		}
	}
	return mesh
}

// stillLife returns balls of different materials.
func stillLife() *scene.Scene {
	speckled := &scene.Texture{Image: &image.NRGBA{Pix: noise(4 * 12 * 12), Stride: 4 * 12, Rect: image.Rect(0, 0, 12, 12)}}
	s := scene.New(
		ball(&scene.Material{Color: color.RGBA{230, 170, 60, 255}, Metallic: 1, Roughness: 0.3}),
		ball(&scene.Material{ColorMap: speckled, NormalMap: speckled, Roughness: 0.6}),
		ball(&scene.Material{Color: color.NRGBA{40, 90, 220, 130}, Alpha: scene.Blend, Roughness: 0.1}),
		ball(&scene.Material{ColorMap: speckled, Alpha: scene.Mask, AlphaCutoff: 0.5, DoubleSided: true, Emissive: color.Gray{60}}),
	)
	for i, at := range [][3]float64{{-2.1, 0, 0.3}, {0.1, 0, -0.7}, {0.3, -0.1, 1.6}, {2.3, 0.2, 0.1}} {
		s.Nodes[i].Translation, s.Nodes[i].Rotation = at, scene.Turn([3]float64{1, 2, 3}, 37*float64(i))
	}
	s.Nodes[2].Scale = &[3]float64{0.7, 0.9, 0.7}
	return s
}

func (g gpu) render(s *scene.Scene, o scene.Options) *scene.Picture {
	r, err := scene.NewRenderer(s, g.device)
	g.check(err)
	o.Width, o.Height = width, height
	picture, err := r.Render(g.Context(), o)
	g.check(err)
	return picture
}

func studio(g gpu) []byte { return g.render(stillLife(), scene.Options{}).Pix }

func lightsAndAnimation(g gpu) []byte {
	s := stillLife()
	s.Nodes = append(s.Nodes,
		&scene.Node{Translation: [3]float64{-1, 3, 3}, Light: &scene.Light{Kind: scene.PointLight, Intensity: 40, Range: 20}},
		&scene.Node{
			Translation: [3]float64{2, 5, 0}, Rotation: scene.Turn([3]float64{1, 0, 0}, -90),
			Light: &scene.Light{Kind: scene.SpotLight, Color: color.RGBA{255, 80, 40, 255}, Intensity: 90, Inner: 10, Outer: 33},
		})
	turn := &scene.Animation{Channels: []scene.Channel{
		{Node: s.Nodes[1], Property: scene.Rotation, Times: []float32{0, 1}, Values: []float32{0, 0, 0, 1, 0, 0.8, 0, 0.6}},
		{
			Node: s.Nodes[0], Property: scene.Translation, Interpolation: scene.Spline, Times: []float32{0, 1},
			Values: []float32{0, 0, 0, -2, 0, 0, 0, 3, 0, 1, 0, 0, -2, 1, 1, 0, 0, 0},
		},
	}}
	return g.render(s, scene.Options{
		Camera:     scene.LookAt{Eye: [3]float64{1.3, 3.1, 7.7}, Lens: scene.Lens{FOV: 41}},
		Animations: []*scene.Animation{turn}, Time: 0.37, Exposure: 0.3, Background: color.Transparent,
	}).Pix
}

func wireframeAndData(g gpu) []byte {
	picture := g.render(stillLife(), scene.Options{Camera: scene.Orbit{Yaw: 200, Pitch: 33, Zoom: 1.3, Orthographic: true}, Wireframe: true, Data: true})
	all, d := picture.Pix, picture.Data
	for _, part := range []any{d.Depth, d.Normals, d.IDs, d.View, d.Projection} {
		var err error
		all, err = binary.Append(all, binary.LittleEndian, part)
		g.check(err)
	}
	return all
}
