package scene

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/stages/sl"
)

// tryLoad loads the first of some files, given as names and contents in turn.
func tryLoad(files ...string) (*Scene, error) {
	fsys := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		fsys[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return LoadFS(fsys, files[0])
}

// load is tryLoad for a model that must load with no warning.
func load(t testing.TB, files ...string) *Scene {
	t.Helper()
	s, err := tryLoad(files...)
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Warnings) > 0 {
		t.Fatalf("warnings: %q", s.Warnings)
	}
	return s
}

func measure(t testing.TB, s *Scene) Info {
	t.Helper()
	info, err := s.Info()
	if err != nil {
		t.Fatal(err)
	}
	return info
}

// wantShape checks a scene's triangles, segments and points, and its box.
func wantShape(t testing.TB, s *Scene, counts [3]int, low, high geom.Vec) {
	t.Helper()
	info := measure(t, s)
	if got := [3]int{info.Triangles, info.Segments, info.Points}; got != counts {
		t.Errorf("got %v triangles, segments and points, want %v", got, counts)
	}
	if slack := 1e-5 * high.Sub(low).Length(); !(low.Sub(info.Min).Length() <= slack && high.Sub(info.Max).Length() <= slack) {
		t.Errorf("got the box %v to %v, want %v to %v", info.Min, info.Max, low, high)
	}
}

func wantError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one that is %v and says %q", err, kind, text)
	}
}

func wantWarning(t testing.TB, text string, files ...string) *Scene {
	t.Helper()
	s, err := tryLoad(files...)
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], text) {
		t.Errorf("got the warnings %q, want one that says %q", s.Warnings, text)
	}
	return s
}

func firstMesh(s *Scene) *Mesh { return s.Nodes[0].Meshes[0] }

// area sums the areas of a mesh's triangles, whichever way they face.
func area(m *Mesh) (sum float64) {
	at := func(corner int) geom.Vec { return geom.FromVec3(m.Positions[m.vertex(corner)]) }
	for i := 0; i < m.count(); i += 3 {
		sum += at(i+1).Sub(at(i)).Cross(at(i+2).Sub(at(i))).Length() / 2
	}
	return sum
}

func near(a, b, slack float64) bool { return math.Abs(a-b) <= slack }

// pack returns values in a byte order.
func pack(order binary.ByteOrder, values ...any) string {
	var b bytes.Buffer
	for _, v := range values {
		if err := binary.Write(&b, order, v); err != nil {
			panic(err)
		}
	}
	return b.String()
}

func little(values ...any) string { return pack(binary.LittleEndian, values...) }

// stripes returns an image of one row.
func stripes(colors ...color.NRGBA) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, len(colors), 1))
	for x, c := range colors {
		img.SetNRGBA(x, 0, c)
	}
	return img
}

func pngOf(img image.Image) string {
	var b bytes.Buffer
	if err := png.Encode(&b, img); err != nil {
		panic(err)
	}
	return b.String()
}

var (
	red    = color.NRGBA{R: 255, A: 255}
	green  = color.NRGBA{G: 255, A: 255}
	blue   = color.NRGBA{B: 255, A: 255}
	redPNG = pngOf(stripes(red))

	corners = []sl.Vec3{{}, {X: 1}, {Y: 1}} // of the triangle in most test files
)

// facet is a triangle of a binary STL file.
type facet struct {
	Normal  sl.Vec3
	Corners [3]sl.Vec3
	Word    uint16
}

func binarySTL(comment string, facets ...facet) string {
	return fmt.Sprintf("%-80s", comment) + little(uint32(len(facets)), facets)
}

// gltfOf returns a document with one buffer. Its views hold the given data in turn, and body has all else.
func gltfOf(body string, views ...string) string {
	var list []string
	offset := 0
	for _, v := range views {
		list = append(list, fmt.Sprintf(`{"buffer":0,"byteOffset":%d,"byteLength":%d}`, offset, len(v)))
		offset += len(v)
	}
	return fmt.Sprintf(`{"asset":{"version":"2.0"},"buffers":[{"byteLength":%d,"uri":"data:application/octet-stream;base64,%s"}],
"bufferViews":[%s],
%s}`, offset, base64.StdEncoding.EncodeToString([]byte(strings.Join(views, ""))), strings.Join(list, ","), body)
}

const (
	cornersAccessor = `{"bufferView":0,"componentType":5126,"type":"VEC3","count":3}`
	triangleMesh    = `"accessors":[` + cornersAccessor + `],"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}]`
)

func glbOf(document, chunk string) string {
	return "glTF" + little(uint32(2), uint32(28+len(document)+len(chunk)), uint32(len(document))) + "JSON" + document +
		little(uint32(len(chunk))) + "BIN\x00" + chunk
}

// grid returns a rectangle of unit squares in the XY plane, which faces +Z.
func grid(width, height int) *Mesh {
	m := &Mesh{}
	for y := range height + 1 {
		for x := range width + 1 {
			if i, above := uint32(len(m.Positions)), uint32(len(m.Positions)+width+1); x < width && y < height {
				m.Indices = append(m.Indices, i, i+1, above, above, i+1, above+1)
			}
			m.Positions = append(m.Positions, sl.V3(float32(x), float32(y), 0))
		}
	}
	return m
}
