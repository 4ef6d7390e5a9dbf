package pipeline

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
)

// The values of each enumeration, in the order of the engine's numbers for them.
var (
	topologies = []Topology{
		PointList, LineList, LineStrip, TriangleList, TriangleStrip, TriangleFan, LineListWithAdjacency,
		LineStripWithAdjacency, TriangleListWithAdjacency, TriangleStripWithAdjacency, PatchList,
	}
	culls      = []Cull{CullNone, CullFront, CullBack, CullAll}
	polygons   = []Polygon{PolygonPoint, PolygonLine, PolygonFill}
	compares   = []Compare{Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always}
	stencilOps = []StencilOp{
		StencilKeep, StencilZero, StencilReplace, StencilIncrementClamp, StencilDecrementClamp, StencilInvert,
		StencilIncrementWrap, StencilDecrementWrap,
	}
	blendOps = []BlendOp{BlendAdd, BlendSubtract, BlendReverseSubtract, BlendMin, BlendMax}
	factors  = []Factor{
		Zero, One, SrcColor, OneMinusSrcColor, DstColor, OneMinusDstColor, SrcAlpha, OneMinusSrcAlpha, DstAlpha,
		OneMinusDstAlpha, ConstantColor, OneMinusConstantColor, ConstantAlpha, OneMinusConstantAlpha, SrcAlphaSaturate,
		Src1Color, OneMinusSrc1Color, Src1Alpha, OneMinusSrc1Alpha,
	}
	filters    = []Filter{Nearest, Linear}
	addresses  = []Address{Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge}
	borders    = []Border{TransparentBlack, OpaqueBlack, OpaqueWhite}
	imageTypes = []ImageType{Image2D, Image2DArray, Image1D, Image1DArray, Image3D, ImageCube, ImageCubeArray}
)

// pick returns the place in a list of a value, in any letter case, or of standard if the value is empty.
// If the list lacks it, pick sets *err.
func pick[T ~string](err *error, field string, value, standard T, list []T) uint8 {
	if value == "" {
		value = standard
	}
	i := slices.IndexFunc(list, func(name T) bool { return strings.EqualFold(string(name), string(value)) })
	if i < 0 {
		*err = kilnerr.Invalid("%s is %.40q: use one of %v", field, value, list)
	}
	return uint8(max(i, 0))
}

func (f Format) parse() (format.Format, error) {
	parsed, ok := format.Parse(string(f))
	switch {
	case f == "":
		return 0, kilnerr.Invalid("the format is missing")
	case !ok:
		return 0, kilnerr.Unsupported("the format %.60q is not supported: use an uncompressed one, such as %s", f, RGBA8)
	}
	return parsed, nil
}
