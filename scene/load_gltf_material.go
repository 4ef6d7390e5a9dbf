package scene

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/gltf"
)

// textureSlot is a map of a material that waits for its image.
type textureSlot struct {
	to      **Texture
	texture *Texture
	picture *picture
}

func (g *gltfLoader) material(m *gltf.Material) (*Material, error) {
	base := or(m.PBR.BaseColorFactor, [4]float32{1, 1, 1, 1})
	glow, strength := m.EmissiveFactor, or(m.Extensions.Emissive.EmissiveStrength, 1)
	alpha, err := named[AlphaMode]("alphaMode", strings.ToUpper(cmp.Or(m.AlphaMode, "OPAQUE")), "OPAQUE", "MASK", "BLEND")
	out := &Material{
		Name:     m.Name,
		Color:    Linear{base[0], base[1], base[2], base[3]},
		Emissive: Linear{glow[0] * strength, glow[1] * strength, glow[2] * strength, 1},
		Metallic: or(m.PBR.MetallicFactor, 1), Roughness: or(m.PBR.RoughnessFactor, 1),
		Alpha: alpha, AlphaCutoff: or(m.AlphaCutoff, 0.5),
		DoubleSided: m.DoubleSided, Unlit: m.Extensions.Unlit != nil,
	}
	return out, cmp.Or(err,
		g.texture(&out.ColorMap, m.PBR.BaseColorTexture),
		g.texture(&out.MetallicRoughnessMap, m.PBR.MetallicRoughnessTexture),
		g.texture(&out.NormalMap, m.NormalTexture),
		g.texture(&out.OcclusionMap, m.OcclusionTexture),
		g.texture(&out.EmissiveMap, m.EmissiveTexture),
	)
}

// texture arranges for fillTextures to set a map, if the file has it.
func (g *gltfLoader) texture(to **Texture, info *gltf.TextureInfo) error {
	if info == nil {
		return nil
	}
	source, err := gltf.At(g.file.Textures, "textures", info.Index)
	if err != nil {
		return err
	}
	t, set := &Texture{Strength: cmp.Or(info.Scale, info.Strength)}, info.TexCoord
	if x := info.Extensions.Transform; x != nil {
		sin, cos := geom.Sincos(x.Rotation)
		scale := or(x.Scale, [2]float64{1, 1})
		t.Transform = &[2][3]float32{
			{float32(cos * scale[0]), float32(sin * scale[1]), float32(x.Offset[0])},
			{float32(-sin * scale[0]), float32(cos * scale[1]), float32(x.Offset[1])},
		}
		set = or(x.TexCoord, set)
	}
	if source.Sampler != nil {
		const nearest, clampToEdge, mirroredRepeat = 9728, 33071, 33648
		sampler, err := gltf.At(g.file.Samplers, "samplers", *source.Sampler)
		if err != nil {
			return err
		}
		wraps := map[gltf.Int]Wrap{clampToEdge: Clamp, mirroredRepeat: Mirror}
		t.WrapU, t.WrapV, t.Nearest = wraps[sampler.WrapS], wraps[sampler.WrapT], sampler.MagFilter == nearest
	}
	index := cmp.Or(source.Extensions.WebP.Source, source.Source)
	switch t.SecondUVs = set == 1; {
	case index == nil:
		g.warn("left out a texture: textures[%d] has no image that Kiln reads", info.Index)
	case set > 1:
		g.warn("left out a texture: textures[%d] uses TEXCOORD_%d, and Kiln reads two sets", info.Index, set)
	default:
		p, err := g.image(*index)
		g.slots = append(g.slots, textureSlot{to, t, p})
		return err
	}
	return nil
}

func (g *gltfLoader) image(index gltf.Int) (*picture, error) {
	source, err := gltf.At(g.file.Images, "images", index)
	if err != nil || g.images[index] != nil {
		return g.images[index], err
	}
	name := fmt.Sprintf("images[%d]", index)
	var data []byte
	if source.BufferView != nil {
		if data, err = g.file.View(*source.BufferView); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	} else if data, err = g.file.Fetch(source.URI); !strings.HasPrefix(source.URI, "data:") {
		name = source.URI
	}
	g.images[index] = g.picture(name, data, err)
	return g.images[index], nil
}

func (g *gltfLoader) fillTextures() {
	g.decodePictures()
	for _, slot := range g.slots {
		if slot.texture.Image = slot.picture.image; slot.texture.Image != nil {
			*slot.to = slot.texture
		}
	}
	// The glow of a material whose emissive map is missing would cover all of it.
	for i, m := range g.materials {
		if g.file.Materials[i].EmissiveTexture != nil && m.EmissiveMap == nil {
			m.Emissive = nil
		}
	}
}
