package scene

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

const (
	bareView = `"bufferViews":[{"buffer":0,"byteLength":36}],`
	oneNode  = `,"nodes":[{"mesh":0}]`
)

func external(uri string) string {
	return `{"asset":{"version":"2.0"},"buffers":[{"byteLength":36` + uri + `}],` + bareView + triangleMesh + `}`
}

var (
	gltfFile = gltfOf(triangleMesh+oneNode, little(corners))
	glbFile  = glbOf(external(""), little(corners))

	// The triangle's last two corners follow a joint that rises by 2 in 2 seconds, while a morph target pushes all along Z.
	animatedFile = gltfOf(`"accessors":[`+cornersAccessor+`,
		{"bufferView":1,"componentType":5121,"type":"VEC4","count":3},
		{"bufferView":2,"componentType":5121,"normalized":true,"type":"VEC4","count":3},
		{"bufferView":3,"componentType":5126,"type":"VEC3","count":3},
		{"bufferView":4,"componentType":5126,"type":"SCALAR","count":2},
		{"bufferView":5,"componentType":5126,"type":"VEC3","count":2}],
	"meshes":[{"weights":[0.5],"primitives":[{"attributes":{"POSITION":0,"JOINTS_0":1,"WEIGHTS_0":2},"targets":[{"POSITION":3}]}]}],
	"nodes":[{"mesh":0,"skin":0,"translation":[9,9,9]},{"children":[2]},{}],"skins":[{"joints":[1,2]}],
	"animations":[{"name":"rise","samplers":[{"input":4,"output":5},{"input":4,"output":4}],"channels":[
		{"sampler":0,"target":{"node":2,"path":"translation"}},{"sampler":1,"target":{"node":0,"path":"weights"}}]}]`,
		little(corners), little([]uint8{0: 0, 4: 1, 8: 1, 11: 0}), little([]uint8{0: 255, 4: 255, 8: 255, 11: 0}),
		little([]sl.Vec3{{Z: 1}, {Z: 1}, {Z: 1}}), little([]float32{0, 2}), little([]sl.Vec3{{}, {Y: 2}}))

	// gltfFiles holds one triangle, stored in each way.
	gltfFiles = map[string]string{
		"embedded": gltfFile,
		"marked":   "\xef\xbb\xbf\r\n" + gltfFile,
		"binary":   glbFile,
		"interleaved": strings.Replace(gltfOf(`"accessors":[{"bufferView":0,"byteOffset":4,"componentType":5126,"type":"VEC3","count":3.0}],
			"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}]`, little([]float32{7, 0, 0, 0, 7, 1, 0, 0, 7, 0, 1, 0})),
			`"byteOffset":0`, `"byteStride":16`, 1),
		"sparse": gltfOf(`"accessors":[{"componentType":5126,"type":"VEC3","count":3,
			"sparse":{"count":2,"indices":{"bufferView":0,"componentType":5123},"values":{"bufferView":1}}}],
			"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}]`, little([]uint16{1, 2}), little(corners[1:])),
		"quantized": gltfOf(`"extensionsRequired":["KHR_mesh_quantization"],"accessors":[{"bufferView":0,"componentType":5122,"type":"VEC3","count":3}],
			"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"nodes":[{"mesh":0,"scale":[0.001,0.001,0.001],"translation":[1,1,0]}]`,
			little([]int16{-1000, -1000, 0, 0, -1000, 0, -1000, 0, 0})),
		// Each byte of an element is a column of differences: two of them are 0, +1, -1 and 0, 0, +1.
		"meshopt": strings.Replace(gltfOf(`"extensionsRequired":["EXT_meshopt_compression"],
			"accessors":[{"bufferView":0,"componentType":5121,"type":"VEC3","count":3}],"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}]`,
			"\xa0\x01\x24\x00\x00\x00\x01\x08\x00\x00\x00\x00\x00"+strings.Repeat("\x00", 32)), `"byteOffset":0`,
			`"byteStride":4,"extensions":{"EXT_meshopt_compression":{"buffer":0,"byteLength":45,"byteStride":4,"count":3,"mode":"ATTRIBUTES"}}`, 1),
		"second scene": gltfOf(triangleMesh+`,"nodes":[{"mesh":0,"translation":[5,0,0]},{"children":[2],"matrix":[0,1,0,0,1,0,0,0,0,0,1,0,0,0,0,1]},{"mesh":0}],
			"scene":1,"scenes":[{"nodes":[0]},{"nodes":[1]}]`, little(corners)),
	}
)

func TestGLTFStorage(t *testing.T) {
	for name, file := range gltfFiles {
		t.Run(name, func(t *testing.T) {
			wantShape(t, load(t, "a.gltf", file), [3]int{1, 0, 0}, geom.Vec{}, geom.Vec{1, 1, 0})
		})
	}
}

func TestGLTFURIs(t *testing.T) {
	for uri, name := range map[string]string{
		"a%20b.bin": "a b.bin", "a b.bin": "a b.bin", "100%.bin": "100%.bin", "x%20y.bin": "x%20y.bin", `./data\\a+b.bin`: "data/a+b.bin", "%C3%A9.bin": "é.bin",
	} {
		wantShape(t, load(t, "dir/a.gltf", external(`,"uri":"`+uri+`"`), "dir/"+name, little(corners)), [3]int{1, 0, 0}, geom.Vec{}, geom.Vec{1, 1, 0})
	}
}

func TestGLTFPrimitiveModes(t *testing.T) {
	for mode, want := range [][]uint32{
		{5, 4, 3, 2, 1, 0}, {5, 4, 3, 2, 1, 0}, {5, 4, 4, 3, 3, 2, 2, 1, 1, 0, 0, 5}, {5, 4, 4, 3, 3, 2, 2, 1, 1, 0},
		{5, 4, 3, 2, 1, 0}, {5, 4, 3, 4, 2, 3, 3, 2, 1, 2, 0, 1}, {4, 3, 5, 3, 2, 5, 2, 1, 5, 1, 0, 5},
	} {
		m := firstMesh(load(t, "a.gltf", gltfOf(fmt.Sprintf(`"accessors":[{"bufferView":0,"componentType":5126,"type":"VEC3","count":6},
			{"bufferView":1,"componentType":5121,"type":"SCALAR","count":6}],
			"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1,"mode":%d}]}]`, mode), little(corners, corners), "\x05\x04\x03\x02\x01\x00")))
		if topology := []Topology{Points, Lines, Lines, Lines, Triangles, Triangles, Triangles}[mode]; m.Topology != topology || !slices.Equal(m.Indices, want) {
			t.Errorf("mode %d: got topology %d and %v, want %d and %v", mode, m.Topology, m.Indices, topology, want)
		}
	}
}

func TestGLTFSkinsMorphsAndAnimation(t *testing.T) {
	s := load(t, "a.gltf", animatedFile)
	wantShape(t, s, [3]int{1, 0, 0}, geom.Vec{0, 0, 0.5}, geom.Vec{1, 1, 0.5})
	tree, err := newTree(s)
	if err != nil {
		t.Fatal(err)
	}
	for time, want := range map[float64]geom.Vec{-1: {1, 1, 0}, 0.5: {1, 1.5, 0.5}, 9: {1, 3, 2}} {
		if p, err := tree.at(s.Animations, time); err != nil || p.box.Max != want {
			t.Errorf("at %v s: got %+v and %v, want a box up to %v", time, p, err, want)
		}
	}
	if a := s.Animations[0]; a.Name != "rise" || a.Duration() != 2 {
		t.Errorf("got %q of %v s", a.Name, a.Duration())
	}
}

func TestInterpolation(t *testing.T) {
	quarter := Turn([3]float64{0, 0, 1}, 90)
	for _, c := range []struct {
		Channel
		want []float64
	}{
		{Channel{Property: Weights, Interpolation: Step, Values: []float32{3, 7}}, []float64{3}},
		{Channel{Property: Weights, Values: []float32{3, 7}}, []float64{4}},
		{Channel{Property: Weights, Interpolation: Spline, Values: []float32{9, 0, 0, 48, 64, 9}}, []float64{1}}, // the cube of the time
		// The second key is negated, and the turn still takes the short way.
		{Channel{Property: Rotation, Values: []float32{0, 0, 0, 1, 0, 0, float32(-quarter[2]), float32(-quarter[3])}},
			[]float64{0, 0, math.Sin(math.Pi / 16), math.Cos(math.Pi / 16)}},
	} {
		c.Times = []float32{0, 4}
		if got := c.at(1); !slices.EqualFunc(got, c.want, func(a, b float64) bool { return near(a, b, 1e-7) }) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// A lossless WebP image of one green pixel, each of whose five codes has a single symbol.
const greenWebP = "RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x00\xe8\x7f\x01\x0a\xd0\xff\x02\x00\x00"

var furnishedFile = gltfOf(`"extensionsRequired":["EXT_texture_webp","KHR_texture_transform","KHR_lights_punctual","KHR_materials_unlit"],
	"accessors":[`+cornersAccessor+`],"meshes":[{"primitives":[{"attributes":{"POSITION":0},"material":0}]}],
	"images":[{"bufferView":1},{"bufferView":2}],"samplers":[{"wrapS":33071,"wrapT":33648,"magFilter":9728}],
	"textures":[{"sampler":0,"source":0,"extensions":{"EXT_texture_webp":{"source":1}}}],
	"materials":[{"alphaMode":"MASK","doubleSided":true,"emissiveFactor":[1,0.5,0],
		"extensions":{"KHR_materials_unlit":{},"KHR_materials_emissive_strength":{"emissiveStrength":4}},
		"pbrMetallicRoughness":{"baseColorTexture":{"index":0,"extensions":{"KHR_texture_transform":{"offset":[5,6],"scale":[2,3],"texCoord":1}}}}}],
	"cameras":[{"perspective":{"yfov":1.5707963267948966,"znear":0.1}},{"orthographic":{"ymag":2,"zfar":9}}],
	"extensions":{"KHR_lights_punctual":{"lights":[{"type":"spot","intensity":3}]}},
	"nodes":[{"mesh":0},{"camera":0,"extensions":{"KHR_lights_punctual":{"light":0}}},{"camera":1}]`, little(corners), redPNG, greenWebP)

func TestGLTFMaterialsCamerasAndLights(t *testing.T) {
	s := load(t, "a.gltf", furnishedFile)
	m := firstMesh(s).Material
	if m.Alpha != Mask || m.AlphaCutoff != 0.5 || !m.Unlit || !m.DoubleSided || m.Metallic != 1 || m.Emissive != (Linear{4, 2, 0, 1}) {
		t.Errorf("got the material %+v", m)
	}
	if x := m.ColorMap; x.Image.At(0, 0) != green || x.WrapU != Clamp || x.WrapV != Mirror || !x.Nearest || !x.SecondUVs || *x.Transform != [2][3]float32{{2, 0, 5}, {0, 3, 6}} {
		t.Errorf("got the texture %+v", x)
	}
	if c := s.Cameras(); len(c) != 2 || *c[0].Lens != (Lens{FOV: 90, Near: 0.1}) || *c[1].Lens != (Lens{Height: 4, Far: 9}) {
		t.Errorf("got the cameras %+v", c)
	}
	if l := s.Nodes[1].Light; l.Kind != SpotLight || l.Intensity != 3 || l.Outer != 45 {
		t.Errorf("got the light %+v", l)
	}
}

func TestGLTFExtensionsThatKilnLacks(t *testing.T) {
	_, err := tryLoad("a.gltf", gltfOf(`"extensionsRequired":["KHR_draco_mesh_compression"]`))
	wantError(t, err, ErrUnsupported, "KHR_draco_mesh_compression")
	wantWarning(t, "KHR_materials_sheen", "a.gltf", gltfOf(`"extensionsUsed":["KHR_materials_sheen"],`+triangleMesh, little(corners)))
}

func TestDamagedGLTFSaysWhere(t *testing.T) {
	change := func(from, to string) string { return strings.Replace(gltfFile, from, to, 1) }
	for file, want := range map[string]string{
		gltfFile[:len(gltfFile)-5]:                                          "line 3",
		glbFile[:len(glbFile)-1]:                                            fmt.Sprint("offset ", len(glbFile)-1),
		change(`"count":3`, `"count":2000000000`):                           "accessors[0]: 2000000000 elements",
		change(`"count":3`, `"count":-3`):                                   "count",
		change(`"count":3`, `"count":2`):                                    "not a multiple of 3",
		change(`"byteLength":36`, `"byteLength":37`):                        "buffers[0] ends at offset 36",
		change(`"mesh":0`, `"mesh":1`):                                      "nodes[0]: there is no meshes[1]",
		change(`{"mesh":0}]`, `{"children":[0]}],"scenes":[{"nodes":[0]}]`): "twice",
		change(`"VEC3"`, `"VEC2"`):                                          "POSITION: accessors[0]",
		`{"name":"a package"}`:                                              "not glTF",
	} {
		_, err := tryLoad("a.gltf", file)
		wantError(t, err, ErrInvalid, want)
	}
	_, err := tryLoad("a.gltf", change(`"bufferView":0,"componentType":5126,"type":"VEC3","count":3`, `"componentType":5126,"type":"VEC3","count":2000000000`))
	wantError(t, err, ErrUnsupported, "times its size")
}
