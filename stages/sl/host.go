package sl

import (
	"math"
	"sync"
)

// This file holds what only plain Go uses. The shader compiler does not see it.

// discard is the value that Discard panics with.
type discard struct{}

func (discard) Error() string { return "sl.Discard outside a shader: call it within sl.Discarded" }

var atomics sync.Mutex

func update[T Word](p *T, f func(T) T) T {
	atomics.Lock()
	defer atomics.Unlock()
	old := *p
	*p = f(old)
	return old
}

// via applies a function of double precision, which hides how machines differ in its last bit.
func via(f func(float64) float64, x float32) float32 { return float32(f(float64(x))) }

// pack clamps and scales numbers, and gives each an equal share of 32 bits.
func pack(lo, scale float32, parts ...float32) (p uint32) {
	width := 32 / len(parts)
	for i, x := range parts {
		if !IsNaN(x) {
			p |= uint32(int32(Round(Clamp(x, lo, 1)*scale))) & (1<<width - 1) << (i * width)
		}
	}
	return p
}

func toHalf(x float32) uint32 {
	sign, size := math.Float32bits(x)>>16&0x8000, math.Abs(float64(x))
	switch {
	case IsNaN(x):
		return 0x7e00
	case size >= 65520:
		return sign | 0x7c00
	}
	exponent := math.Ilogb(max(size, 0x1p-14))
	return sign | (uint32(exponent+14)<<10 + uint32(math.RoundToEven(math.Ldexp(size, 10-exponent))))
}

func fromHalf(h uint32) float32 {
	sign := h & 0x8000 << 16
	if h&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | h&0x3ff<<13)
	}
	return math.Float32frombits(sign|h&0x7fff<<13) * 0x1p112
}

// adjugateRows returns, as columns, the rows of m's inverse times its determinant.
func adjugateRows(m Mat4) Mat4 {
	a, b, c, d := m[0].XYZ(), m[1].XYZ(), m[2].XYZ(), m[3].XYZ()
	ab, cd := a.Cross(b), c.Cross(d)
	u, v := a.Scale(m[1].W).Sub(b.Scale(m[0].W)), c.Scale(m[3].W).Sub(d.Scale(m[2].W))
	return Mat4{
		b.Cross(v).Add(cd.Scale(m[1].W)).Vec4(-b.Dot(cd)),
		v.Cross(a).Sub(cd.Scale(m[0].W)).Vec4(a.Dot(cd)),
		d.Cross(u).Add(ab.Scale(m[3].W)).Vec4(-d.Dot(ab)),
		u.Cross(c).Sub(ab.Scale(m[2].W)).Vec4(c.Dot(ab)),
	}
}

func (t Texels[T]) size() IVec3 {
	if t.Width <= 0 || t.Height <= 0 {
		return IVec3{}
	}
	return IVec3{int32(t.Width), int32(t.Height), int32(len(t.Data) / t.Width / t.Height)}
}

// find returns a texel's address, or nil outside the image.
func (t Texels[T]) find(p IVec3) *T {
	if p.Max(IVec3{}) != p || p.Min(t.size().AddScalar(-1)) != p {
		return nil
	}
	return &t.Data[(int(p.Z)*t.Height+int(p.Y))*t.Width+int(p.X)]
}

func (t Texels[T]) at(p IVec3) (texel T) {
	if found := t.find(p); found != nil {
		texel = *found
	}
	return texel
}

func (t Texels[T]) set(p IVec3, texel T) {
	if found := t.find(p); found != nil {
		*found = texel
	}
}

func (t Texels[T]) layer(z float32) int32 { return int32(Clamp(Round(z), 0, float32(t.size().Z-1))) }

func level[T any](levels []Texels[T], lod int) Texels[T] {
	if lod < 0 || lod >= len(levels) {
		return Texels[T]{}
	}
	return levels[lod]
}

// taps returns the two texels that u lies between along an axis of n, and the weight of the second.
func (s Sampler) taps(u float32, n int32) (first, second int32, weight float32) {
	wrap := func(i float32) int32 {
		if s.Clamp {
			return int32(Clamp(i, 0, float32(n-1)))
		}
		return int32(Mod(i, float32(max(n, 1))))
	}
	x := float32(u*float32(n)) - 0.5
	if weight = Fract(x); s.Nearest {
		weight = Step(0.5, weight)
	}
	return wrap(Floor(x)), wrap(Floor(x) + 1), weight
}

// footprint returns the four texels around uv, row by row, and the weights of the right and the lower ones.
func footprint[T any](t Texels[T], s Sampler, uv Vec2, z int32) ([4]T, Vec2) {
	x0, x1, wx := s.taps(uv.X, int32(t.Width))
	y0, y1, wy := s.taps(uv.Y, int32(t.Height))
	return [4]T{t.at(IV3(x0, y0, z)), t.at(IV3(x1, y0, z)), t.at(IV3(x0, y1, z)), t.at(IV3(x1, y1, z))}, Vec2{wx, wy}
}

func same(v Vec4) Vec4 { return v }

func bilinear[T any](t Texels[T], s Sampler, uv Vec2, z int32, color func(T) Vec4) Vec4 {
	q, w := footprint(t, s, uv, z)
	return color(q[0]).Mix(color(q[1]), w.X).Mix(color(q[2]).Mix(color(q[3]), w.X), w.Y)
}

func mipmap(levels []Texels[Vec4], s Sampler, lod float32, filter func(Texels[Vec4]) Vec4) Vec4 {
	if lod = Clamp(lod, 0, float32(len(levels)-1)); s.Nearest {
		lod = Ceil(lod - 0.5)
	}
	return filter(level(levels, int(lod))).Mix(filter(level(levels, int(Ceil(lod)))), Fract(lod))
}

// cubeFace returns where a direction meets a cube, as coordinates on a face and the face's number.
func cubeFace(d Vec3) Vec3 {
	on := func(face, major, s, t float32) Vec3 {
		if major < 0 {
			face++
		}
		return V2(s, t).DivScalar(2 * Abs(major)).AddScalar(0.5).Vec3(face)
	}
	switch a := d.Abs(); {
	case a.Z >= a.X && a.Z >= a.Y:
		return on(4, d.Z, d.X*Sign(d.Z), -d.Y)
	case a.Y >= a.X:
		return on(2, d.Y, d.X, d.Z*Sign(d.Y))
	}
	return on(0, d.X, -d.Z*Sign(d.X), -d.Y)
}
