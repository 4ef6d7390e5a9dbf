package shaders

import "github.com/kiln/kiln/stages/sl"

// The picture has four fragment shaders, each of which can do all that the one before does.
// A draw takes the first that suits it: what a shader might do, whatever Features says, decides
// what its vertices carry, whether it is shaded in quads, and whether hidden pixels are shaded.

// Flat shades a mesh that has only positions.
//
//kiln:fragment
func Flat(position sl.Vec3, f sl.Fragment) sl.Vec4 { return Plain(position, sl.Vec3{}, sl.Vec4{}, f) }

// Plain shades a mesh with no maps.
//
//kiln:fragment
func Plain(position, normal sl.Vec3, color sl.Vec4, f sl.Fragment) sl.Vec4 {
	return show(untextured(position, normal, tinted(color), f), f)
}

// Textured shades a mesh with no holes.
//
//kiln:fragment
func Textured(s Surface, f sl.Fragment) sl.Vec4 { return show(textured(s, f), f) }

// Holed shades any mesh.
//
//kiln:fragment
func Holed(s Surface, f sl.Fragment) sl.Vec4 {
	p := textured(s, f)
	cut(p.base.W, f)
	return show(p, f)
}

// point is a surface's shape and material at one place.
type point struct {
	base                                sl.Vec4
	position, toEye, plain, bent, glow  sl.Vec3 // the normal is bent by its map
	side, metallic, roughness, openness float32
}

func untextured(position, normal sl.Vec3, base sl.Vec4, f sl.Fragment) point {
	toEye := towardsEye(position)
	n, side := surfaceNormal(normal, toEye, f)
	return point{base, position, toEye, n, n, Material.Emissive, side, Material.Metallic, Material.Roughness, 1}
}

func textured(s Surface, f sl.Fragment) point {
	p := untextured(s.Position, s.Normal, baseColor(s), f)
	if has(HasNormalMap) {
		p.bent = bend(p.plain, p.side, s)
	}
	if has(HasMetallicRoughnessMap) {
		texel := MetallicRoughnessMap.Sample(coordinates(s, Material.Mappings[metallicRoughnessSlot]))
		p.metallic, p.roughness = p.metallic*texel.Z, p.roughness*texel.Y
	}
	if has(HasOcclusionMap) {
		p.openness = sl.Mix(1, OcclusionMap.Sample(coordinates(s, Material.Mappings[occlusionSlot])).X, Material.OcclusionStrength)
	}
	if has(HasEmissiveMap) {
		p.glow = p.glow.Mul(EmissiveMap.Sample(coordinates(s, Material.Mappings[emissiveSlot])).XYZ())
	}
	return p
}

// show returns what the picture stores for a point.
func show(p point, f sl.Fragment) sl.Vec4 {
	c := p.base.XYZ()
	if !has(Unlit) {
		c = toneMap(radiance(p, f).Scale(Frame.Exposure))
	}
	stored := sl.V4(encode(c.X), encode(c.Y), encode(c.Z), 1)
	if has(Blended) {
		return stored.Scale(sl.Saturate(p.base.W))
	}
	return stored
}

func radiance(p point, f sl.Fragment) sl.Vec3 {
	if has(Occluded) {
		p.openness = min(p.openness, Ambient.SampleLod(f.Coord.XY().Mul(Frame.PixelSize), 0).X)
	}
	base := p.base.XYZ()
	lit := reflector{p.bent, p.toEye, base.Scale(1 - p.metallic), sl.Splat3(0.04).Mix(base, p.metallic), p.roughness}
	key := direct(lit, Frame.KeyDirection, Frame.KeySize).Mul(Frame.KeyColor)
	if has(Shadowed) {
		key = key.Scale(keyVisibility(p.position, p.plain))
	}
	sum := p.glow.Add(key).Add(studio(lit, p.openness))
	if has(HasLamps) {
		for i := range len(Lamps) {
			sum = sum.Add(lamplight(lit, p.position, Lamps[i]))
		}
	}
	return sum
}
