package viewer

import (
	"bytes"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln/demo/internal/gallery"
	"github.com/kiln/kiln/pipeline"
)

var size = image.Pt(160, 120)

func newViewer(t *testing.T) *Viewer {
	device, err := pipeline.NewDevice(pipeline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return New(device)
}

func picture(t *testing.T, v *Viewer) []byte {
	t.Helper()
	frame, err := v.Picture(t.Context(), size)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Clone(frame.Pix)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestEveryExhibitAnswersTheCamera(t *testing.T) {
	v := newViewer(t)
	for i, e := range gallery.Entries {
		v.Key('1' + rune(i))
		first := picture(t, v)
		for name, move := range map[string]func(){
			"orbit": func() { v.Orbit(0.1, 0.05) }, "pan": func() { v.Pan(0.1, 0) }, "zoom": func() { v.Zoom(2) },
		} {
			if move(); bytes.Equal(picture(t, v), first) {
				t.Errorf("%s: %s changes nothing", e.Name, name)
			}
			if v.Key('r'); !bytes.Equal(picture(t, v), first) {
				t.Errorf("%s: a reset does not undo %s", e.Name, name)
			}
		}
	}
}

func TestPauseStopsTheClock(t *testing.T) {
	v := newViewer(t)
	if err := v.Show("Grass"); err != nil {
		t.Fatal(err)
	}
	first := picture(t, v)
	v.Key(' ')
	if v.Advance(time.Second); !bytes.Equal(picture(t, v), first) {
		t.Error("the grass moves while paused")
	}
	v.Key(' ')
	if v.Advance(time.Second); bytes.Equal(picture(t, v), first) {
		t.Error("the grass stands still")
	}
}

func TestDroppedFiles(t *testing.T) {
	v, dir := newViewer(t), t.TempDir()
	write(t, filepath.Join(dir, "one.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
	v.Drop(filepath.Join(dir, "one.obj"))
	if pix := picture(t, v); v.Title() != "Kiln: one.obj" || slices.Min(pix) > 240 {
		t.Errorf("%q shows nothing", v.Title())
	}
	v.Drop(filepath.Join(dir, "missing.stl"))
	if _, err := v.Picture(t.Context(), size); err == nil || !strings.Contains(err.Error(), "missing.stl") {
		t.Errorf("got %v", err)
	}
}

func TestShaderFollowsItsFile(t *testing.T) {
	v, path := newViewer(t), filepath.Join(t.TempDir(), "flat.go")
	save := func(result string) {
		write(t, path, "package flat\n\nimport \"github.com/kiln/kiln/stages/sl\"\n\n//kiln:fragment\nfunc Flat() sl.Vec4 { return "+result+" }\n")
	}
	check := func(want color.RGBA, complaint string) {
		t.Helper()
		frame, err := v.Picture(t.Context(), size)
		if got := frame.RGBAAt(80, 60); got != want || (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
			t.Errorf("got %v and %v, want %v and %q", got, err, want, complaint)
		}
	}
	v.Drop(path)
	save("sl.V4(0, 1, 0, 1)")
	check(color.RGBA{0, 255, 0, 255}, "")
	save("green")
	check(color.RGBA{0, 255, 0, 255}, "flat.go:6:")
	save("sl.V4(0, 0, 1, 0)")
	check(color.RGBA{0, 0, 255, 255}, "")
}

func TestTextGrowsWithTheScreensScale(t *testing.T) {
	v := newViewer(t)
	v.Drop("missing.go")
	v.Key('h')
	alarmed := func(scale float64) int {
		return bytes.Count(v.Frame(t.Context(), image.Pt(1600, 200), scale).Pix, []byte{alarming.R, 0, 0, 255})
	}
	if small, large := alarmed(1), alarmed(2); small == 0 || large < 3*small {
		t.Errorf("the error covers %d pixels, and %d at twice the scale", small, large)
	}
}
