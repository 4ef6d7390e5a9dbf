package raster

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

func TestBytesBlendToTheNearestStep(t *testing.T) {
	const lanes = 16
	type arguments struct {
		source [4][lanes]float32
		stored [lanes][4]uint8
	}
	var a *arguments
	over := Equation{SrcAlpha, Add, OneMinusSrcAlpha}
	b := ir.NewBuilder("blend", lanes)
	m := mixer{b: b, equations: [4]Equation{over, over, {One, Add, SrcColor}, {Zero, Add, One}}}
	for c := range m.src {
		m.src[c] = b.Arg().LoadLanes(4 * lanes * c).AsF32()
	}
	at := int(unsafe.Offsetof(a.stored))
	b.Arg().StoreLanes(at, m.blend(format.RGBA8UNorm, []ir.I32{b.Arg().LoadLanes(at)})[0])
	routine, err := jit.Compile(jit.Best(), b.Finish())
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(9, 1))
	for range 2000 {
		var now arguments
		for i := range 4 * lanes {
			now.source[i%4][i/4], now.stored[i/4][i%4] = min(max(1.2*rng.Float32()-0.1, 0), 1), uint8(rng.IntN(256))
		}
		before := now.stored
		routine.Run(new(jit.Frame), unsafe.Pointer(&now), nil)
		for i := range 4 * lanes {
			lane, c := i/4, i%4
			src, alpha, dst := float64(now.source[c][lane]), float64(now.source[3][lane]), float64(before[lane][c])
			want := [4]float64{255*src*alpha + dst*(1-alpha), 255*src*alpha + dst*(1-alpha), min(255*src+dst*src, 255), dst}[c]
			if got := float64(now.stored[lane][c]); math.Abs(got-want) > 0.51 {
				t.Fatalf("channel %d: %v and %v with alpha %v give %v, want %v", c, src, dst, alpha, got, want)
			}
		}
	}
}
