package goshader_test

import (
	"bytes"
	"go/format"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
)

func readText(t *testing.T, name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile(name))(t)), "\r", "")
}

// manual returns the examples of docs/shaders.md, by the file names in their first lines.
func manual(t *testing.T) map[string]string {
	examples := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```go\n(.*?)\n(.*?)```").FindAllStringSubmatch(readText(t, "../../docs/shaders.md"), -1) {
		name, text := strings.TrimPrefix(block[1], "// "), block[2]
		if examples[name] = text; string(must(format.Source([]byte(text)))(t)) != text {
			t.Errorf("%s is not as gofmt has it", name)
		}
	}
	return examples
}

func TestManualShaders(t *testing.T) {
	examples := files(manual(t))
	spirvtest.Validate(t, must(goshader.CompileFS(examples, "triangle"))(t).Bytes())
	m := must(goshader.CompileFS(examples, "shaders"))(t)
	spirvtest.Validate(t, m.Bytes())

	shader := func(name string) pipeline.Shader { return pipeline.Shader{SPIRV: m.Bytes(), Entry: name} }
	device := must(pipeline.NewDevice(pipeline.Options{}))(t)
	layouts := []pipeline.Layout{pipeline.LayoutOf[struct {
		P, N [3]float32
		UV   [2]float32
	}](0)}
	must(device.NewPipeline(pipeline.State{Vertex: shader("Mesh"), Geometry: shader("Hairs"), Fragment: shader("Textured"), Layouts: layouts}))(t)

	values, total := make([]uint32, 100), []uint32{0}
	for i := range values {
		values[i] = uint32(i)
	}
	dispatch(t, m, "Sum", pipeline.Dispatch{X: 2, Bind: []pipeline.Binding{{Name: "Values", Value: values}, {Name: "Total", Value: total}}})
	if total[0] != 4950 {
		t.Errorf("the sum is %d", total[0])
	}
}

// TestManualPrograms builds the examples as a module of their own, without cgo, and runs them.
func TestManualPrograms(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	const kiln = "github.com/kiln/kiln"
	examples, root := manual(t), must(filepath.Abs("../.."))(t)
	examples["go.sum"] = readText(t, "../../go.sum")
	examples["go.mod"] = strings.Replace(readText(t, "../../go.mod"), kiln, "example.com/app", 1) +
		"require " + kiln + " v0.0.0\nreplace " + kiln + ` => "` + filepath.ToSlash(root) + "\"\n"
	dir := writeFiles(t, examples)
	for _, args := range [][]string{{"run", "./triangle"}, {"run", "."}, {"test", "-vet=off", "./shaders"}} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir, command.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, out)
		}
	}
	picture := func(name string) image.Image {
		return must(png.Decode(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, name)))(t))))(t)
	}
	at := func(m image.Image, x, y int) color.NRGBA { return color.NRGBAModel.Convert(m.At(x, y)).(color.NRGBA) }

	// At the centroid, each channel is a third, which is 156 in sRGB.
	triangle := picture("triangle.png")
	if middle, top := at(triangle, 256, 324), at(triangle, 256, 56); middle != (color.NRGBA{156, 156, 156, 255}) || top.R < 250 || at(triangle, 20, 20).A != 0 {
		t.Errorf("the triangle has %v in its middle and %v at its top", middle, top)
	}
	terrain, sky := picture("terrain.png"), color.NRGBA{149, 188, 243, 255}
	if got := at(terrain, 320, 0); got != sky {
		t.Errorf("the sky is %v", got)
	}
	for i := range 640 * 180 {
		if x, y := i%640, 180+i/640; x >= 100 && x < 540 && at(terrain, x, y).B > at(terrain, x, y).G {
			t.Fatalf("the sky shows through the terrain at (%d, %d)", x, y)
		}
	}
}
