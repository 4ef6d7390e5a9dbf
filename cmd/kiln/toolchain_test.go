package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/stages/spirv"
)

// A workshop is a Go module with shaders, as the working folder.
type workshop struct{ *testing.T }

func newWorkshop(t *testing.T) workshop {
	t.Chdir(t.TempDir())
	w := workshop{t}
	w.write("go.mod", "module example.com/app\n")
	w.write("tone/tone.go", "package tone\nfunc Map(x float32) float32 { return x / (1 + x) }\n")
	w.write("shaders/draw.go", `package shaders
import ("example.com/app/tone"; "github.com/kiln/kiln/stages/sl")
//kiln:uniform set=1 binding=3
var Frame struct{ Gain float32; Camera sl.Mat4 }
//kiln:constant id=7
var Bias float32 = 0.25
//kiln:vertex
func Place(p sl.Vec3) (position sl.Vec4, depth float32) { return Frame.Camera.Project(p), p.Z }
//kiln:fragment
func Shade(depth float32) (color sl.Vec4) { return sl.Splat4(tone.Map(depth*Frame.Gain + Bias)) }
`)
	return w
}

func (w workshop) write(name, text string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		w.Fatal(err)
	}
}

// kiln runs a command line, checks its exit status and that it prints each of wants, and returns all that it prints.
func (w workshop) kiln(line string, status int, wants ...string) string {
	w.Helper()
	var printed strings.Builder
	if got := run(strings.Fields(line), &console{&printed, &printed}); got != status {
		w.Fatalf("kiln %s exits with %d, want %d:\n%s", line, got, status, &printed)
	}
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(printed.String()), " "), want) {
			w.Errorf("kiln %s does not print %q:\n%s", line, want, &printed)
		}
	}
	return printed.String()
}

// module reads and validates a file, and checks the names of its entry points.
func (w workshop) module(name string, entries ...string) {
	w.Helper()
	m, err := readModule(name)
	if err != nil {
		w.Fatal(err)
	}
	if !slices.EqualFunc(m.EntryPoints, entries, func(e spirv.EntryPoint, name string) bool { return e.Name == name }) {
		w.Errorf("%s has the entry points %v, want %v", name, m.EntryPoints, entries)
	}
	if len(m.Symbols) > 0 {
		spirvtest.ValidateLinkable(w.T, m.Bytes())
	} else {
		spirvtest.Validate(w.T, m.Bytes())
	}
}

func (w workshop) absent(name string) {
	w.Helper()
	if _, err := os.Stat(name); err == nil {
		w.Errorf("%s was written", name)
	}
}

func TestCompileWritesAFileForEachEntryPoint(t *testing.T) {
	w := newWorkshop(t)
	w.kiln("compile shaders -o out/spv", 0)
	w.module("out/spv/Place.spv", "Place")
	w.module("out/spv/Shade.spv", "Shade")

	t.Chdir("shaders") // as go generate does
	w.kiln("compile draw.go --entry Shade --rename main", 0)
	w.module("Shade.spv", "main")
	w.absent("Place.spv")
}

func TestCompileSaysWhereAndWhy(t *testing.T) {
	w := newWorkshop(t)
	w.kiln("compile missing.go", 1, "missing.go")
	w.kiln("compile shaders --entry Paint", 1, `no entry point "Paint"`)
	w.kiln("compile shaders --library --entry Shade", 2, "--library")
	w.kiln("compile tone", 1, "has no entry point")
	w.write("tone/tone.go", "package tone\nfunc Map(x float32) float32 { return Map(x) }\n")
	w.kiln("compile shaders -o out", 1, filepath.Join("tone", "tone.go")+":2:38: a shader cannot have recursion")
	w.absent("out")
	w.write("twins/a.go", "package twins\n//kiln:compute\nfunc Sum() {}\n//kiln:compute\nfunc sum() {}\n")
	w.kiln("compile twins", 1, "Sum and sum would be one file")
}

func TestLinkJoinsShadersAndLibraries(t *testing.T) {
	w := newWorkshop(t)
	w.kiln("compile tone --library", 0)
	w.module("tone.spv")
	w.kiln("compile shaders --linked example.com/app/tone", 0)
	w.module("Shade.spv", "Shade")
	w.kiln("inspect Shade.spv", 0, "Import example.com/app/tone.Map")

	w.kiln("link Place.spv Shade.spv -o all.spv", 1, `imports "example.com/app/tone.Map"`, "module 2 is Shade.spv")
	w.kiln("link Place.spv go.mod -o all.spv", 1, "go.mod: ")
	w.absent("all.spv")
	w.kiln("link Place.spv Shade.spv --library -o half.spv", 0)
	w.module("half.spv", "Place", "Shade")
	w.kiln("link half.spv tone.spv -o all.spv", 0)
	w.module("all.spv", "Place", "Shade")
	if text := w.kiln("inspect all.spv --entry Shade", 0); strings.Contains(text, "Place") || strings.Contains(text, "Import") {
		t.Errorf("the linked fragment shader is described as:\n%s", text)
	}
	w.kiln("inspect all.spv --entry Paint", 1, `no entry point "Paint"`)
	w.kiln("inspect tone.spv --asm", 1, "link it with a shader")
}

func TestInspectDescribesAndLists(t *testing.T) {
	w := newWorkshop(t)
	w.kiln("compile shaders", 0)
	w.kiln("inspect Shade.spv", 0, "SPIR-V 1.5", "constant 7 Bias float32 default 0.25", "fragment shader Shade", "in 0 depth float32",
		"out 0 color float32x4", "set 1 binding 3 Frame Frame uniformBuffer, read, 68 bytes", "+4 Camera float32x4x4 stride 16")
	w.kiln("inspect Place.spv --ir --optimized --asm", 0, ": IR", ": optimized IR")
	w.kiln("inspect Place.spv --asm --backend z80", 1, "z80")

	var got inspection
	if err := json.Unmarshal([]byte(w.kiln("inspect Shade.spv --json --optimized --backend portable", 0)), &got); err != nil {
		t.Fatal(err)
	}
	if b := got.EntryPoints[0].Bindings[0]; b.Name != "Frame" || b.Set != 1 || b.Type.Members[1].Offset != 4 {
		t.Errorf("the binding is %+v", b)
	}
	if r := got.Routines; len(r) == 0 || r[0].Optimized == "" || r[0].IR != "" || r[0].Assembly != "" {
		t.Errorf("the routines are %+v", r)
	}
}

func TestInspectQuotesControlCharacters(t *testing.T) {
	w := newWorkshop(t)
	w.kiln("compile shaders --rename \x1b[2J", 0)
	if text := w.kiln("inspect Shade.spv", 0, `\x1b[2J`); strings.Contains(text, "\x1b") {
		t.Errorf("a name reaches the terminal as it is: %q", text)
	}
}
