// Package viewer is the demo's window without the window: it takes input, and draws frames with text over them.
package viewer

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kiln/kiln/demo/internal/gallery"
	"github.com/kiln/kiln/pipeline"
)

const (
	// frameLimit ends a frame whose shader does not, so that the window goes on answering.
	frameLimit = 10 * time.Second
	help       = "drag: orbit   right drag: pan   wheel: zoom   1-9, tab: exhibit   W: wireframe   R: reset\n" +
		"space: pause   S: screenshot   H: hide this   esc: quit   drop a model or a Go shader here"
)

// A Viewer shows one of its exhibits at a time.
type Viewer struct {
	device   *pipeline.Device
	exhibits []*exhibit
	shown    *exhibit

	paused, bare, shoot bool
	frame               *image.RGBA
	took                time.Duration // to draw a frame, smoothed
	notice              string
	text                overlay
}

type exhibit struct {
	gallery.Entry
	gallery.Exhibit // nil until it is first shown, and if that failed
	err             error
	view            gallery.View
}

// New returns a viewer of the built-in exhibits.
func New(device *pipeline.Device) *Viewer {
	v := &Viewer{device: device}
	for _, e := range gallery.Entries {
		v.Add(e)
	}
	v.shown = v.exhibits[0]
	return v
}

// Add adds an exhibit and shows it.
func (v *Viewer) Add(e gallery.Entry) {
	v.show(&exhibit{Entry: e})
	v.exhibits = append(v.exhibits, v.shown)
}

// Drop shows a file: a Go shader or a model.
func (v *Viewer) Drop(path string) {
	if strings.HasSuffix(strings.ToLower(path), ".go") {
		v.Add(gallery.Shader(path))
	} else {
		v.Add(gallery.Model(path))
	}
}

// Show shows the exhibit with a name.
func (v *Viewer) Show(name string) error {
	var names []string
	for _, e := range v.exhibits {
		if strings.EqualFold(e.Name, name) {
			v.show(e)
			return nil
		}
		names = append(names, e.Name)
	}
	return fmt.Errorf("there is no exhibit named %q; there are %s", name, strings.Join(names, ", "))
}

func (v *Viewer) show(e *exhibit) { v.shown, v.took, v.notice = e, 0, "" }

// Title names what is shown.
func (v *Viewer) Title() string { return "Kiln: " + v.shown.Name }

// Orbit turns the camera as a drag does. Distances are in heights of the window, right and down.
func (v *Viewer) Orbit(dx, dy float64) {
	view := &v.shown.view
	view.Yaw, view.Pitch = view.Yaw-float64(180*dx), max(-105, min(view.Pitch+float64(180*dy), 75))
}

// Pan moves the picture as a drag does.
func (v *Viewer) Pan(dx, dy float64) {
	view := &v.shown.view
	view.Pan[0] -= dx / math.Exp2(view.Zoom)
	view.Pan[1] += dy / math.Exp2(view.Zoom)
}

// Zoom comes nearer by some clicks of a wheel.
func (v *Viewer) Zoom(clicks float64) {
	v.shown.view.Zoom = max(-3, min(v.shown.view.Zoom+clicks/6, 8))
}

// Key acts on a typed character.
func (v *Viewer) Key(key rune) {
	view := &v.shown.view
	switch key {
	case '\t':
		v.show(v.exhibits[(slices.Index(v.exhibits, v.shown)+1)%len(v.exhibits)])
	case 'w', 'W':
		view.Wireframe = !view.Wireframe
	case 'r', 'R':
		*view = gallery.View{Time: view.Time}
	case ' ':
		v.paused = !v.paused
	case 'h', 'H':
		v.bare = !v.bare
	case 's', 'S':
		v.shoot = true
	default:
		if i := int(key - '1'); i >= 0 && i < min(9, len(v.exhibits)) {
			v.show(v.exhibits[i])
		}
	}
}

// Advance moves the exhibit's clock on, unless it is paused.
func (v *Viewer) Advance(by time.Duration) {
	if !v.paused {
		v.shown.view.Time += by.Seconds()
	}
}

// Picture draws the exhibit. It returns a picture, which the next call reuses, even with an error.
func (v *Viewer) Picture(ctx context.Context, size image.Point) (*image.RGBA, error) {
	if v.frame == nil || v.frame.Rect.Size() != size {
		v.frame = image.NewRGBA(image.Rectangle{Max: size})
	}
	draw.Draw(v.frame, v.frame.Rect, image.Black, image.Point{}, draw.Src)
	e := v.shown
	if e.Exhibit == nil && e.err == nil {
		e.Exhibit, e.err = e.Open(ctx, v.device)
	}
	if e.err != nil {
		return v.frame, e.err
	}
	start := time.Now()
	err := e.Draw(ctx, v.frame, e.view)
	if took := time.Since(start); v.took == 0 || took < v.took/2 {
		v.took = took
	} else {
		v.took += (took - v.took) / 8
	}
	return v.frame, err
}

// Frame draws what the window shows: the picture, with the frame time and any error over it.
// The scale is the screen's, 2 on most HiDPI ones.
func (v *Viewer) Frame(ctx context.Context, size image.Point, scale float64) *image.RGBA {
	ctx, cancel := context.WithTimeout(ctx, frameLimit)
	defer cancel()
	frame, err := v.Picture(ctx, size)
	if v.shoot {
		v.shoot, v.notice = false, screenshot(frame)
	}
	v.text.begin(frame, scale)
	if !v.bare {
		backend, _ := v.device.Backend()
		v.text.top(fmt.Sprintf("%s: %s   %.1f ms   %dx%d   %s", v.shown.Name, v.shown.About, v.took.Seconds()*1000, size.X, size.Y, backend), plain)
		v.text.top(v.notice, plain)
		v.text.bottom(help, plain)
	}
	if err != nil {
		v.text.top(err.Error(), alarming)
	}
	return frame
}

// screenshot saves a picture under a name that no file has, and says how that went.
func screenshot(picture image.Image) string {
	for n := 1; ; n++ {
		name := fmt.Sprintf("kiln-%03d.png", n)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			err = errors.Join(png.Encode(file, picture), file.Close())
		}
		if err != nil {
			return err.Error()
		}
		return "saved " + name
	}
}
