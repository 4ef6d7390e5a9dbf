package goshader

import (
	"go/types"
	"strings"

	"github.com/kiln/kiln/stages/internal/spv"
)

// A textureKind describes one of package sl's textures and images, or its sampler.
type textureKind struct {
	dim                                            spv.Dim
	texel                                          types.BasicKind
	arrayed, depth, multisampled, storage, sampler bool
}

var textureKinds = map[string]*textureKind{
	"Sampler":        {sampler: true},
	"Texture2D":      {dim: spv.Dim2D, texel: types.Float32},
	"Texture2DArray": {dim: spv.Dim2D, texel: types.Float32, arrayed: true},
	"Texture2DMS":    {dim: spv.Dim2D, texel: types.Float32, multisampled: true},
	"Texture3D":      {dim: spv.Dim3D, texel: types.Float32},
	"TextureCube":    {dim: spv.DimCube, texel: types.Float32},
	"ITexture2D":     {dim: spv.Dim2D, texel: types.Int32},
	"UTexture2D":     {dim: spv.Dim2D, texel: types.Uint32},
	"Shadow2D":       {dim: spv.Dim2D, texel: types.Float32, depth: true},
	"Shadow2DArray":  {dim: spv.Dim2D, texel: types.Float32, depth: true, arrayed: true},
	"ShadowCube":     {dim: spv.DimCube, texel: types.Float32, depth: true},
	"Image2D":        {dim: spv.Dim2D, texel: types.Float32, storage: true},
	"Image3D":        {dim: spv.Dim3D, texel: types.Float32, storage: true},
	"IImage2D":       {dim: spv.Dim2D, texel: types.Int32, storage: true},
	"UImage2D":       {dim: spv.Dim2D, texel: types.Uint32, storage: true},
}

// indexing returns the capability to pick from an array of them.
func (k *textureKind) indexing() spv.Capability {
	if k.storage {
		return spv.CapabilityStorageImageArrayDynamicIndexing
	}
	return spv.CapabilitySampledImageArrayDynamicIndexing
}

// formats lists the formats of a storage image by name.
func (k *textureKind) formats() map[string]spv.ImageFormat {
	first, last := spv.ImageFormatRgba32f, spv.ImageFormatR8Snorm
	switch k.texel {
	case types.Int32:
		first, last = spv.ImageFormatRgba32i, spv.ImageFormatR8i
	case types.Uint32:
		first, last = spv.ImageFormatRgba32ui, spv.ImageFormatR8ui
	}
	table := map[string]spv.ImageFormat{}
	for format := first; format <= last; format++ {
		table[strings.ToLower(format.String())] = format
	}
	return table
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

func (c *compiler) imageTypeID(k *textureKind, format spv.ImageFormat) spv.ID {
	return c.declare(spv.OpTypeImage, 0, c.typeID(c.basic(k.texel)), uint32(k.dim),
		bit(k.depth), bit(k.arrayed), bit(k.multisampled), 1+bit(k.storage), uint32(format))
}

// textureTypeID returns the type of a variable of kind k.
func (c *compiler) textureTypeID(k *textureKind, format spv.ImageFormat) spv.ID {
	switch {
	case k.sampler:
		return c.declare(spv.OpTypeSampler, 0)
	case k.storage:
		return c.imageTypeID(k, format)
	}
	return c.declare(spv.OpTypeSampledImage, 0, c.imageTypeID(k, format))
}

// declareTexture declares a texture or an array of them.
func (f *function) declareTexture(d *varDecl, t *typ, k *textureKind) value {
	format := spv.ImageFormatUnknown
	if d.directive.has("format") {
		if !k.storage {
			d.directive.invalid("only a storage image, such as sl.Image2D, has a format")
		}
		format = choose(d.directive, "format", "", k.formats())
		f.capabilities[spv.CapabilityStorageImageExtendedFormats] = true
	}
	pointee := f.textureTypeID(k, format)
	if t.kind == kindArray {
		pointee = f.declare(spv.OpTypeArray, 0, pointee, f.uint(uint32(t.n)).id)
	}
	root := f.global(spv.StorageClassUniformConstant, pointee, d.object.Name())
	root.format = format
	return whole(root, t)
}

// handle loads a texture, with its sampler if it has one.
func (f *function) handle(v value) value {
	if v.sampler == nil {
		return value{id: f.emit(spv.OpLoad, f.storedType(v.at), f.address(v.at))}
	}
	sampler := f.handle(*v.sampler)
	return value{id: f.emit(spv.OpSampledImage, f.storedType(v.at), f.image(v).id, sampler.id)}
}

// image loads a texture without its sampler.
func (f *function) image(v value) value {
	handle := f.handle(value{at: v.at})
	if v.t.texture.storage {
		return handle
	}
	return value{id: f.emit(spv.OpImage, f.imageTypeID(v.t.texture, spv.ImageFormatUnknown), handle.id)}
}

// lowerTexture lowers every method of every texture.
func lowerTexture(c intrinsicCall) value {
	texture, args, k := c.args[0], c.args[1:], c.args[0].t.texture
	with := func(mask spv.ImageOperands) value { return value{id: uint32(mask)} }
	switch c.name {
	case "With":
		texture.sampler = &args[0]
		return texture
	case "Sample":
		if c.stage != nil && c.stage.name != "fragment" {
			return c.op(spv.OpImageSampleExplicitLod, c.t, c.handle(texture), args[0], with(spv.ImageOperandsLod), c.float(0))
		}
		return c.op(spv.OpImageSampleImplicitLod, c.t, c.handle(texture), args[0])
	case "SampleBias":
		c.require("fragment", c.name)
		return c.op(spv.OpImageSampleImplicitLod, c.t, c.handle(texture), args[0], with(spv.ImageOperandsBias), args[1])
	case "SampleLod":
		return c.op(spv.OpImageSampleExplicitLod, c.t, c.handle(texture), args[0], with(spv.ImageOperandsLod), args[1])
	case "SampleGrad":
		return c.op(spv.OpImageSampleExplicitLod, c.t, c.handle(texture), args[0], with(spv.ImageOperandsGrad), args[1], args[2])
	case "Compare":
		return c.op(spv.OpImageSampleDrefExplicitLod, c.t, c.handle(texture), args[0], args[1], with(spv.ImageOperandsLod), c.float(0))
	case "Gather":
		if channel, known := c.constants[args[1].id]; !known || channel > 3 {
			c.invalid("the channel of Gather must be a constant from 0 to 3")
		}
		return c.op(spv.OpImageGather, c.t, c.handle(texture), args[0], args[1])
	case "Fetch":
		if k.multisampled {
			return c.op(spv.OpImageFetch, c.t, c.image(texture), args[0], with(spv.ImageOperandsSample), args[1])
		}
		return c.op(spv.OpImageFetch, c.t, c.image(texture), args[0], with(spv.ImageOperandsLod), args[1])
	case "Load":
		c.withoutFormat(texture, spv.CapabilityStorageImageReadWithoutFormat)
		return c.op(spv.OpImageRead, c.t, c.image(texture), args[0])
	case "Store":
		c.withoutFormat(texture, spv.CapabilityStorageImageWriteWithoutFormat)
		texture.at.root.written = true
		c.do(spv.OpImageWrite, c.image(texture).id, args[0].id, args[1].id)
		return value{}
	}
	c.capabilities[spv.CapabilityImageQuery] = true
	switch {
	case c.name == "LevelCount":
		return c.op(spv.OpImageQueryLevels, c.t, c.image(texture))
	case k.storage || k.multisampled:
		return c.op(spv.OpImageQuerySize, c.t, c.image(texture))
	}
	return c.op(spv.OpImageQuerySizeLod, c.t, c.image(texture), append(args, c.int(0))[0])
}

func (f *function) withoutFormat(image value, needs spv.Capability) {
	if image.at.root.format == spv.ImageFormatUnknown {
		f.capabilities[needs] = true
	}
}
