package gallery

import (
	"context"
	"image"
	"image/color"
	"math"
	"path/filepath"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene"
)

// Model returns an exhibit of a model file, which plays its first animation.
func Model(path string) Entry {
	return Entry{filepath.Base(path), "your model", func(_ context.Context, device *pipeline.Device) (Exhibit, error) {
		s, err := scene.Load(path)
		if err != nil {
			return nil, err
		}
		return newModel(device, s)
	}}
}

type model struct {
	renderer   *scene.Renderer
	orbit      scene.Orbit
	background color.Color
	animations []*scene.Animation
}

func newModel(device *pipeline.Device, s *scene.Scene) (*model, error) {
	r, err := scene.NewRenderer(s, device)
	if err != nil {
		return nil, err
	}
	m := &model{renderer: r, orbit: r.DefaultOrbit(), animations: s.Animations[:min(len(s.Animations), 1)]}
	m.orbit.Steady, m.orbit.Zoom = true, 1
	return m, nil
}

func (m *model) Draw(ctx context.Context, frame *image.RGBA, v View) error {
	orbit := m.orbit
	orbit.Yaw, orbit.Pitch = orbit.Yaw+v.Yaw, max(-90, min(orbit.Pitch+v.Pitch, 90))
	orbit.Zoom, orbit.Pan = orbit.Zoom*math.Exp2(v.Zoom), [2]float64{orbit.Pan[0] + v.Pan[0], orbit.Pan[1] + v.Pan[1]}
	options := scene.Options{Camera: orbit, Background: m.background, Animations: m.animations, Wireframe: v.Wireframe}
	for _, a := range m.animations {
		if a.Duration() > 0 {
			options.Time = math.Mod(v.Time, a.Duration())
		}
	}
	return m.renderer.Draw(ctx, frame, options)
}
