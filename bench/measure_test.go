package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/bench/internal/scenes"
	"github.com/kiln/kiln/bench/internal/trace"
	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/pipeline"
)

var driverManifest = flag.String("vulkan", "", "also test beside the Vulkan driver with this manifest")

// roleVariable makes the test's binary act as a player.
const roleVariable = "KILN_BENCH_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "lacking":
		os.Exit(exitUnsupported)
	case "broken":
		fmt.Fprintln(os.Stderr, "no device")
		os.Exit(1)
	case "chatty":
		fmt.Println("a driver's greeting")
	}
	main()
}

func checked[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// bench runs a command line, and returns what it prints.
func bench(t *testing.T, args ...string) (string, error) {
	t.Setenv(roleVariable, "kiln")
	var printed strings.Builder
	err := run(args, &printed, &printed)
	return printed.String(), err
}

func readPixels(t *testing.T, name string) []byte {
	picture := checked(png.Decode(bytes.NewReader(checked(os.ReadFile(name))(t))))(t)
	pixels := image.NewNRGBA(picture.Bounds())
	draw.Draw(pixels, pixels.Rect, picture, image.Point{}, draw.Src)
	return pixels.Pix
}

// The pictures in testdata are those of Mesa 26.2, from:
//
//	go run ./bench -size 192x108 -pictures DIR -vulkan lavapipe=MANIFEST
func TestExportedScenesMatchLavapipe(t *testing.T) {
	dir := t.TempDir()
	checked(bench(t, "export", "-size", "192x108", dir))(t)
	for _, scene := range scenes.All {
		t.Run(scene.Name, func(t *testing.T) {
			t.Parallel()
			loaded := checked(trace.Load(filepath.Join(dir, scene.Name)))(t)
			for name, data := range loaded.Files {
				if strings.HasSuffix(name, ".spv") {
					spirvtest.Validate(t, data)
				}
			}
			player := checked(trace.NewPlayer(loaded, checked(pipeline.NewDevice(pipeline.Options{}))(t)))(t)
			if err := player.Frame(t.Context()); err != nil {
				t.Fatal(err)
			}
			if share := alike(player.Output(scenes.Output), readPixels(t, filepath.Join("testdata", scene.Name+"-lavapipe.png"))); share < leastAlike {
				t.Errorf("only %.2f%% of the pixels are alike", 100*share)
			}
		})
	}
}

func TestSeedChangesDataButNotWork(t *testing.T) {
	build := func(seed uint64) map[string][]byte {
		return checked(scenes.All[0].Build(scenes.Options{Width: 16, Height: 9, Seed: seed}))(t).Files
	}
	one, again, other := build(1), build(1), build(2)
	if !maps.EqualFunc(one, again, bytes.Equal) || maps.EqualFunc(one, other, bytes.Equal) {
		t.Error("the data does not follow from the seed")
	}
	if !maps.EqualFunc(one, other, func(a, b []byte) bool { return len(a) == len(b) }) {
		t.Error("the amount of data depends on the seed")
	}
}

func TestMeasureWritesEveryFormat(t *testing.T) {
	t.Chdir(t.TempDir())
	table := checked(bench(t, "-only", "Sprites, raymarch", "-size", "192X108", "-frames", "3", "-rounds", "2", "-threads", "1",
		"-json", "out/r.json", "-benchstat", "r.txt", "-svg", "r.svg", "-pictures", "."))(t)
	if !regexp.MustCompile(`(?m)peak MB\n +sprites( +[\d.kMG]+){6}\n +raymarch `).MatchString(table) {
		t.Errorf("the table is:\n%s", table)
	}
	var r report
	if err := json.Unmarshal(checked(os.ReadFile("out/r.json"))(t), &r); err != nil {
		t.Fatal(err)
	}
	for i, triangles := range []uint64{12000, 1} {
		scene := r.Scenes[i]
		if k := scene.Results[0]; scene.Triangles != triangles || len(k.Rounds) != 2 || len(k.Rounds[1].Frames) != 3 || k.Peak == 0 {
			t.Errorf("the result is %+v", scene)
		}
	}
	if n := strings.Count(string(checked(os.ReadFile("r.txt"))(t)), "\nBenchmarkFrame/"); n != 4 {
		t.Errorf("there are %d benchmark lines", n)
	}
	if texts := svgTexts(t, checked(os.ReadFile("r.svg"))(t)); !slices.Contains(texts, "raymarch") {
		t.Errorf("the chart says %q", texts)
	}
	if n := len(readPixels(t, "sprites-kiln.png")); n != 192*108*4 {
		t.Errorf("the picture has %d bytes", n)
	}
}

func svgTexts(t *testing.T, text []byte) []string {
	var chart struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(text, &chart); err != nil {
		t.Fatal(err)
	}
	return chart.Texts
}

func TestReportArithmetic(t *testing.T) {
	scene := func(name string, driver ...timings) sceneResult {
		ours := []timings{{First: 30, Frames: []float64{9, 5, 4}, Compile: 6, Peak: 3e6}, {First: 20, Frames: []float64{1, 3, 5, 99}, Compile: 7, Peak: 2e6}}
		s := sceneResult{name, 8000, []result{summarize(kilnName, ours, 8000, 100), summarize("<b>", driver, 8000, 100)}}
		if len(driver) > 0 {
			s.Results[1].Alike = new(0.99)
		}
		return s
	}
	r := &report{OS: "os", Arch: "arch", Backend: "avx2", Threads: 2, Width: 10, Height: 10, Scenes: []sceneResult{
		scene("one", timings{First: 50, Frames: []float64{8}}), scene("two", timings{First: 60, Frames: []float64{32}}), scene("three"),
	}}
	all := r.table() + string(checked(r.benchstat())(t)) + strings.Join(svgTexts(t, checked(r.chart())(t)), "|") + r.checkPictures().Error()
	for _, want := range []string{
		"one 4.00 2.0M 25.0k 20.0 6.0 2 two", "two 4.00 32.00 60.0 99.000% 8.00x three 4.00 unsupported - - -", "fastest driver: 4.00x",
		"BenchmarkFrame/scene=one/renderer=kiln-2 3 5000000 ns/op 1600000 triangles/s 20000 pixels/s 30000000 first-ns 6000000 compile-ns 3000000 peak-B",
		"|<b>|one|4.0 (2.0x as fast)|8.0|", "|unsupported", "two: only 99.00% of <b>'s pixels",
	} {
		if !strings.Contains(strings.Join(strings.Fields(all), " "), want) {
			t.Errorf("%q is missing from:\n%s", want, all)
		}
	}
}

func TestAlike(t *testing.T) {
	a := bytes.Repeat([]byte{10, 10, 10, 255}, 4)
	if got := alike(a, []byte{14, 6, 10, 251, 15, 10, 10, 255, 10, 10, 5, 255, 10, 10, 10, 0}); got != 0.25 {
		t.Errorf("the share is %v", got)
	}
	if alike(a, a[4:]) != 0 {
		t.Error("pictures of different sizes are alike")
	}
}

func TestDriversTakeTurns(t *testing.T) {
	s := checked(parseSession([]string{"-only", "raymarch", "-size", "16x9", "-frames", "1", "-rounds", "1"}, io.Discard))(t)
	s.dir, s.progress, s.device = t.TempDir(), newProgress(100, io.Discard), checked(pipeline.NewDevice(pipeline.Options{}))(t)
	mock := func(role string) renderer {
		return renderer{role, []string{checked(os.Executable())(t), "play"}, []string{roleVariable + "=" + role}}
	}
	got := checked(s.timeScene(t.Context(), s.list[0], []renderer{mock("kiln"), mock("chatty"), mock("lacking")}))(t)
	if r := got.Results; r[0].Alike != nil || r[1].Alike == nil || *r[1].Alike != 1 || r[2].ran() {
		t.Errorf("the results are %+v", r)
	}
	if _, err := s.timeScene(t.Context(), s.list[0], []renderer{mock("kiln"), mock("broken")}); err == nil || !strings.Contains(err.Error(), "no device") {
		t.Errorf("with a broken driver: %v", err)
	}
}

func TestBesideRealDriver(t *testing.T) {
	if *driverManifest == "" {
		t.Skip("give a driver with -vulkan MANIFEST")
	}
	if table := checked(bench(t, "-size", "640x360", "-frames", "1", "-rounds", "1", "-vulkan", *driverManifest))(t); !strings.Contains(table, "geometric mean") {
		t.Errorf("the table is:\n%s", table)
	}
}

func TestBadCommandLines(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("vk_soft_icd.x86_64.json", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"-only mesh,teapot": `no scene "teapot"`, "-size 1920": "1280x720", "-size 99999x1": "16384", "-rounds 0": "at least 1",
		"exprot": `no command "exprot"`, "export": "one folder", "export out -seed 2": "after its flags", "-vulkan missing.json": "missing.json",
		"-vulkan ../up=vk_soft_icd.x86_64.json":                                "will not do",
		"-vulkan Kiln=vk_soft_icd.x86_64.json":                                 "two renderers",
		"-vulkan vk_soft_icd.x86_64.json -vulkan soft=vk_soft_icd.x86_64.json": `the name "soft"`,
	} {
		if _, err := bench(t, strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("bench %s: got %v, want %s", line, err, want)
		}
	}
	if help, err := bench(t, "-help"); !errors.Is(err, flag.ErrHelp) || !strings.Contains(help, "  grass ") || !strings.Contains(help, "-benchstat FILE") {
		t.Errorf("the help is (%v):\n%s", err, help)
	}
}
