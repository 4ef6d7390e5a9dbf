package scene

import (
	"image/color"
	"math"

	"github.com/kiln/kiln/internal/kilnerr"
)

// Options says how to draw a scene. The zero value gives a product picture: 1024 pixels square,
// on white, framed automatically and lit by a studio.
type Options struct {
	// Width and Height are at most [MaxSide], and 128 million pixels together.
	// If one is zero, it is the same as the other.
	Width, Height int
	// Camera is an [Orbit], a [LookAt] or one of [Scene.Cameras]. Nil is [Renderer.DefaultOrbit].
	Camera Camera
	// Background is white if nil. It may be [color.Transparent].
	Background color.Color

	// Animations play together, and Time is the moment to show, in seconds.
	Animations []*Animation
	Time       float64

	Lighting Lighting
	Exposure float64 // in stops: 1 doubles the light

	NoShadows   bool // leaves out every shadow
	NoFloor     bool // leaves out the shadow that the model casts on the floor under it
	NoAntialias bool // takes one sample in each pixel
	Wireframe   bool // draws the edges of the triangles over them

	// PointSize is the width of points in pixels. Zero chooses it from their number.
	PointSize float64
	// Data asks for [Picture].Data.
	Data bool
}

// Lighting chooses the lights.
type Lighting int

// The choices of lighting.
const (
	// AllLights adds the scene's lights to the studio, dimmed together if they would outshine it.
	AllLights Lighting = iota
	// StudioLights ignores the scene's lights. The studio turns with the camera.
	StudioLights
	// SceneLights uses only the scene's lights, at their own strength.
	SceneLights
)

// MaxSide is the most pixels on a side of a picture or a texture.
const MaxSide = 16384

const (
	defaultSide = 1024
	maxPixels   = 128_000_000 // four samples of each then fit in an image of package pipeline
)

// size returns the size of the picture.
func (o *Options) size() (width, height int) {
	switch {
	case o.Width == 0 && o.Height == 0:
		return defaultSide, defaultSide
	case o.Width == 0:
		return o.Height, o.Height
	case o.Height == 0:
		return o.Width, o.Width
	}
	return o.Width, o.Height
}

func (o *Options) check() error {
	switch width, height := o.size(); {
	case width < 0 || height < 0:
		return kilnerr.Invalid("the size %dx%d is negative", width, height)
	case width > MaxSide || height > MaxSide || width*height > maxPixels:
		return kilnerr.Unsupported("the size %dx%d is over the limit of %d pixels a side or %d in all", width, height, MaxSide, maxPixels)
	case !finite(o.Time):
		return kilnerr.Invalid("the time %v is not a finite number", o.Time)
	case !(math.Abs(o.Exposure) <= 64):
		return kilnerr.Invalid("the exposure %v is not between -64 and 64 stops", o.Exposure)
	case !(o.PointSize >= 0 && o.PointSize <= 64):
		return kilnerr.Invalid("the point size %v is not between 0 and 64 pixels", o.PointSize)
	case o.Lighting < AllLights || o.Lighting > SceneLights:
		return kilnerr.Invalid("unknown lighting %d", o.Lighting)
	}
	return nil
}

// finite reports whether all the values are numbers that single precision can hold.
func finite(values ...float64) bool {
	for _, x := range values {
		if !(math.Abs(x) <= math.MaxFloat32) {
			return false
		}
	}
	return true
}
