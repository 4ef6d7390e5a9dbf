package scenes

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"github.com/kiln/kiln/stages/sl"
)

// A picture is a square of texels, whose side is a power of two.
type picture struct {
	size   int
	texels []sl.Vec4
}

// noise returns a seamless opaque picture with channels from 0 to 1, made of waves of up to the given frequency.
func (b *builder) noise(size int, highest float64) picture {
	p, lo, hi := picture{size, make([]sl.Vec4, size*size)}, float32(math.Inf(1)), float32(math.Inf(-1))
	redGreen, blue := b.waves(size, highest), b.waves(size, highest)
	for i := range p.texels {
		t := sl.V4(float32(real(redGreen[i])), float32(imag(redGreen[i])), float32(real(blue[i])), 0)
		p.texels[i], lo, hi = t, min(lo, t.X, t.Y, t.Z), max(hi, t.X, t.Y, t.Z)
	}
	for i, t := range p.texels {
		p.texels[i] = t.XYZ().AddScalar(-lo).DivScalar(hi - lo).Vec4(1)
	}
	return p
}

// waves adds up random waves, whose height falls as their frequency to the power 1.5.
func (b *builder) waves(size int, highest float64) []complex128 {
	field := make([]complex128, size*size)
	for i := range field {
		x, y := min(i%size, size-i%size), min(i/size, size-i/size)
		if f := math.Sqrt(float64(x*x + y*y)); f > 0 && f < highest {
			field[i] = complex(b.random.NormFloat64(), b.random.NormFloat64()) * complex(math.Pow(max(f, 2), -1.5), 0)
		}
	}
	for range 2 {
		for row := range slices.Chunk(field, size) {
			fourier(row)
		}
		for y := range size {
			for x := range y {
				field[y*size+x], field[x*size+y] = field[x*size+y], field[y*size+x]
			}
		}
	}
	return field
}

// fourier turns the heights of waves into their sum, by Cooley and Tukey's method.
func fourier(x []complex128) {
	for i := range x {
		if j := int(bits.Reverse32(uint32(i)) >> (33 - bits.Len(uint(len(x))))); i < j {
			x[i], x[j] = x[j], x[i]
		}
	}
	for half := 1; half < len(x); half *= 2 {
		step := cmplx.Rect(1, math.Pi/float64(half))
		for part := range slices.Chunk(x, 2*half) {
			turn := complex(1, 0)
			for i := range half {
				even, odd := part[i], part[i+half]*turn
				part[i], part[i+half], turn = even+odd, even-odd, turn*step
			}
		}
	}
}

// faded makes p transparent outside a disc.
func (p picture) faded() picture {
	for i := range p.texels {
		at := sl.V2(float32(i%p.size), float32(i/p.size)).Scale(2 / float32(p.size-1)).AddScalar(-1)
		p.texels[i].W = sl.Saturate(1.6 - 1.6*at.Length())
	}
	return p
}

func (p picture) halved() picture {
	half := picture{p.size / 2, make([]sl.Vec4, len(p.texels)/4)}
	for i := range half.texels {
		block := p.texels[2*(i/half.size*p.size+i%half.size):]
		half.texels[i] = block[0].Add(block[1]).Add(block[p.size]).Add(block[p.size+1]).Scale(0.25)
	}
	return half
}

// mipmapped returns all the levels of p with 8 bits a channel, one after another, and how many there are.
func (p picture) mipmapped() (data []byte, levels int) {
	for ; p.size > 0; p, levels = p.halved(), levels+1 {
		for _, t := range p.texels {
			data = binary.LittleEndian.AppendUint32(data, sl.PackUnorm4x8(t))
		}
	}
	return data, levels
}
