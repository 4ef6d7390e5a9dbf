package texture

import (
	"math"

	"github.com/kiln/kiln/internal/irtest"
)

// reference samples as the Vulkan specification's chapter on image operations says, in float64.
type reference struct {
	View
	SamplerInfo
}

// probe is the operands of one lane.
type probe struct {
	coord   [4]float64
	offset  [3]int
	lod     float64
	dref    float64
	compare bool
}

func (r *reference) texelBytes(l int, at [3]int) []byte {
	level := r.Levels[l]
	return r.Pix[level.Offset+at[2]*level.SliceStride+at[1]*level.RowStride+at[0]*r.Format.Size():][:r.Format.Size()]
}

func (r *reference) extent(l int) [3]int {
	w, h, d := r.Extent(l)
	return [3]int{w, h, d}
}

func wrapTexel(mode Address, i, n int) int {
	mirror := func(i int) int { return max(i, -1-i) }
	switch mode {
	case Repeat:
		return (i%n + n) % n
	case MirroredRepeat:
		return n - 1 - mirror((i%(2*n)+2*n)%(2*n)-n)
	case ClampToEdge:
		return min(max(i, 0), n-1)
	case MirrorClampToEdge:
		return min(mirror(i), n-1)
	}
	return i
}

func direction(face int, s, t float64) [3]float64 {
	return [6][3]float64{{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}[face]
}

// onFace returns the face that a direction points at, and the position there from 0 to 1.
func onFace(d [3]float64) (face int, u, v float64) {
	dot := func(e [3]float64) float64 { return d[0]*e[0] + d[1]*e[1] + d[2]*e[2] }
	for f := range 6 {
		if dot(direction(f, 0, 0)) >= dot(direction(face, 0, 0)) {
			face = f
		}
	}
	major := dot(direction(face, 0, 0))
	return face, dot(direction(face, 1, 0)) / major / 2, dot(direction(face, 0, 1)) / major / 2
}

// texel returns texel at of a layer, wrapped, replaced by the border and compared.
func (r *reference) texel(p probe, l, layer int, at [3]int) (texel [4]float64) {
	extent, inside := r.extent(l), true
	if n := extent[0]; r.Kind.Cube() {
		if at[0] < 0 || at[0] >= n {
			at[1] = wrapTexel(ClampToEdge, at[1], n)
		}
		centre := func(i int) float64 { return (float64(i)+0.5)/float64(n)*2 - 1 }
		face, u, v := onFace(direction(layer%6, centre(at[0]), centre(at[1])))
		at[0], at[1], layer = int(u*float64(n)), int(v*float64(n)), layer/6*6+face
	}
	for a := range r.Kind.axes() {
		at[a] = wrapTexel(r.Address[a], at[a], extent[a])
		inside = inside && at[a] >= 0 && at[a] < extent[a]
	}
	if r.Kind != Kind3D {
		at[2] = layer
	}
	if inside {
		texel = irtest.Decode(r.Format, r.texelBytes(l, at))
	} else {
		texel = [4]float64{3: 1}
		copy(texel[:r.Format.Channels()], [3][]float64{{0, 0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1, 1}}[r.Border/2])
	}
	if p.compare {
		dref := p.dref
		if r.Format.DepthBits() < 32 {
			dref = min(max(dref, 0), 1)
		}
		// A comparison's bits stand for less, equal and greater.
		if r.Compare&1 != 0 && dref < texel[0] || r.Compare&2 != 0 && dref == texel[0] || r.Compare&4 != 0 && dref > texel[0] {
			return [4]float64{1, 0, 0, 1}
		}
		return [4]float64{3: 1}
	}
	return texel
}

// position returns a probe's layer, and its position in texels of a level.
func (r *reference) position(p probe, l int) (layer int, x [3]float64) {
	layers := r.Depth
	if r.Kind.Cube() {
		layers /= 6
	}
	if r.Kind.Arrayed() {
		layer = wrapTexel(ClampToEdge, int(math.RoundToEven(p.coord[r.Kind.Coords()])), layers)
	}
	if r.Kind.Cube() {
		face, u, v := onFace([3]float64(p.coord[:3]))
		layer, p.coord, p.offset = 6*layer+face, [4]float64{u, v}, [3]int{}
	}
	for a := range r.Kind.axes() {
		x[a] = p.coord[a]*float64(r.extent(l)[a]) + float64(p.offset[a])
	}
	return layer, x
}

func (r *reference) filter(p probe, l int, filter Filter) (sum [4]float64) {
	layer, x := r.position(p, l)
	if filter == Nearest {
		return r.texel(p, l, layer, [3]int{int(math.Floor(x[0])), int(math.Floor(x[1])), int(math.Floor(x[2]))})
	}
	for corner := range 1 << r.Kind.axes() {
		at, weight := [3]int{}, 1.0
		for a := range r.Kind.axes() {
			at[a] = int(math.Floor(x[a]-0.5)) + corner>>a&1
			weight *= 1 - math.Abs(x[a]-0.5-float64(at[a]))
		}
		for c, v := range r.texel(p, l, layer, at) {
			sum[c] += weight * v
		}
	}
	return sum
}

func (r *reference) sample(p probe) (texel [4]float64) {
	lod := min(max(p.lod+float64(r.LodBias), float64(r.MinLod)), float64(r.MaxLod))
	filter := r.Min
	if lod <= 0 {
		filter = r.Mag
	}
	level := min(max(lod, 0), float64(len(r.Levels)-1))
	if r.Mip == Nearest {
		return r.filter(p, int(math.Ceil(level+0.5))-1, filter)
	}
	fine, coarse := r.filter(p, int(level), filter), r.filter(p, int(math.Ceil(level)), filter)
	for c := range texel {
		texel[c] = fine[c] + (coarse[c]-fine[c])*(level-math.Floor(level))
	}
	return texel
}

func (r *reference) gather(p probe, channel int) (texels [4]float64) {
	layer, x := r.position(p, 0)
	for i, corner := range [4][2]int{{0, 1}, {1, 1}, {1, 0}, {0, 0}} {
		at := [3]int{int(math.Floor(x[0]-0.5)) + corner[0], int(math.Floor(x[1]-0.5)) + corner[1]}
		texels[i] = r.texel(p, 0, layer, at)[channel]
	}
	return texels
}
