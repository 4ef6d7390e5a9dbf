package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"image"
	"image/color"
	"image/gif"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
	// A red triangle that leaves the camera's sight in a second.
	leaving = `{"asset":{"version":"2.0"},"extensionsUsed":["KHR_materials_unlit"],
		"buffers":[{"byteLength":68,"uri":"data:;base64,AACAvwAAgL8AAAAAAACAPwAAgL8AAAAAAAAAAAAAgD8AAAAAAAAAAAAAgD8AAAAAAAAAAAAAAAAAACBBAAAAAAAAAAA="}],
		"bufferViews":[{"byteLength":68}],"accessors":[{"bufferView":0,"componentType":5126,"type":"VEC3","count":3},
			{"bufferView":0,"byteOffset":36,"componentType":5126,"type":"SCALAR","count":2},{"bufferView":0,"byteOffset":44,"componentType":5126,"type":"VEC3","count":2}],
		"materials":[{"pbrMetallicRoughness":{"baseColorFactor":[1,0,0,1]},"extensions":{"KHR_materials_unlit":{}}}],
		"meshes":[{"primitives":[{"attributes":{"POSITION":0},"material":0}]}],"cameras":[{"perspective":{"yfov":1,"znear":0.1}}],
		"nodes":[{"name":"sail","mesh":0},{"name":"Front","camera":0,"translation":[0,0,4]}],
		"animations":[{"name":"Leave","samplers":[{"input":1,"output":2}],"channels":[{"target":{"node":0,"path":"translation"}}]}]}`
)

// enterModels moves into a new folder of files, given as names and contents in turn.
func enterModels(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for pair := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(pair[0]), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(pair[0], []byte(pair[1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// runLine runs a command line that must end with a status, and returns all that it prints.
func runLine(t *testing.T, status int, line string) string {
	t.Helper()
	var printed bytes.Buffer
	if got := run(strings.Fields(line), &console{&printed, &printed}); got != status {
		t.Fatalf("kiln %s: got the status %d, want %d: %s", line, got, status, &printed)
	}
	return printed.String()
}

func contents(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readPicture(t *testing.T, name string) image.Image {
	t.Helper()
	img, _, err := image.Decode(bytes.NewReader(contents(t, name)))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, name)
		}
		return err
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %q (%v), want %q", dir, got, err, want)
	}
}

func TestInfo(t *testing.T) {
	enterModels(t, "a.obj", tetrahedron+"l 1 2 3\np 1\n", "b.gltf", leaving)
	const want = `{"triangles":4,"segments":2,"points":1,"min":[0,0,0],"max":[1,2,3],`
	if got := runLine(t, 0, "info a.obj --json"); !strings.HasPrefix(got, want) || !json.Valid([]byte(got)) {
		t.Errorf("got %s, want %s...", got, want)
	}
	if got := runLine(t, 0, "info b.gltf"); !strings.Contains(got, "camera 0     \"Front\"\nanimation 0  \"Leave\", 1 s") {
		t.Errorf("got %s", got)
	}
}

func TestRenderFlags(t *testing.T) {
	enterModels(t, "a.gltf", leaving)
	red, white := color.NRGBA{255, 0, 0, 255}, color.NRGBA{255, 255, 255, 255}
	for flags, want := range map[string][2]color.NRGBA{ // in the middle, and in a corner
		"":                                     {red, white},
		"--background transparent":             {red, {}},
		"--background #0F0":                    {red, {0, 255, 0, 255}},
		"--background 0000ff80":                {red, {0, 0, 255, 128}},
		"--background Navy --ortho":            {red, {0, 0, 128, 255}},
		"--yaw -180 --pitch 0":                 {white, white},
		"--zoom 50":                            {red, red},
		"--up z --pitch 90":                    {red, white},
		"--eye -0.1,0,1 --fov 5":               {red, red},
		"--eye 0,0,4 --target 9,0,0":           {white, white},
		"--camera front --time 0":              {red, white},
		"--camera 0 --time 1":                  {white, white},
		"--animation leave --time 1":           {red, white},
		"--animation all --time 1 --eye 0,0,4": {white, white},
	} {
		runLine(t, 0, "render a.gltf --size 40X30 -o new/a.PNG "+flags)
		img := readPicture(t, "new/a.PNG")
		got := [2]color.NRGBA{color.NRGBAModel.Convert(img.At(20, 15)).(color.NRGBA), color.NRGBAModel.Convert(img.At(0, 0)).(color.NRGBA)}
		if img.Bounds().Max != image.Pt(40, 30) || got != want {
			t.Errorf("%s: got %v in %v, want %v", flags, got, img.Bounds(), want)
		}
	}
}

func TestRenderRefusals(t *testing.T) {
	enterModels(t, "a.gltf", leaving, "empty/readme.txt", "")
	for line, want := range map[string]string{
		"-o a.png --size 0x5": "not a size", "-o a.png --size 99999": "not a size", "-o a.png --background sky": "not a CSS colour",
		"-o a.png --eye 1,2": "not three numbers", "-o a.png --target 1,2,3": "needs --eye", "-o a.png --camera 0 --yaw 1": "together",
		"-o a.gif --data": "still picture", "": "-o must name",
	} {
		if got := runLine(t, 2, "render a.gltf "+line); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", line, got, want)
		}
	}
	for line, want := range map[string]string{
		"a.gltf -o a.tiff": "must end in .png", "a.gltf a.gltf -o a.png": "name a folder", "none.stl -o a.png": "none.stl", "empty -o out": "holds no",
		"a.gltf -o a.png --animation 1": `no animation "1"`, "a.gltf -o a.gif --camera 0": "orbiting", "a.gltf -o a.png --fov 200": "field of view",
	} {
		if got := runLine(t, 1, "render "+line); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", line, got, want)
		}
	}
	wantFiles(t, ".", "a.gltf", "empty/readme.txt")
}

func TestOneBadModelDoesNotStopTheRest(t *testing.T) {
	enterModels(t, "in/a.obj", "v 1", "in/b.OBJ", "mtllib lost.mtl\n"+tetrahedron, "in/b.gltf", leaving, "in/deep/c.obj", tetrahedron,
		"in/notes.txt", "", "in/._b.obj", "\x00", "more/b.gltf", leaving)
	printed := runLine(t, 1, "render in more/b.gltf --size 16 -o out")
	for _, want := range []string{"a.obj: line 1", `b.OBJ: warning: left out a material library: "lost.mtl"`, "1 of 5 models failed"} {
		if !strings.Contains(printed, want) {
			t.Errorf("got %s, want %q", printed, want)
		}
	}
	wantFiles(t, "out", "b.OBJ.png", "b.gltf-2.png", "b.gltf.png", "deep/c.png")
	if printed := runLine(t, 0, "render in/b.OBJ -q --size 16 --format jpg -o photos/"); printed != "" || readPicture(t, "photos/b.jpg").Bounds().Dx() != 16 {
		t.Errorf("a quiet run printed %s", printed)
	}
	runLine(t, 0, "render in/deep --size 16 -o in/deep")
	wantFiles(t, "in/deep", "c.obj", "c.obj.png") // c.png might have been its texture
}

func TestDataFiles(t *testing.T) {
	enterModels(t, "a.gltf", leaving)
	runLine(t, 0, "render a.gltf --camera Front --size 8x6 --data -o out/a.png")
	wantFiles(t, "out", "a.camera.json", "a.depth.npy", "a.ids.npy", "a.normals.npy", "a.png")
	const headerSize, middle = 128, 3*8 + 4
	for _, c := range []struct {
		name, header string
		width        int
		last         uint32
	}{
		{"depth", "'<f4', 'fortran_order': False, 'shape': (6, 8)", 1, math.Float32bits(4)},
		{"normals", "'shape': (6, 8, 3)", 3, math.Float32bits(1)}, {"ids", "'<u4'", 1, 1},
	} {
		file := contents(t, "out/a."+c.name+".npy")
		if len(file) != headerSize+4*8*6*c.width || !bytes.Contains(file[:headerSize], []byte(c.header)) {
			t.Fatalf("%s: got %d bytes that start %q", c.name, len(file), file[:headerSize])
		}
		got := binary.LittleEndian.Uint32(file[headerSize+4*((middle+1)*c.width-1):])
		if off := int32(got - c.last); off != 0 && (c.name == "ids" || off*off > 16) { // floats may be a few roundings off
			t.Errorf("%s: got %#x, want %#x", c.name, got, c.last)
		}
	}
	var camera struct {
		View       [4][4]float64
		Intrinsics [3][3]float64
		Objects    []struct{ Name string }
	}
	if err := json.Unmarshal(contents(t, "out/a.camera.json"), &camera); err != nil || camera.View[2][3] != -4 ||
		math.Abs(camera.Intrinsics[1][1]-3/math.Tan(0.5)) > 1e-9 || camera.Objects[0].Name != "sail" {
		t.Errorf("got %+v and %v", camera, err)
	}
}

func TestTurntable(t *testing.T) {
	enterModels(t, "a.gltf", leaving)
	runLine(t, 0, "render a.gltf --size 32 --frames 4 --yaw 0 --pitch 0 --background none -o a.gif")
	loop, err := gif.DecodeAll(bytes.NewReader(contents(t, "a.gif")))
	if err != nil || len(loop.Image) != 4 || loop.Delay[0] != 100 || loop.LoopCount != 0 {
		t.Fatalf("got %+v and %v", loop, err)
	}
	if front, back := loop.Image[0].At(16, 16), loop.Image[2].At(16, 16); front != (color.RGBA{255, 0, 0, 255}) || back != (color.RGBA{}) {
		t.Errorf("the front is %v and the back %v", front, back)
	}
}
