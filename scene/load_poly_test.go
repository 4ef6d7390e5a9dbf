package scene

import (
	"encoding/binary"
	"fmt"
	"image/color"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

const (
	objCorners = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
	objFile    = objCorners + "f 1 2 3\n"
	stlFile    = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid a\n"
	plyHeader  = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n" +
		"element face 1\nproperty list uchar int vertex_indices\nend_header\n"
	plyFile = plyHeader + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
)

var plainFacet = facet{Corners: [3]sl.Vec3(corners)}

func binaryPLY(order binary.ByteOrder, lineEnd string, points []sl.Vec3) string {
	name := map[binary.ByteOrder]string{binary.LittleEndian: "binary_little_endian", binary.BigEndian: "binary_big_endian"}[order]
	return strings.NewReplacer("ascii", name, "\n", lineEnd).Replace(plyHeader) + pack(order, points, uint8(3), []int32{0, 1, 2})
}

// triangleFiles holds one triangle as writers spell it.
var triangleFiles = map[string]string{
	"plain.obj":             objFile,
	"UPPER CASE.OBJ":        strings.ToUpper(objFile),
	"no extension":          objFile,
	"continued.obj":         "v 0 0 \\\r\n 0\nv 1 0 0\nv 0 1 0\nf 1 \\ \n2\\\n3",
	"comments.obj":          "# a path: C:\\\nv 0 0 0 # origin\nv 1 0 0 1\n\n\tv\t0\t1e0\t+0\ns off\nf 1 2 3#end\n\x1a",
	"faces first.obj":       "f 1 2 3\n" + objCorners,
	"unused vertex.obj":     objFile + "v 9 9 9\n",
	"negative.obj":          "v 7 7 7\n" + objCorners + "f -3 -2 -1\nv 9 9 9\n",
	"indices of none.obj":   objCorners + "f 1/1/1 2/2/2 3/3/3\n",
	"plain.stl":             stlFile,
	"UPPER CASE.STL":        strings.ToUpper(stlFile),
	"odd normal.stl":        strings.Replace(stlFile, "0 0 1", "-1.#IND00 -nan(ind) 0", 1),
	"no normal.stl":         strings.Replace(stlFile, " normal 0 0 1", "", 1),
	"binary.stl":            binarySTL("", plainFacet),
	"binary solid.stl":      binarySTL("solid made by a CAD program", plainFacet),
	"really binary STL.obj": binarySTL("", plainFacet),
	"plain.ply":             plyFile,
	"UPPER CASE.PLY":        strings.ToUpper(plyFile),
	"faces first.ply": "ply\nformat ascii 1.0\ncomment by hand\nelement face 1\nproperty list uint8 uint32 vertex_index\n" +
		"element vertex 3\nproperty double z\nproperty int flags\nproperty double x\nproperty double y\nend_header\n3 0 1 2\n0 5 0 0\n0 5 1 0\n0 5 0 1\n",
	"strips.ply":        strings.NewReplacer("face", "tristrips", "3 0 1 2", "4 0 1 2 -1").Replace(plyFile),
	"little endian.ply": binaryPLY(binary.LittleEndian, "\n", corners),
	"big endian.ply":    binaryPLY(binary.BigEndian, "\n", corners),
}

func TestOneTriangleInEverySpelling(t *testing.T) {
	for name, file := range triangleFiles {
		forms := []string{file}
		if !strings.Contains(file, "\x00") {
			unix := strings.ReplaceAll(file, "\r", "")
			forms = append(forms, strings.ReplaceAll(unix, "\n", "\r\n"), strings.ReplaceAll(unix, "\n", "\r"),
				"\xef\xbb\xbf"+file, strings.TrimSpace(file), "\n"+strings.ReplaceAll(unix, " ", " \t "))
		}
		for i, form := range forms {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) {
				wantShape(t, load(t, name, form), [3]int{1, 0, 0}, geom.Vec{}, geom.Vec{1, 1, 0})
			})
		}
	}
}

func TestPLYDataMayStartWithALineFeed(t *testing.T) {
	x := math.Float32frombits(0x3f80000a)
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		s := load(t, "a.ply", binaryPLY(binary.LittleEndian, lineEnd, []sl.Vec3{{X: x}, {X: 2}, {X: 2, Y: 1}}))
		if got := firstMesh(s).Positions[0].X; got != x {
			t.Errorf("with lines that end in %q, got x = %v, want %v", lineEnd, got, x)
		}
	}
}

func TestDamagedFilesSayWhere(t *testing.T) {
	whole := binarySTL("solid", plainFacet, plainFacet)
	for _, c := range []struct{ name, file, want string }{
		{"a.obj", "", "offset 0: the file is empty"},
		{"a.obj", objCorners + "f 1 2 4\n", "line 4: index 4"},
		{"a.obj", objCorners + "f 1 2 0\n", "line 4: index 0"},
		{"a.obj", "v 0 0 0\nf -1 -2 -3\n" + objCorners, "line 2: index -2"},
		{"a.obj", objCorners + "f 1 2", "line 4: this element has 2 corners"},
		{"a.obj", "v 0 0 0\r\nv 1 0", "line 2: a number is missing"},
		{"a.obj", "v 0,5 0 0\n", "line 1: \"0,5\" is not a number; write a decimal point"},
		{"a.obj", "v nan 0 0\n", "line 1: a position is not a finite number"},
		{"a.obj", "Dear Sir,\n", "not a glTF, OBJ, PLY or STL model"},
		{"a.stl", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
		{"a.stl", whole[:len(whole)-1], "offset 80: the STL header counts 2 triangles"},
		{"a.stl", whole + whole[84:], "offset 80: the STL header counts 2 triangles"},
		{"a.stl", whole[:80] + "\xff\xff\xff\x00" + whole[84:], "counts 16777215 triangles"},
		{"a.stl", binarySTL("", plainFacet, facet{Corners: [3]sl.Vec3{{X: float32(math.Inf(1))}}}), "offset 134: triangle 2"},
		{"a.stl", strings.TrimSuffix(stlFile, "endsolid a\n"), "line 9: the file ends before"},
		{"a.stl", strings.Replace(stlFile, "vertex 1 0 0\n", "", 1), "line 7: a facet has 2 corners"},
		{"a.ply", plyHeader[:60], "cut short"},
		{"a.ply", strings.Replace(plyFile, "vertex 3", "vertex 2000000000", 1), "line 9: the header counts 2000000000"},
		{"a.ply", strings.Replace(plyFile, "3 0 1 2", "3 0 1 3", 1), "line 13: face 0: it uses vertex 3"},
		{"a.ply", plyFile + "3 0 1 2\n", "line 14: data continues"},
		{"a.ply", strings.TrimSuffix(triangleFiles["little endian.ply"], "\x00"), "offset 214: the file ends"},
	} {
		_, err := tryLoad(c.name, c.file)
		wantError(t, err, ErrInvalid, c.want)
	}
}

func TestSTLColors(t *testing.T) {
	painted := func(word uint16) facet { return facet{Corners: plainFacet.Corners, Word: word} }
	for comment, c := range map[string]struct {
		facets []facet
		want   [2]sl.Vec4
	}{
		"VisCAM":                 {[]facet{painted(0x8000 | 31<<10), painted(0x8000 | 31)}, [2]sl.Vec4{{X: 1, W: 1}, {Z: 1, W: 1}}},
		"COLOR=\x00\xff\x00\xff": {[]facet{painted(31), painted(0x8000)}, [2]sl.Vec4{{X: 1, W: 1}, {Y: 1, W: 1}}},
	} {
		colors := firstMesh(load(t, "a.stl", binarySTL(comment, c.facets...))).Colors
		if len(colors) != 6 || [2]sl.Vec4{colors[0], colors[5]} != c.want {
			t.Errorf("%q: got %v, want %v", comment, colors, c.want)
		}
	}
	if m := firstMesh(load(t, "a.stl", binarySTL("", painted(0x2020), painted(7)))); m.Colors != nil || m.Material != nil {
		t.Error("stray attribute words became colours")
	}
}

func TestSeveralSolids(t *testing.T) {
	s := load(t, "a.stl", stlFile+strings.NewReplacer("solid a", "solid b", "vertex 1", "vertex 2.0E+000").Replace(stlFile))
	wantShape(t, s, [3]int{2, 0, 0}, geom.Vec{}, geom.Vec{2, 1, 0})
	if len(s.Nodes) != 2 || s.Nodes[1].Name != "b" || !s.ZUp {
		t.Errorf("got %d nodes, ZUp %v", len(s.Nodes), s.ZUp)
	}
}

func TestZeroOrMissingNormalsAreMade(t *testing.T) {
	for _, file := range []string{objFile, objCorners + "vn 0 0 0\nf 1//1 2//1 3//1\n", objCorners + "vn nan 0 0\nvn 0 0 1\nf 1//1 2//2 3\n"} {
		if got := firstMesh(load(t, "a.obj", file)).Normals; fmt.Sprint(got) != fmt.Sprint([]sl.Vec3{{Z: 1}, {Z: 1}, {Z: 1}}) {
			t.Errorf("%q: got the normals %v", file, got)
		}
	}
}

func TestLinesAndPoints(t *testing.T) {
	wantShape(t, load(t, "a.obj", objFile+"l 1 2 3\np 1 2 3\n"), [3]int{1, 2, 3}, geom.Vec{}, geom.Vec{1, 1, 0})
	wantShape(t, load(t, "a.obj", objCorners), [3]int{0, 0, 3}, geom.Vec{}, geom.Vec{1, 1, 0})
	cloud := load(t, "a.ply", "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\n"+
		"property uchar red\nproperty uchar green\nproperty uchar blue\nelement face 0\nend_header\n0 0 0 255 0 0\n1 2 3 0 0 255\n")
	wantShape(t, cloud, [3]int{0, 0, 2}, geom.Vec{}, geom.Vec{1, 2, 3})
	if got := firstMesh(cloud).Colors[1]; got != (sl.Vec4{Z: 1, W: 1}) {
		t.Errorf("got the colour %v, want blue", got)
	}
}

// A star's corners are at random distances, so a fan would cover more than its area.
func TestConcavePolygonsKeepTheirArea(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		n, axis := 4+rng.IntN(60), rng.IntN(3)
		radii, file, face, want := make([]float64, n), "", "f", 0.0
		for i := range radii {
			radii[i] = 0.1 + rng.Float64()
		}
		for i, r := range radii {
			var p geom.Vec
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
			p[axis], p[(axis+1)%3] = r*cos, r*sin
			file, face = file+fmt.Sprintln("v", p[0], p[1], p[2]), face+fmt.Sprint(" ", n-i)
			want += r * radii[(i+1)%n] * math.Sin(2*math.Pi/float64(n)) / 2
		}
		if m := firstMesh(load(t, "a.obj", file+face)); m.count() != 3*(n-2) || !near(area(m), want, 1e-5) {
			t.Fatalf("got %d triangles of area %v, want %v, from\n%s", m.count()/3, area(m), want, file+face)
		}
	}
	const holed = "v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nv 1 1 0\nv 1 2 0\nv 2 2 0\nv 2 1 0\nf 1 2 3 4 1 5 6 7 8 5\n"
	if got := area(firstMesh(load(t, "a.obj", holed))); got != 8 {
		t.Errorf("a square with a hole has the area %v, want 8", got)
	}
}

func TestFarAndTinyCoordinatesKeepTheirDetail(t *testing.T) {
	far := load(t, "a.obj", "v 5000000.001 4000000 0\nv 5000000.002 4000000 0\nv 5000000.001 4000000.001 0\nf 1 2 3\n")
	wantShape(t, far, [3]int{1, 0, 0}, geom.Vec{5000000.001, 4000000, 0}, geom.Vec{5000000.002, 4000000.001, 0})
	tiny := load(t, "a.obj", "v 0 0 0\nv 1e-25 0 0\nv 0 1e-25 0\nf 1 2 3\n")
	wantShape(t, tiny, [3]int{1, 0, 0}, geom.Vec{}, geom.Vec{1e-25, 1e-25, 0})
	if got := firstMesh(tiny).Normals[0]; got != (sl.Vec3{Z: 1}) {
		t.Errorf("a tiny triangle has the normal %v", got)
	}
}

const texturedOBJ = "mtllib my box.mtl\nusemtl a b\n" + objCorners + "vt 0 0\nf 1/1 2/1 3/1\n"

func TestTexturePaths(t *testing.T) {
	for _, name := range []string{
		`maps/red one.png`, `maps\red one.png`, `.\maps\\red one.png`, `MAPS\Red One.PNG`, `"maps/red one.png"`,
		`-s 2 2 -o 0.5 -clamp on -bm 1 maps/red one.png`, `C:\Users\me\beside.png`, `/home/me/beside.png`, `../beside.png`,
	} {
		s := load(t, "a.obj", texturedOBJ, "my box.mtl", "newmtl\ta b\t\r\nmap_Kd "+name+" \r\n", "maps/red one.png", redPNG, "beside.png", redPNG)
		if m := firstMesh(s).Material; m.ColorMap == nil || color.NRGBAModel.Convert(m.ColorMap.Image.At(0, 0)) != red {
			t.Errorf("%s was not read", name)
		}
	}
}

func TestMissingOrDamagedTexturesAreWarnings(t *testing.T) {
	bmpBomb := "BM" + little([]uint32{70, 0, 54, 40, 16000, 16000}, []uint16{1, 24}, make([]uint32, 10))
	for _, c := range []struct{ name, contents, want string }{
		{"other.png", redPNG, "not exist"}, {"a.png", redPNG[:len(redPNG)-20], "damaged"}, {"a.png", "hello", "not a PNG"},
		{"a.png", "", "empty"}, {"a.png", bmpBomb, "more than its 70 bytes can hold"},
	} {
		s := wantWarning(t, c.want, "a.obj", texturedOBJ, "my box.mtl", "newmtl a b\nKd 0 1 0\nmap_Kd a.png", c.name, c.contents)
		if m := firstMesh(s).Material; m.ColorMap != nil || m.Color != (Linear{0, 1, 0, 1}) {
			t.Errorf("%s: got the material %+v", c.want, m)
		}
	}
	wantWarning(t, "network", "a.obj", texturedOBJ, "my box.mtl", "newmtl a b\nmap_Kd https://example.invalid/a.png")
	wantWarning(t, "my box.mtl", "a.obj", texturedOBJ)
}

func TestOpacity(t *testing.T) {
	for statements, want := range map[string]float32{"": 1, "Tr 1": 1, "Tr 0": 1, "Tr 0.25": 0.75, "d 0.5": 0.5, "d 1\nTr 0.5": 1, "d -halo 0.5": 0.5} {
		m := firstMesh(load(t, "a.obj", texturedOBJ, "my box.mtl", "newmtl a b\n"+statements)).Material
		if got := linear(m.Color, 1).W; got != want || (m.Alpha == Blend) != (want < 1) {
			t.Errorf("%q: got alpha %v in mode %d, want %v", statements, got, m.Alpha, want)
		}
	}
}
