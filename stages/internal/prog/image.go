package prog

import "github.com/kiln/kiln/stages/internal/spv"

// ImageOperands holds the operands of an instruction that reads or writes an image. Absent ones are nil.
type ImageOperands struct {
	Image, Coord                  *Value
	Dref, Component, Texel        *Value
	Bias, Lod, DX, DY, MinLod     *Value
	Offset, Offsets, Sample       *Value
	Projective, Gathers, Implicit bool
}

// ImageOperands decodes an instruction from OpImageSampleImplicitLod to OpImageWrite.
func (v *Value) ImageOperands() (o ImageOperands) {
	args := v.Args
	take := func() (arg *Value) {
		v.need(len(args) > 0, "a value for each of its image operands")
		arg, args = args[0], args[1:]
		return arg
	}
	o.Image, o.Coord = take(), take()
	switch v.Op {
	case spv.OpImageSampleDrefImplicitLod, spv.OpImageSampleDrefExplicitLod, spv.OpImageDrefGather,
		spv.OpImageSampleProjDrefImplicitLod, spv.OpImageSampleProjDrefExplicitLod:
		o.Dref = take()
	case spv.OpImageGather:
		o.Component = take()
	case spv.OpImageWrite:
		o.Texel = take()
	}
	mask := spv.ImageOperands(v.Inst.Arg(len(v.Args) - len(args)))
	for _, operand := range []struct {
		bit spv.ImageOperands
		to  **Value
	}{
		{spv.ImageOperandsBias, &o.Bias}, {spv.ImageOperandsLod, &o.Lod}, {spv.ImageOperandsGrad, &o.DX},
		{spv.ImageOperandsGrad, &o.DY}, {spv.ImageOperandsConstOffset, &o.Offset}, {spv.ImageOperandsOffset, &o.Offset},
		{spv.ImageOperandsConstOffsets, &o.Offsets}, {spv.ImageOperandsSample, &o.Sample}, {spv.ImageOperandsMinLod, &o.MinLod},
	} {
		if mask&operand.bit != 0 {
			*operand.to = take()
		}
	}
	if mask&spv.ImageOperandsOffsets != 0 {
		v.need(len(args) > 0, "a value for each of its image operands")
		o.Offsets = args[len(args)-1]
	}
	o.Projective = v.Op >= spv.OpImageSampleProjImplicitLod && v.Op <= spv.OpImageSampleProjDrefExplicitLod
	o.Gathers = v.Op == spv.OpImageGather || v.Op == spv.OpImageDrefGather
	o.Implicit = v.Op < spv.OpImageFetch && o.Lod == nil && o.DX == nil
	return o
}

func (r *reader) checkImage(v *Value) {
	t, a := v.Type, v.Args
	is := func(i int, kind Kind) bool { return a[i].Type.Kind == kind }
	switch v.Op {
	case spv.OpSampledImage:
		v.need(t.Kind == SampledImage && r.same(t.Elem, a[0].Type) && is(1, Sampler), "an image and a sampler")
		r.derive(v, a[0])
	case spv.OpImage:
		v.need(is(0, SampledImage) && r.same(t, a[0].Type.Elem), "a sampled image of its type")
		r.derive(v, a[0])
	case spv.OpImageTexelPointer:
		image := a[0].Type.Elem
		v.need(is(0, Pointer) && image.Kind == Image && image.Image().Storage && a[1].Type.Is(Int, image.Image().TexelCoords()) &&
			is(2, Int) && t.Kind == Pointer && t.Class == spv.StorageClassImage && t.Elem.Kind == image.Elem.Kind,
			"a pointer to a storage image, a coordinate and a sample")
		f := image.Image().Format
		v.need(f == spv.ImageFormatR32i || f == spv.ImageFormatR32ui || f == spv.ImageFormatR32f, "an image of the format R32i, R32ui or R32f")
		r.derive(v, a[0])
	case spv.OpImageQuerySize, spv.OpImageQuerySizeLod:
		v.need(is(0, Image) && t.Is(Int, a[0].Type.Image().Extents()) && (len(a) == 1 || is(1, Int)), "an image and a result of its dimension")
	case spv.OpImageQueryLevels, spv.OpImageQuerySamples:
		v.need(is(0, Image) && t.Kind == Int, "an image")
	case spv.OpImageQueryLod:
		v.need(is(0, SampledImage) && t.Is(Float, 2) && atLeast(a[1], Float, a[0].Type.Image().Axes()), "a sampled image and a coordinate")
	case spv.OpImageQueryFormat, spv.OpImageQueryOrder:
		unsupported("SPIR-V instruction %v is not supported", v.Op)
	case spv.OpImageFetch, spv.OpImageRead, spv.OpImageWrite:
		r.checkTexelAccess(v, v.ImageOperands())
	default:
		checkSampling(v, v.ImageOperands())
	}
}

// atLeast reports whether v is a scalar or vector of n or more of a kind.
func atLeast(v *Value, base Kind, n int) bool { return v.Type.Is(base, max(n, v.Type.Words)) }

// optional reports whether v is absent, or a scalar or vector of n of a kind.
func optional(v *Value, base Kind, n int) bool { return v == nil || v.Type.Is(base, n) }

func (r *reader) checkTexelAccess(v *Value, o ImageOperands) {
	v.need(o.Image.Type.Kind == Image, "an image")
	image, texel := o.Image.Type.Image(), v
	v.need(image.Storage == (v.Op != spv.OpImageFetch), "another kind of image")
	if v.Op == spv.OpImageWrite {
		texel = o.Texel
		r.access(v, o.Image, true)
	}
	v.need(atLeast(texel, o.Image.Type.Elem.Kind, 1), "a texel of its image's type")
	v.need(atLeast(o.Coord, Int, image.TexelCoords()) && optional(o.Lod, Int, 1) && optional(o.Sample, Int, 1) &&
		optional(o.Offset, Int, image.Axes()), "integer operands that fit its image")
}

func checkSampling(v *Value, o ImageOperands) {
	v.need(o.Image.Type.Kind == SampledImage, "a sampled image")
	image, scalar, results := o.Image.Type.Image(), o.Image.Type.Elem.Elem.Kind, 4
	if o.Dref != nil && !o.Gathers {
		results = 1
	}
	axes, coords := image.Axes(), image.Coords()
	if o.Projective {
		coords++
	}
	v.need(v.Type.Is(scalar, results), "a result of its image's type")
	v.need(!image.Multisampled && (!o.Gathers || image.Dim == spv.Dim2D || image.Dim == spv.DimCube) &&
		(image.Dim != spv.DimCube || !o.Projective && o.Offset == nil && o.Offsets == nil) &&
		(o.Dref == nil || scalar == Float && image.Dim != spv.Dim3D), "another kind of image")
	v.need(atLeast(o.Coord, Float, coords) && optional(o.Dref, Float, 1) && optional(o.Bias, Float, 1) && optional(o.Lod, Float, 1) &&
		optional(o.MinLod, Float, 1) && optional(o.DX, Float, axes) && optional(o.DY, Float, axes) && optional(o.Offset, Int, axes),
		"operands that fit its image")
	v.need(o.Component == nil || o.Component.Type.Kind == Int && o.Component.Const != nil && o.Component.Const[0] < 4, "a constant component")
	v.need(o.Offsets == nil || o.Gathers && o.Offsets.Type.Kind == Array && o.Offsets.Type.Len == 4 && o.Offsets.Type.Elem.Is(Int, 2), "four offsets")
}
