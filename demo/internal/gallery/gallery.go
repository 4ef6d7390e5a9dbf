// Package gallery holds what the demo shows: an exhibit for each stage of the pipeline, model files, and a user's shader.
package gallery

import (
	"context"
	"image"

	"github.com/kiln/kiln/pipeline"
)

// A View is how far the user has moved from an exhibit's own camera, and the switches.
type View struct {
	Yaw, Pitch float64    // in degrees
	Zoom       float64    // 1 doubles the size
	Pan        [2]float64 // in heights of the picture, right and up
	Time       float64    // in seconds
	Wireframe  bool
}

// An Exhibit draws frames of any size.
type Exhibit interface {
	Draw(ctx context.Context, frame *image.RGBA, v View) error
}

// An Entry is an exhibit that has not been made yet.
type Entry struct {
	Name, About string
	Open        func(context.Context, *pipeline.Device) (Exhibit, error)
}

// Entries lists the built-in exhibits.
var Entries = []Entry{
	{"pottery", "metallic-roughness materials", openPottery},
	{"terrain", "tessellation", openTerrain},
	{"grass", "a geometry shader", openGrass},
	{"particles", "a compute shader", openParticles},
}
