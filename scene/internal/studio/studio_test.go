package studio

import (
	"encoding/binary"
	"flag"
	"math"
	"os"
	"testing"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/shaders"
	"github.com/kiln/kiln/stages/sl"
)

var update = flag.Bool("update", false, "write studio.bin anew")

const side = shaders.StudioSide

// softBox is a glowing rectangle at distance 1.
type softBox struct {
	place                           geom.Affine
	halfWidth, halfHeight, radiance float64
}

func box(towards geom.Vec, halfWidth, halfHeight, radiance float64) softBox {
	return softBox{geom.Aim(geom.Vec{}, towards, geom.Vec{0, 1, 0}).InverseRigid(), halfWidth, halfHeight, radiance}
}

var boxes = []softBox{
	box(geom.Vec{KeyX, KeyY, KeyZ}, 0.34, 0.26, 2.2), // round the key light
	box(geom.Vec{0.15, 1, -0.35}, 0.6, 0.35, 1.3),    // overhead
	box(geom.Vec{1, 0.2, 0.45}, 0.2, 0.55, 1.5),      // fill
	box(geom.Vec{-0.25, 0.1, 1}, 0.55, 0.35, 0.75),   // beside the camera
	box(geom.Vec{-1, 0.15, -0.7}, 0.13, 0.6, 3.5),    // two rims
	box(geom.Vec{0.85, 0.3, -1}, 0.13, 0.6, 4),
}

func smooth(from, to, x float64) float64 {
	t := max(0, min((x-from)/(to-from), 1))
	return t * t * (3 - 2*t)
}

// room returns the radiance in a direction.
func room(d geom.Vec) float64 {
	const floor, wall, ceiling = 0.46, 0.2, 0.4
	sum := wall + (floor-wall)*smooth(0.02, -0.3, d[1]) + (ceiling-wall)*smooth(0.05, 0.9, d[1])
	for _, b := range boxes {
		if p := b.place.Direction(d); p[2] < 0 {
			x, y := math.Abs(p[0]/p[2]), math.Abs(p[1]/p[2])
			sum += b.radiance * smooth(0.05, -0.05, x-b.halfWidth) * smooth(0.05, -0.05, y-b.halfHeight)
		}
	}
	return sum
}

// direction returns what the centre of a texel looks at.
func direction(x, y int) geom.Vec {
	u, v := 2*float64(x)/(side-1)-1, 2*float64(y)/(side-1)-1
	up := 1 - math.Abs(u) - math.Abs(v)
	fold := min(up, 0)
	return geom.Vec{u - math.Copysign(fold, u), up, v - math.Copysign(fold, v)}.Unit()
}

// blur returns the room as a rough mirror that faces n sees it, from a Fibonacci lattice of facets.
func blur(n geom.Vec, roughness float64) float64 {
	const samples = 4096
	frame, a2 := geom.Aim(geom.Vec{}, n.Scale(-1), geom.Vec{0, 1, 0}), math.Pow(roughness, 4)
	var sum, total float64
	for i := range samples {
		u := (float64(i) + 0.5) / samples
		cos2 := (1 - u) / (1 + (a2-1)*u) // of the facet's tilt; the ray turns twice as far
		if cos := 2*cos2 - 1; cos > 0 {
			y, x := math.Sincos(float64(i) * math.Pi * (3 - math.Sqrt(5)))
			sin := math.Sqrt(max(0, 1-cos*cos))
			sum, total = sum+cos*room(frame.Direction(geom.Vec{sin * x, sin * y, cos})), total+cos
		}
	}
	return sum / total
}

func texel(i int) float64 {
	return blur(direction(i%side, i/side%side), float64(i/(side*side))/(shaders.StudioLevels-1))
}

func TestStored(t *testing.T) {
	const count = side * side * shaders.StudioLevels
	if *update {
		Reflections = nil
		for i := range count {
			Reflections = binary.LittleEndian.AppendUint16(Reflections, uint16(sl.PackHalf2x16(sl.V2(float32(texel(i)), 0))))
		}
		if err := os.WriteFile("studio.bin", Reflections, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if len(Reflections) != 2*count {
		t.Fatalf("studio.bin has %d bytes, want %d: run go generate", len(Reflections), 2*count)
	}
	for i := 0; i < count; i += 307 {
		got, want := float64(sl.UnpackHalf2x16(uint32(binary.LittleEndian.Uint16(Reflections[2*i:]))).X), texel(i)
		if math.Abs(got-want) > want/1000 {
			t.Fatalf("texel %d is %v, want %v: run go generate", i, got, want)
		}
	}
}

func TestShadersFindEachTexel(t *testing.T) {
	for y := 1; y < side-1; y++ {
		for x := 1; x < side-1; x++ {
			got := shaders.StudioCoordinates(direction(x, y).Vec3()).Scale(side)
			if want := sl.V2(float32(x)+0.5, float32(y)+0.5); got.Distance(want) > 1e-3 {
				t.Fatalf("the direction of texel %v is looked up at %v", want, got)
			}
		}
	}
}
