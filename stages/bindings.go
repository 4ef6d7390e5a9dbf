package stages

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// MaxBlockSize is the most bytes of a buffer's block without its runtime array, and of an element of that array.
const MaxBlockSize = 1 << 28

// placedType is a type with the layout of its matrices.
type placedType struct {
	*prog.Type
	prog.Layout
	step int // between the components of a vector: more than 4 in a column of a row-major matrix
}

func placed(t *prog.Type, layout prog.Layout) placedType { return placedType{t, layout, 4} }

// element returns the type of the elements of an array, matrix or vector, and the bytes from one to the next.
func (t placedType) element() (elem placedType, stride int) {
	elem = placed(t.Elem, t.Layout)
	switch {
	case t.Kind == prog.Vector:
		return elem, t.step
	case t.Kind != prog.Matrix:
		return elem, t.Stride
	case t.RowMajor:
		elem.step = t.MatrixStride
		return elem, 4
	}
	return elem, t.MatrixStride
}

var errLayout = kilnerr.Invalid("every member needs an offset and strides that are multiples of 4, and only the last may be a runtime array")

// extent checks the layout of a plain type in a buffer, and returns where its last scalar ends.
func (l *loader) extent(t placedType) (int, error) {
	if t.Parts() == 0 {
		return 4 * t.Words, nil
	} else if size, ok := l.extents[t]; ok {
		return size, nil
	}
	var size int64
	for _, m := range t.Members {
		inner, err := l.memberExtent(m)
		if err != nil {
			return 0, err
		}
		size = max(size, int64(inner))
	}
	if t.Len > 0 {
		elem, stride := t.element()
		inner, err := l.extent(elem)
		if err != nil || stride == 0 && elem.Words > 0 || stride%4 != 0 {
			return 0, cmp.Or(err, errLayout)
		}
		size = int64(t.Len-1)*int64(stride) + int64(inner)
	}
	if size > MaxBlockSize {
		return 0, kilnerr.Unsupported("the block is over the limit of %d bytes: end it with a runtime array", MaxBlockSize)
	}
	if l.extents == nil {
		l.extents = map[placedType]int{}
	}
	l.extents[t] = int(size)
	return int(size), nil
}

func (l *loader) memberExtent(m prog.Member) (int, error) {
	if !m.Plain || m.Offset%4 != 0 {
		return 0, errLayout
	}
	size, err := l.extent(placed(m.Type, m.Layout))
	return m.Offset + size, err
}

func (l *loader) placePush(g *global) error {
	t := g.Type.Elem
	if t.Kind != prog.Struct {
		return kilnerr.Invalid("push constants must be a block")
	}
	size, err := l.extent(placed(t, prog.Layout{}))
	if size > MaxPushSize {
		return kilnerr.Unsupported("%d bytes of push constants are over the limit of %d: use a uniform buffer", size, MaxPushSize)
	}
	l.PushSize, g.constant = max(l.PushSize, size), true
	return err
}

func (l *loader) describeBinding(g *global) error {
	id := g.Inst.Result
	t, count := g.Type.Elem.Innermost()
	set, _ := l.m.Decoration(id, spv.DecorationDescriptorSet)
	number, ok := l.m.Decoration(id, spv.DecorationBinding)
	b := &Binding{Set: int(set), Binding: int(number), Name: l.debugName(g.Value), Count: count, Writes: g.Writes > 0}
	g.binding = b
	switch opaque := g.Type.Class == spv.StorageClassUniformConstant; {
	case t.Kind == prog.RuntimeArray:
		return kilnerr.Unsupported("an array of resources needs a length")
	case opaque && t.Kind <= prog.Pointer || !opaque && t.Kind != prog.Struct:
		return kilnerr.Invalid("a resource must be a block, an image or a sampler: put other uniforms in a block")
	case !ok || max(set, number) >= 1<<31:
		return kilnerr.Invalid("it has no binding")
	case opaque:
		return describeImage(b, t)
	case g.Type.Class == spv.StorageClassStorageBuffer || l.m.Has(t.Inst.Result, spv.DecorationBufferBlock):
		b.Kind = StorageBuffer
	case b.Writes:
		return kilnerr.Invalid("the shader writes to a uniform buffer")
	}
	return l.describeBlock(b, t)
}

func (l *loader) describeBlock(b *Binding, t *prog.Type) error {
	for i, m := range t.Members {
		if m.Kind == prog.RuntimeArray && i == len(t.Members)-1 && b.Kind == StorageBuffer {
			if !m.Elem.Plain || m.Stride == 0 || m.Stride%4 != 0 || m.Offset%4 != 0 {
				return errLayout
			}
			size, err := l.extent(placed(m.Elem, m.Layout))
			b.tail = newRuntimeArray(m.Offset, m.Stride, max(size, 4))
			return err
		}
		size, err := l.memberExtent(m)
		if err != nil {
			return err
		}
		b.MinSize = max(b.MinSize, size)
	}
	return nil
}

func describeImage(b *Binding, t *prog.Type) error {
	if t.Kind == prog.Sampler {
		b.Kind = Sampler
		return nil
	}
	image := t.Image()
	switch {
	case t.Kind == prog.SampledImage:
		b.Kind, t = CombinedImage, t.Elem
	case image.Storage:
		b.Kind = StorageImage
	default:
		b.Kind = SampledImage
	}
	b.Dim, b.Arrayed, b.Multisampled, b.Texel = Dim(image.Dim), image.Arrayed, image.Multisampled, scalarType(t.Elem)
	if image.Storage && image.Format != spv.ImageFormatUnknown {
		var ok bool
		if b.Format, ok = format.Parse(vulkanFormat(image.Format)); !ok {
			return kilnerr.Unsupported("the image format %v is not supported", image.Format)
		}
	}
	return nil
}

var plainFormat = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(R|Rg|Rgba)(8|16|32)(|Snorm|f|i|ui)$`) })

// vulkanFormat returns Vulkan's name for a storage image's format, or "".
func vulkanFormat(f spv.ImageFormat) string {
	parts := plainFormat().FindStringSubmatch(f.String())
	if parts == nil {
		return map[spv.ImageFormat]string{
			spv.ImageFormatR11fG11fB10f: "B10G11R11_UFLOAT_PACK32",
			spv.ImageFormatRgb10A2:      "A2B10G10R10_UNORM_PACK32",
			spv.ImageFormatRgb10a2ui:    "A2B10G10R10_UINT_PACK32",
		}[f]
	}
	numeric := map[string]string{"": "UNORM", "Snorm": "SNORM", "f": "SFLOAT", "i": "SINT", "ui": "UINT"}[parts[3]]
	return strings.Join(strings.Split(strings.ToUpper(parts[1]), ""), parts[2]) + parts[2] + "_" + numeric
}

// layOutTable lists the bindings and gives each its place in the table.
func (l *loader) layOutTable() error {
	var bound []*global
	for i := range l.globals {
		if g := &l.globals[i]; g.binding != nil {
			bound = append(bound, g)
			l.SideEffects = l.SideEffects || g.binding.Writes
		}
	}
	slices.SortStableFunc(bound, func(a, b *global) int {
		return cmp.Or(cmp.Compare(a.binding.Set, b.binding.Set), cmp.Compare(a.binding.Binding, b.binding.Binding))
	})
	l.Bindings, l.TableWords = make([]Binding, len(bound)), (l.PushSize+7)/8
	elements := 0
	for i, g := range bound {
		l.Bindings[i] = *g.binding
		b := &l.Bindings[i]
		if elements += b.Count; elements > MaxDescriptors {
			return kilnerr.Unsupported("the shader's resources are over the limit of %d", MaxDescriptors)
		}
		g.binding, b.word, b.FirstImage, b.FirstSampler = b, l.TableWords, l.NumImages, l.NumSamplers
		if i > 0 {
			b.last = &l.Bindings[i-1]
		}
		l.TableWords += b.Count * b.descriptorWords()
		if b.Kind > StorageBuffer && b.Kind != Sampler {
			l.NumImages += b.Count
		}
		if b.Kind == CombinedImage || b.Kind == Sampler {
			l.NumSamplers += b.Count
		}
		// Two bindings may be the same memory, so one write anywhere makes all storage buffers changeable.
		g.constant = b.Kind == UniformBuffer || !l.SideEffects && !l.isVolatile(g)
	}
	return nil
}

func (l *loader) isVolatile(g *global) bool {
	block, _ := g.Type.Elem.Innermost()
	volatile := func(d spv.Decorated) bool {
		return d.Decoration == spv.DecorationVolatile || d.Decoration == spv.DecorationCoherent
	}
	return slices.ContainsFunc(l.m.AllDecorations(g.Inst.Result), volatile) || slices.ContainsFunc(l.m.AllDecorations(block.Inst.Result), volatile)
}
