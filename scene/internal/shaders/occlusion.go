package shaders

import "github.com/kiln/kiln/stages/sl"

// Ambient occlusion is found from a depth image, for the model and for the floor. Each texel of a
// 3x3 tile looks in its own directions, and Smooth averages the tile.

// GroupSide is the width and height of a workgroup.
const GroupSide = 8

// Survey describes a depth image.
type Survey struct {
	Size sl.IVec2
	// The distance from the camera is Depth.X·depth + Depth.Y, or its inverse in perspective.
	Depth       sl.Vec2
	Perspective float32 // 1 or 0
	Texel       float32 // its width on the stage, at distance 1 in perspective
	Reach       float32 // how far off a surface still casts shade
	Rays, Steps int32
	Blur        int32 // how far Smooth reaches: 1 for the tile, or 2 for that twice over
}

// Area is the depth image's description.
//
//kiln:uniform
var Area Survey

// Depths is the depth image. Zero is the background.
var Depths sl.Texture2D

// Rough holds, for each texel, how open it is and its distance, which is 0 for the background.
//
//kiln:buffer
var Rough []sl.Vec2

// Smoothed holds how open each texel is.
//
//kiln:buffer
var Smoothed []float32

func inArea(at sl.IVec2) sl.IVec2 { return at.Max(sl.IV2(0, 0)).Min(Area.Size.AddScalar(-1)) }

func index(at sl.IVec2) int { return int(at.Y*Area.Size.X + at.X) }

// phases returns two fractions that differ across a 3x3 tile.
func phases(at sl.IVec2) (turn, stride float32) {
	x, y := sl.Fract((float32(at.X)+0.5)/3), sl.Fract((float32(at.Y)+0.5)/3)
	return x + y/3, sl.Fract(x + y + x/3)
}

func rotate(v, by sl.Vec2) sl.Vec2 { return sl.V2(v.X*by.X-v.Y*by.Y, v.X*by.Y+v.Y*by.X) }

// seen returns the point that a texel shows, in the camera's axes with Z as its distance.
func seen(at sl.IVec2) sl.Vec3 {
	distance := Area.Depth.X*Depths.Fetch(inArea(at), 0).X + Area.Depth.Y
	width := Area.Texel
	if Area.Perspective != 0 {
		distance = 1 / distance
		width *= distance
	}
	return at.Float().AddScalar(0.5).Sub(Area.Size.Float().Scale(0.5)).Scale(width).Vec3(distance)
}

// along returns the step to the next texel on p's own surface, on whichever side that goes on.
func along(p sl.Vec3, at, step sl.IVec2) sl.Vec3 {
	ahead, behind := seen(at.Add(step)).Sub(p), p.Sub(seen(at.Sub(step)))
	return sl.Select(sl.Abs(ahead.Z) < sl.Abs(behind.Z), ahead, behind)
}

// Crevices finds how much of the sky nearby surfaces hide, from points on a spiral round each texel.
//
//kiln:compute workgroup=8,8
func Crevices(c sl.Compute) {
	at := c.Global.XY()
	if at.X >= Area.Size.X || at.Y >= Area.Size.Y {
		return
	}
	result := sl.V2(1, 0)
	if Depths.Fetch(at, 0).X > 0 {
		p := seen(at)
		inner := at.Max(sl.IV2(1, 1)).Min(Area.Size.AddScalar(-2))
		q := seen(inner)
		n := unit(along(q, inner, sl.IV2(0, 1)).Cross(along(q, inner, sl.IV2(1, 0))))
		width := Area.Texel * sl.Mix(1, p.Z, Area.Perspective)
		reach := min(Area.Reach, 0.2*width*float32(Area.Size.Y))
		turn, stride := phases(at)
		ray, shade := sl.V2(sl.Cos(2*sl.Pi*turn), sl.Sin(2*sl.Pi*turn)), float32(0)
		for i := range Area.Steps {
			part := (float32(i) + stride) / float32(Area.Steps)
			v := seen(at.Add(ray.Scale(1.5 + part*sl.Sqrt(part)*reach/width).Round().Int())).Sub(p)
			square := v.Dot(v) + 1e-12
			shade += sl.Saturate(v.Dot(n)*sl.InverseSqrt(square)-0.15) * sl.Saturate(1.5-0.6*square/(reach*reach))
			ray = rotate(ray, sl.V2(-0.7373688, 0.6754903)) // by the golden angle
		}
		result = sl.V2(max(1-1.7*shade/float32(Area.Steps), 0.25), p.Z)
	}
	Rough[index(at)] = result
}

// Footprint finds how much of the sky the model hides from the floor, given its depth as seen
// from below. Above each texel it is taken to be a column, of height Area.Reach at most.
//
//kiln:compute workgroup=8,8
func Footprint(c sl.Compute) {
	at := c.Global.XY()
	if at.X >= Area.Size.X || at.Y >= Area.Size.Y {
		return
	}
	turn, stride := phases(at)
	angle := 2 * sl.Pi / float32(Area.Rays)
	ray, next := sl.V2(sl.Cos(angle*turn), sl.Sin(angle*turn)), sl.V2(sl.Cos(angle), sl.Sin(angle))
	shade := float32(0)
	for range Area.Rays {
		most := float32(0)
		for i := range Area.Steps {
			part := (float32(i) + stride) / float32(Area.Steps)
			texels := 0.5 + part*part*0.3*float32(Area.Size.X)
			depth := Depths.Fetch(inArea(at.Add(ray.Scale(texels).Round().Int())), 0).X
			low := Area.Depth.X*depth + Area.Depth.Y
			high, square := min(low+Area.Reach, Area.Depth.Y), texels*texels*Area.Texel*Area.Texel
			// The column's share of the light from this direction, weighted by its cosine.
			hidden := square * (high*high - low*low) / ((square + low*low) * (square + high*high))
			most = max(most, hidden*(1-part*part))
		}
		shade += most
		ray = rotate(ray, next)
	}
	Rough[index(at)] = sl.V2(1-shade/float32(Area.Rays), 1)
}

func tent(i int32) float32 { return float32(min(3-max(i, -i), 2*Area.Blur-1)) }

// Smooth averages each texel with its neighbours on the same surface. The background takes its
// neighbours' values, since the edge pixels of the model read it.
//
//kiln:compute workgroup=8,8
func Smooth(c sl.Compute) {
	at := c.Global.XY()
	if at.X >= Area.Size.X || at.Y >= Area.Size.Y {
		return
	}
	distance := Rough[index(at)].Y
	sharpness := sl.Select(distance > 0, 1/(12*Area.Texel*sl.Mix(1, distance, Area.Perspective)), 0)
	sum, total := float32(1e-6), float32(1e-6)
	for y := -Area.Blur; y <= Area.Blur; y++ {
		for x := -Area.Blur; x <= Area.Blur; x++ {
			other := Rough[index(inArea(at.Add(sl.IV2(x, y))))]
			gap := (other.Y - distance) * sharpness
			weight := sl.Select(other.Y > 0, max(1-gap*gap, 0), 0) * tent(x) * tent(y)
			sum, total = sum+weight*other.X, total+weight
		}
	}
	Smoothed[index(at)] = sum / total
}

// FloorShade is what Smooth made of Footprint.
var FloorShade sl.Texture2D

// Backdrop describes a picture and what lies behind it.
type Backdrop struct {
	Size       sl.IVec2
	Stride     int32   // from one row of Pixels to the next
	Background sl.Vec4 // as it is stored
	// ToFloor has the rows of the projective map from the picture to FloorShade, both from -1 to 1.
	ToFloor [3]sl.Vec3
}

// Behind is the picture's backdrop.
//
//kiln:uniform
var Behind Backdrop

// Pixels is the picture.
//
//kiln:buffer
var Pixels []uint32

// FloorGroup is the width of Floor's workgroups.
const FloorGroup = 128

// Floor puts the background, with the shadow on it, behind a picture. The shadow fades out before
// the edges of the floor and of the picture, which can then stand on a page of the same colour.
//
//kiln:compute workgroup=128
func Floor(c sl.Compute) {
	const darkness, margin = 0.72, 0.2
	at := c.Global.XY()
	if at.X >= Behind.Size.X {
		return
	}
	pixel := at.Float().AddScalar(0.5).Div(Behind.Size.Float().Scale(0.5)).AddScalar(-1).Vec3(1)
	nearness, shade := Behind.ToFloor[2].Dot(pixel), float32(0)
	p := sl.V2(Behind.ToFloor[0].Dot(pixel), Behind.ToFloor[1].Dot(pixel)).Scale(1 / nearness)
	if nearness > 0 && p.Dot(p) < 1 {
		inset := sl.Splat2(1).Sub(pixel.XY().Abs()).SmoothStep(0, margin)
		shade = 1 - FloorShade.SampleLod(p.Scale(0.5).AddScalar(0.5), 0).X
		shade *= darkness * sl.Sqrt(max(shade, 0)) * inset.X * inset.Y * (1 - sl.SmoothStep(0.6, 1, p.Dot(p)))
	}
	i := at.Y*Behind.Stride + at.X
	front := sl.UnpackUnorm4x8(Pixels[i])
	Pixels[i] = sl.PackUnorm4x8(front.Add(Behind.Background.Mix(sl.V4(0, 0, 0, 1), shade).Scale(1 - front.W)))
}
