package gltf

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
)

// Int is a count, an offset or an index: a whole number from 0 to 2^31-1, which may be written as 3.0.
type Int int

// UnmarshalJSON implements [json.Unmarshaler].
func (i *Int) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil || x < 0 || x > math.MaxInt32 || x != math.Trunc(x) {
		return &json.UnmarshalTypeError{Value: string(text[:min(len(text), 40)]), Type: reflect.TypeFor[Int]()}
	}
	*i = Int(x)
	return nil
}

// Document holds the parts of a file's JSON that Kiln uses, under the specification's names.
// A pointer is nil where the property is absent.
type Document struct {
	Asset                              struct{ Version, MinVersion string }
	ExtensionsUsed, ExtensionsRequired []string

	Scene      *Int
	Scenes     []struct{ Nodes []Int }
	Nodes      []Node
	Meshes     []Mesh
	Skins      []Skin
	Animations []Animation
	Cameras    []Camera

	Materials []Material
	Textures  []Texture
	Samplers  []struct{ MagFilter, WrapS, WrapT Int }
	Images    []Image

	Accessors   []Accessor
	BufferViews []BufferView
	Buffers     []struct {
		URI        string
		ByteLength Int
	}

	Extensions struct {
		Punctual struct{ Lights []Light } `json:"KHR_lights_punctual"`
	}
}

// Node is an element of "nodes".
type Node struct {
	Name               string
	Children           []Int
	Mesh, Skin, Camera *Int
	Matrix             *[16]float64
	Translation        [3]float64
	Rotation           [4]float64
	Scale              *[3]float64
	Weights            []float64
	Extensions         struct {
		Punctual struct{ Light *Int } `json:"KHR_lights_punctual"`
	}
}

// Mesh is an element of "meshes".
type Mesh struct {
	Name       string
	Primitives []Primitive
	Weights    []float64
}

// Primitive is an element of a mesh's "primitives".
type Primitive struct {
	Attributes              map[string]Int
	Indices, Material, Mode *Int
	Targets                 []map[string]Int
}

// Skin is an element of "skins".
type Skin struct {
	Joints              []Int
	InverseBindMatrices *Int
}

// Animation is an element of "animations".
type Animation struct {
	Name     string
	Channels []struct {
		Sampler Int
		Target  struct {
			Node *Int
			Path string
		}
	}
	Samplers []struct {
		Input, Output Int
		Interpolation string
	}
}

// Camera is an element of "cameras".
type Camera struct {
	Name                      string
	Perspective, Orthographic *struct{ YFOV, YMag, ZNear, ZFar float64 }
}

// Light is a light of KHR_lights_punctual.
type Light struct {
	Type      string
	Color     *[3]float32
	Intensity *float64
	Range     float64
	Spot      struct {
		InnerConeAngle float64
		OuterConeAngle *float64
	}
}

// Material is an element of "materials".
type Material struct {
	Name string
	PBR  struct {
		BaseColorFactor                            *[4]float32
		MetallicFactor, RoughnessFactor            *float32
		BaseColorTexture, MetallicRoughnessTexture *TextureInfo
	} `json:"pbrMetallicRoughness"`
	NormalTexture, OcclusionTexture, EmissiveTexture *TextureInfo

	EmissiveFactor [3]float32
	AlphaMode      string
	AlphaCutoff    *float32
	DoubleSided    bool
	Extensions     struct {
		Unlit    *struct{}                           `json:"KHR_materials_unlit"`
		Emissive struct{ EmissiveStrength *float32 } `json:"KHR_materials_emissive_strength"`
	}
}

// TextureInfo is a material's use of a texture.
type TextureInfo struct {
	Index, TexCoord Int
	Scale, Strength *float32
	Extensions      struct {
		Transform *struct {
			Offset   [2]float64
			Rotation float64
			Scale    *[2]float64
			TexCoord *Int
		} `json:"KHR_texture_transform"`
	}
}

// Texture is an element of "textures".
type Texture struct {
	Sampler, Source *Int
	Extensions      struct {
		WebP struct{ Source *Int } `json:"EXT_texture_webp"`
	}
}

// Image is an element of "images".
type Image struct {
	URI        string
	BufferView *Int
}

// Accessor is an element of "accessors".
type Accessor struct {
	Location
	ComponentType, Count Int
	Normalized           bool
	Type                 string
	Sparse               *struct {
		Count   Int
		Indices struct {
			Location
			ComponentType Int
		}
		Values Location
	}
}

// Location is a place in a buffer view.
type Location struct {
	BufferView *Int
	ByteOffset Int
}

// BufferView is an element of "bufferViews".
type BufferView struct {
	Span
	Extensions struct {
		Meshopt *struct {
			Span
			Count        Int
			Mode, Filter string
		} `json:"EXT_meshopt_compression"`
	}
}

// Span is a part of a buffer.
type Span struct{ Buffer, ByteOffset, ByteLength, ByteStride Int }
