// Package studio is the built-in environment: a grey room with soft boxes, in which the camera
// stands at +Z and Y is up.
//
// It is stored ready for the split sum (Karis, "Real Shading in Unreal Engine 4", 2013): for each
// of several roughnesses, from 0 to 1, a square of half-precision radiances as GGX blurs them.
// The last is also the light on a matt surface. The shaders' StudioCoordinates lays out a square.
package studio

import (
	_ "embed"

	"github.com/kiln/kiln/scene/internal/shaders"
)

//go:generate go test -run TestStored -update

// Reflections holds all the squares.
//
//go:embed studio.bin
var Reflections []byte

// Irradiance returns the last square.
func Irradiance() []byte {
	return Reflections[len(Reflections)-len(Reflections)/shaders.StudioLevels:]
}

// The key light, which is not in the squares since it casts shadows.
const (
	KeyX, KeyY, KeyZ = -0.5, 0.72, 0.48 // towards it
	KeyLux           = 1.7
	KeySize          = 0.06
)
