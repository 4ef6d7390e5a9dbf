package shaders

import "github.com/kiln/kiln/stages/sl"

// Setting holds the camera and the lights.
type Setting struct {
	Eye       sl.Vec4 // W is 0 for an orthographic camera, which is far off in that direction
	Backward  sl.Vec3 // against the camera's gaze
	EyeDepth  float32 // of the stage's origin
	ToWorld   sl.Mat4 // turns the stage's axes into the scene's
	Radius    float32 // the stage's unit, in the scene's
	PixelSize sl.Vec2 // as a part of the picture
	Exposure  float32

	Studio     float32 // the strength of the environment
	StudioTurn sl.Vec2 // its right-hand direction, as X and Z

	KeyDirection, KeyColor sl.Vec3 // of the light that casts shadows
	KeySize                float32 // the roughness that stands for its width
	KeyTransform           sl.Mat4 // to the texels and depth of KeyDepth
	KeySide                int32   // of KeyDepth, in texels
	KeyBlur                int32   // how many of them the filter reaches each way
}

// Frame is the setting of all draws.
//
//kiln:uniform
var Frame Setting

// Lamp is a punctual light.
type Lamp struct {
	Position     sl.Vec4 // W is 0 for a directional light, which is far off in that direction
	Color        sl.Vec3
	InverseRange float32
	Cone         sl.Vec4 // its dot product with (the direction to the lamp, 1) fades a spot light
}

// Lamps has the scene's lights.
//
//kiln:buffer
var Lamps []Lamp

// KeyDepth is the key light's shadow map.
//
//kiln:buffer
var KeyDepth []float32

var (
	// Reflections holds the studio as mirrors of rising roughness see it: see package studio.
	Reflections sl.Texture3D
	// Irradiance holds the studio as a matt surface sees it.
	Irradiance sl.Texture2D
	// Ambient says how open to the studio each part of the picture is.
	Ambient sl.Texture2D
)

// The size of Reflections.
const (
	StudioSide   = 96
	StudioLevels = 8
)

func towardsEye(p sl.Vec3) sl.Vec3 { return unit(Frame.Eye.XYZ().Sub(p.Scale(Frame.Eye.W))) }

// reflector is a point of a surface, ready to be lit.
type reflector struct {
	normal, toEye     sl.Vec3
	diffuse, specular sl.Vec3
	roughness         float32
}

// direct returns the radiance for one lux from a direction, by appendix B of the glTF specification.
func direct(r reflector, toLight sl.Vec3, size float32) sl.Vec3 {
	half := unit(toLight.Add(r.toEye))
	nl, nv, nh := max(r.normal.Dot(toLight), 0), max(r.normal.Dot(r.toEye), 1e-3), sl.Saturate(r.normal.Dot(half))
	alpha := min(r.roughness*r.roughness+size, 1)
	a2 := alpha * alpha
	spread := nh*nh*(a2-1) + 1
	masking := nl*sl.Sqrt(nv*nv*(1-a2)+a2) + nv*sl.Sqrt(nl*nl*(1-a2)+a2)
	lobe := 0.5 * a2 / (spread * spread * masking)
	grazing := 1 - sl.Saturate(half.Dot(r.toEye))
	grazing *= grazing * grazing * grazing * grazing
	fresnel := r.specular.Mix(sl.Splat3(1), grazing)
	return r.diffuse.Scale(0.96 * (1 - grazing)).Add(fresnel.Scale(lobe)).Scale(nl / sl.Pi)
}

// lamplight follows KHR_lights_punctual.
func lamplight(r reflector, p sl.Vec3, lamp Lamp) sl.Vec3 {
	toLight := lamp.Position.XYZ().Sub(p.Scale(lamp.Position.W))
	square := max(toLight.Dot(toLight), 1e-12)
	toLight = toLight.Scale(sl.InverseSqrt(square))
	reach := square * lamp.InverseRange * lamp.InverseRange
	cone := sl.Saturate(lamp.Cone.Dot(toLight.Vec4(1)))
	return direct(r, toLight, 0.004).Mul(lamp.Color).Scale(sl.Saturate(1-reach*reach) * cone * cone / square)
}

// StudioCoordinates unfolds the sphere of directions into a square, as an octahedron with up at
// its middle. The outermost texels' centres lie on the folds, so no seam shows.
func StudioCoordinates(d sl.Vec3) sl.Vec2 {
	p := d.XZ().Scale(1 / max(sl.Abs(d.X)+sl.Abs(d.Y)+sl.Abs(d.Z), 1e-9))
	fold := sl.Select(d.Y < 0, 1-sl.Abs(p.X)-sl.Abs(p.Y), 0)
	p = sl.V2(p.X+sl.Select(p.X < 0, -fold, fold), p.Y+sl.Select(p.Y < 0, -fold, fold))
	return p.Scale(0.5 * (StudioSide - 1) / StudioSide).AddScalar(0.5)
}

func inStudio(d sl.Vec3) sl.Vec2 {
	t := Frame.StudioTurn
	return StudioCoordinates(sl.V3(d.X*t.X+d.Z*t.Y, d.Y, d.Z*t.X-d.X*t.Y))
}

// studio returns the radiance due to the environment, by the split sum with Karis's fit of its
// second factor ("Physically Based Shading on Mobile", 2014).
func studio(r reflector, openness float32) sl.Vec3 {
	nv := sl.Saturate(r.normal.Dot(r.toEye))
	fit := sl.V4(-1, -0.0275, -0.572, 0.022).Scale(r.roughness).Add(sl.V4(1, 0.0425, 1.04, -0.04))
	edge := 1.04 * (min(fit.X*fit.X, sl.Exp2(-9.28*nv))*fit.X + fit.Y)
	scale, bias := fit.Z-edge, fit.W+edge
	// Light that the fit loses between the facets of a rough surface comes back.
	mirrored := r.specular.Scale(scale).AddScalar(bias).Mul(r.specular.Scale(1/(scale+bias) - 1).AddScalar(1))

	// A rough lobe leans from the mirror direction towards the normal.
	direction := r.toEye.Neg().Reflect(r.normal).Mix(r.normal, r.roughness*r.roughness*r.roughness)
	level := (r.roughness*(StudioLevels-1) + 0.5) / StudioLevels
	gloss := Reflections.SampleLod(inStudio(direction).Vec3(level), 0).X
	matt := Irradiance.SampleLod(inStudio(r.normal), 0).X
	diffuse := r.diffuse.Mul(sl.Splat3(1).Sub(mirrored))
	return mirrored.Scale(gloss).Add(diffuse.Scale(matt)).Scale(openness * Frame.Studio)
}

// keyVisibility returns how much of the key light reaches p, through a tent filter. Each texel is
// compared at the depth that the surface's own plane has there, so that a slope does not shade itself.
func keyVisibility(p, n sl.Vec3) float32 {
	sum, facing, blur := float32(0), n.Dot(Frame.KeyDirection), float32(Frame.KeyBlur)
	if facing > 0 {
		texel := 1 / float32(Frame.KeySide)
		at := Frame.KeyTransform.Point(p.Add(n.Scale(texel * (6 - 3*facing))))
		tilt := Frame.KeyTransform.Direction(n)
		slope := tilt.XY().Scale(-texel/tilt.Z).Clamp(-2, 2).Scale(texel)
		first := at.XY().AddScalar(0.5-blur).Floor().Clamp(0, float32(Frame.KeySide-2*Frame.KeyBlur))
		start, corner := int32(first.Y)*Frame.KeySide+int32(first.X), first.AddScalar(0.5).Sub(at.XY())
		for y := range 2 * Frame.KeyBlur {
			dy, row := corner.Y+float32(y), float32(0)
			for x := range 2 * Frame.KeyBlur {
				dx := corner.X + float32(x)
				lit := at.Z+max(slope.Dot(sl.V2(dx, dy)), 0)+1.25*texel >= KeyDepth[start+y*Frame.KeySide+x]
				row += sl.Select(lit, max(blur-sl.Abs(dx), 0), 0)
			}
			sum += row * max(blur-sl.Abs(dy), 0)
		}
	}
	// A normal map may catch the light where the surface itself has just turned from it.
	return sum / (blur * blur * blur * blur) * sl.Saturate(8*facing)
}

// toneMap is Khronos PBR Neutral, which shows base colours as they are and compresses highlights.
func toneMap(c sl.Vec3) sl.Vec3 {
	const knee, desaturation = 0.76, 0.15
	c = c.Clamp(0, 1e9)
	least := min(c.X, c.Y, c.Z, 0.08)
	c = c.AddScalar(6.25*least*least - least)
	peak := max(c.X, c.Y, c.Z, knee)
	shown := 1 - (1-knee)*(1-knee)/(peak+1-2*knee)
	return c.Scale(shown/peak).Mix(sl.Splat3(shown), 1-1/(desaturation*(peak-shown)+1))
}

// encode is the sRGB transfer function.
func encode(x float32) float32 {
	x = sl.Saturate(x)
	return sl.Select(x <= 0.0031308, 12.92*x, 1.055*sl.Pow(max(x, 0.0031308), 1/2.4)-0.055)
}
