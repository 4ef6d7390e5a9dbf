package sl

// In a shader, the types of this file are package variables to which the pipeline binds an image or a sampler.
// Their fields are for plain Go alone, where a test fills them in.

// Texels is the content of one mip level, for plain Go. Texel (x, y, z) is Data[(z*Height+y)*Width+x], where z is a
// slice, a layer, a sample, or a face of a cube in the order +X, -X, +Y, -Y, +Z, -Z.
type Texels[T any] struct {
	Width, Height int
	Data          []T
}

// Sampler says how a texture is filtered. In plain Go, its zero value is trilinear and repeats.
type Sampler struct {
	Nearest bool // take the nearest texel of the nearest level
	Clamp   bool // clamp to the edge
}

// Texture2D is a two-dimensional texture with its sampler. Coordinates run from 0 to 1, from the top left.
type Texture2D struct {
	Levels  []Texels[Vec4]
	Sampler Sampler
}

// Sample filters the texture at uv. A fragment shader finds the level of detail; other stages use level 0.
func (t Texture2D) Sample(uv Vec2) Vec4 { return t.SampleLod(uv, 0) }

// SampleBias is Sample with a bias added to the level of detail, for fragment shaders.
func (t Texture2D) SampleBias(uv Vec2, bias float32) Vec4 { return t.SampleLod(uv, 0) }

// SampleLod filters the texture at a given level of detail.
func (t Texture2D) SampleLod(uv Vec2, lod float32) Vec4 {
	return mipmap(t.Levels, t.Sampler, lod, func(l Texels[Vec4]) Vec4 { return bilinear(l, t.Sampler, uv, 0, same) })
}

// SampleGrad filters the texture, given how uv changes from pixel to pixel.
func (t Texture2D) SampleGrad(uv, dx, dy Vec2) Vec4 {
	size := t.Size(0).Float()
	return t.SampleLod(uv, Log2(max(dx.Mul(size).Length(), dy.Mul(size).Length())))
}

// Gather returns one channel, a constant from 0 to 3, of the four texels around uv at level 0:
// those at the lower left, lower right, upper right and upper left.
func (t Texture2D) Gather(uv Vec2, channel int) Vec4 {
	q, _ := footprint(level(t.Levels, 0), t.Sampler, uv, 0)
	return Vec4{q[2].At(channel), q[3].At(channel), q[1].At(channel), q[0].At(channel)}
}

// Fetch returns one texel of a level, unfiltered.
func (t Texture2D) Fetch(at IVec2, lod int) Vec4 { return level(t.Levels, lod).at(at.IVec3(0)) }

// Size returns a level's width and height.
func (t Texture2D) Size(lod int) IVec2 { return level(t.Levels, lod).size().XY() }

// LevelCount returns the number of mip levels.
func (t Texture2D) LevelCount() int { return len(t.Levels) }

// With returns the same image with another sampler. In a shader, call a method of the result at once.
func (t Texture2D) With(s Sampler) Texture2D { return Texture2D{t.Levels, s} }

// Texture2DArray is a stack of two-dimensional textures. A coordinate's Z is the number of a layer.
type Texture2DArray struct {
	Levels  []Texels[Vec4]
	Sampler Sampler
}

// Sample filters a layer, as [Texture2D.Sample] does.
func (t Texture2DArray) Sample(at Vec3) Vec4 { return t.SampleLod(at, 0) }

// SampleLod filters a layer at a given level of detail.
func (t Texture2DArray) SampleLod(at Vec3, lod float32) Vec4 {
	return mipmap(t.Levels, t.Sampler, lod, func(l Texels[Vec4]) Vec4 {
		return bilinear(l, t.Sampler, at.XY(), l.layer(at.Z), same)
	})
}

// Fetch returns one texel of a level, unfiltered.
func (t Texture2DArray) Fetch(at IVec3, lod int) Vec4 { return level(t.Levels, lod).at(at) }

// Size returns a level's width and height, and the number of layers.
func (t Texture2DArray) Size(lod int) IVec3 { return level(t.Levels, lod).size() }

// Texture3D is a three-dimensional texture with its sampler.
type Texture3D struct {
	Levels  []Texels[Vec4]
	Sampler Sampler
}

// Sample filters the texture, as [Texture2D.Sample] does.
func (t Texture3D) Sample(at Vec3) Vec4 { return t.SampleLod(at, 0) }

// SampleLod filters the texture at a given level of detail.
func (t Texture3D) SampleLod(at Vec3, lod float32) Vec4 {
	return mipmap(t.Levels, t.Sampler, lod, func(l Texels[Vec4]) Vec4 {
		z0, z1, weight := t.Sampler.taps(at.Z, l.size().Z)
		return bilinear(l, t.Sampler, at.XY(), z0, same).Mix(bilinear(l, t.Sampler, at.XY(), z1, same), weight)
	})
}

// Fetch returns one texel of a level, unfiltered.
func (t Texture3D) Fetch(at IVec3, lod int) Vec4 { return level(t.Levels, lod).at(at) }

// Size returns a level's width, height and depth.
func (t Texture3D) Size(lod int) IVec3 { return level(t.Levels, lod).size() }

// TextureCube is a cube map with its sampler. Plain Go does not filter across the edges of faces.
type TextureCube struct {
	Levels  []Texels[Vec4]
	Sampler Sampler
}

// Sample filters the cube map in a direction, as [Texture2D.Sample] does.
func (t TextureCube) Sample(direction Vec3) Vec4 { return t.SampleLod(direction, 0) }

// SampleLod filters the cube map at a given level of detail.
func (t TextureCube) SampleLod(direction Vec3, lod float32) Vec4 {
	return Texture2DArray{t.Levels, Sampler{t.Sampler.Nearest, true}}.SampleLod(cubeFace(direction), lod)
}

// Size returns the width and height of a level's faces.
func (t TextureCube) Size(lod int) IVec2 { return level(t.Levels, lod).size().XY() }

// LevelCount returns the number of mip levels.
func (t TextureCube) LevelCount() int { return len(t.Levels) }

// Texture2DMS is a multisampled image.
type Texture2DMS struct{ Texels Texels[Vec4] }

// Fetch returns one sample of a pixel.
func (t Texture2DMS) Fetch(at IVec2, sample int) Vec4 { return t.Texels.at(at.IVec3(int32(sample))) }

// Size returns the width and height.
func (t Texture2DMS) Size() IVec2 { return t.Texels.size().XY() }

// ITexture2D is a texture of signed integers.
type ITexture2D struct{ Levels []Texels[IVec4] }

// Fetch returns one texel of a level.
func (t ITexture2D) Fetch(at IVec2, lod int) IVec4 { return level(t.Levels, lod).at(at.IVec3(0)) }

// Size returns a level's width and height.
func (t ITexture2D) Size(lod int) IVec2 { return level(t.Levels, lod).size().XY() }

// UTexture2D is a texture of unsigned integers.
type UTexture2D struct{ Levels []Texels[UVec4] }

// Fetch returns one texel of a level.
func (t UTexture2D) Fetch(at IVec2, lod int) UVec4 { return level(t.Levels, lod).at(at.IVec3(0)) }

// Size returns a level's width and height.
func (t UTexture2D) Size(lod int) IVec2 { return level(t.Levels, lod).size().XY() }

// Shadow2D is a depth texture with a comparing sampler. In plain Go the comparison is depth <= texel.
type Shadow2D struct {
	Texels  Texels[float32]
	Sampler Sampler
}

// Compare compares depth with the texels around uv at level 0, and filters the results: 1 for a pass, 0 for a fail.
func (t Shadow2D) Compare(uv Vec2, depth float32) float32 {
	return Shadow2DArray(t).Compare(uv.Vec3(0), depth)
}

// Size returns the width and height.
func (t Shadow2D) Size() IVec2 { return t.Texels.size().XY() }

// Shadow2DArray is a stack of depth textures. A coordinate's Z is the number of a layer.
type Shadow2DArray struct {
	Texels  Texels[float32]
	Sampler Sampler
}

// Compare is [Shadow2D.Compare] on a layer.
func (t Shadow2DArray) Compare(at Vec3, depth float32) float32 {
	passes := func(texel float32) Vec4 { return Vec4{X: Step(depth, texel)} }
	return bilinear(t.Texels, t.Sampler, at.XY(), t.Texels.layer(at.Z), passes).X
}

// Size returns the width and height, and the number of layers.
func (t Shadow2DArray) Size() IVec3 { return t.Texels.size() }

// ShadowCube is a cube map of depths with a comparing sampler.
type ShadowCube struct {
	Texels  Texels[float32]
	Sampler Sampler
}

// Compare is [Shadow2D.Compare] in a direction.
func (t ShadowCube) Compare(direction Vec3, depth float32) float32 {
	return Shadow2DArray{t.Texels, Sampler{t.Sampler.Nearest, true}}.Compare(cubeFace(direction), depth)
}

// Image2D is a storage image, which a shader reads and writes texel by texel.
type Image2D struct{ Texels Texels[Vec4] }

// Load returns a texel.
func (m Image2D) Load(at IVec2) Vec4 { return m.Texels.at(at.IVec3(0)) }

// Store sets a texel. Outside the image it does nothing.
func (m Image2D) Store(at IVec2, texel Vec4) { m.Texels.set(at.IVec3(0), texel) }

// Size returns the width and height.
func (m Image2D) Size() IVec2 { return m.Texels.size().XY() }

// Image3D is a three-dimensional storage image.
type Image3D struct{ Texels Texels[Vec4] }

// Load returns a texel.
func (m Image3D) Load(at IVec3) Vec4 { return m.Texels.at(at) }

// Store sets a texel. Outside the image it does nothing.
func (m Image3D) Store(at IVec3, texel Vec4) { m.Texels.set(at, texel) }

// Size returns the width, height and depth.
func (m Image3D) Size() IVec3 { return m.Texels.size() }

// IImage2D is a storage image of signed integers.
type IImage2D struct{ Texels Texels[IVec4] }

// Load returns a texel.
func (m IImage2D) Load(at IVec2) IVec4 { return m.Texels.at(at.IVec3(0)) }

// Store sets a texel. Outside the image it does nothing.
func (m IImage2D) Store(at IVec2, texel IVec4) { m.Texels.set(at.IVec3(0), texel) }

// Size returns the width and height.
func (m IImage2D) Size() IVec2 { return m.Texels.size().XY() }

// UImage2D is a storage image of unsigned integers.
type UImage2D struct{ Texels Texels[UVec4] }

// Load returns a texel.
func (m UImage2D) Load(at IVec2) UVec4 { return m.Texels.at(at.IVec3(0)) }

// Store sets a texel. Outside the image it does nothing.
func (m UImage2D) Store(at IVec2, texel UVec4) { m.Texels.set(at.IVec3(0), texel) }

// Size returns the width and height.
func (m UImage2D) Size() IVec2 { return m.Texels.size().XY() }
