package scene

import (
	"context"
	"image"
	"io"
	"math"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/encode"
	"github.com/kiln/kiln/scene/internal/files"
)

// Turntable describes a looping GIF in which the model turns once, and its animations play.
type Turntable struct {
	// Options gives the first frame. Its camera must be an [Orbit] or nil.
	Options
	// Frames defaults to 60.
	Frames int
	// Progress, if set, is called after each frame.
	Progress func(done, frames int)
}

const (
	turnSeconds        = 4 // unless animations set the pace
	maxTurntablePixels = 1 << 30
)

// SaveTurntable is [Renderer.WriteTurntable] to a file, which appears whole or not at all.
func (r *Renderer) SaveTurntable(ctx context.Context, name string, t Turntable) error {
	return files.Write(name, func(w io.Writer) error { return r.WriteTurntable(ctx, w, t) })
}

// WriteTurntable renders a turntable and encodes it. A turn takes about four seconds: with
// animations, the nearest whole number of their loops. A GIF's pixels are either opaque or clear,
// so a transparent background leaves out the floor's shadow.
func (r *Renderer) WriteTurntable(ctx context.Context, w io.Writer, t Turntable) error {
	if err := t.check(); err != nil {
		return err
	}
	orbit, ok := t.Camera.(Orbit)
	if t.Camera == nil {
		orbit, ok = r.DefaultOrbit(), true
	}
	if t.Frames == 0 {
		t.Frames = 60
	}
	width, height := t.size()
	switch {
	case !ok:
		return kilnerr.Invalid("a turntable needs an orbiting camera")
	case t.Frames < 0:
		return kilnerr.Invalid("a turntable cannot have %d frames", t.Frames)
	case t.Frames > 3600 || int64(t.Frames)*int64(width)*int64(height) > maxTurntablePixels:
		return kilnerr.Unsupported("%d frames of %dx%d are over the limit of 3600 frames or %d pixels in all", t.Frames, width, height, maxTurntablePixels)
	}
	loop, seconds := duration(t.Animations), float64(turnSeconds)
	if loop > 0 {
		seconds = loop * max(1, math.Round(seconds/loop))
	}
	o, img := t.Options, image.NewRGBA(image.Rect(0, 0, width, height))
	o.NoFloor = o.NoFloor || linear(o.Background, 1).W < 1
	orbit.Steady = true
	frame := func(i int) (*image.RGBA, error) {
		turned := orbit
		turned.Yaw -= 360 * float64(i) / float64(t.Frames)
		if o.Camera = turned; loop > 0 {
			o.Time = math.Mod(t.Time+seconds*float64(i)/float64(t.Frames), loop)
		}
		return img, r.Draw(ctx, img, o)
	}
	return encode.GIF(w, t.Frames, seconds, frame, func(done int) {
		if t.Progress != nil {
			t.Progress(done, t.Frames)
		}
	})
}
