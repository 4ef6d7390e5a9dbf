package stages

import (
	"sync"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/stages/texture"
)

// MaxPushSize is the most bytes of push constants that a shader may declare.
const MaxPushSize = 256

// Table holds the resources of one shader for one draw, in Info.TableWords words: the push constants, then a
// descriptor for each element of each binding. Every one must be set before a routine reads the table.
//
// The collector does not see the addresses in a table. Whoever fills it keeps their targets alive, and on the heap.
type Table []uint64

// BindingKind is a kind of resource.
type BindingKind uint8

// The kinds of resource.
const (
	UniformBuffer BindingKind = iota
	StorageBuffer
	CombinedImage // an image with a sampler
	SampledImage
	Sampler
	StorageImage
)

func (k BindingKind) String() string {
	return [...]string{"uniform buffer", "storage buffer", "image with a sampler", "image", "sampler", "storage image"}[k]
}

// Dim is the dimensionality of an image.
type Dim uint8

// The dimensionalities, numbered as in SPIR-V.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	DimCube
)

// Binding is a resource, or an array of them, that a shader uses.
type Binding struct {
	Set, Binding int
	Name         string // the variable's, or else its block's; may be empty
	Kind         BindingKind
	Count        int  // of elements, with arrays of arrays flattened; 1 if it is no array
	Writes       bool // the shader may write to it

	// MinSize is the size of a buffer without its runtime array. Routines read that much unchecked.
	MinSize int

	// What an image must be like. Format is a storage image's, and zero where the shader leaves it open.
	Dim                   Dim
	Arrayed, Multisampled bool
	Texel                 Scalar
	Format                format.Format

	// Element e has the states Env.Images[FirstImage+e] and Env.Samplers[FirstSampler+e], if its kind has them.
	FirstImage, FirstSampler int

	last *Binding      // the one before it, or nil
	word int           // where its descriptors start in the table
	tail *runtimeArray // or nil
}

// runtimeArray describes the array of open length that ends a storage buffer.
type runtimeArray struct {
	offset, stride int
	extent         int           // the bytes of one element, without padding
	zeros          func() []byte // an element to read where the buffer has none
}

func newRuntimeArray(offset, stride, extent int) *runtimeArray {
	return &runtimeArray{offset, stride, extent, sync.OnceValue(func() []byte { return make([]byte, extent) })}
}

// bufferDescriptor is a buffer's entry in a table. One without a runtime array ends before tail.
type bufferDescriptor struct {
	base   uint64
	tail   uint64 // the runtime array, which has at least one element to read
	count  uint32 // the elements that may be written
	last   uint32 // the last that may be read
	length uint64 // what OpArrayLength gives
}

// imageDescriptor is the entry of an image, a sampler or both.
type imageDescriptor struct{ image, sampler uint64 }

// descriptorWords returns the size of the entry of one element.
func (b *Binding) descriptorWords() int {
	switch {
	case b.Kind > StorageBuffer:
		return int(unsafe.Sizeof(imageDescriptor{}) / 8)
	case b.tail != nil:
		return int(unsafe.Sizeof(bufferDescriptor{}) / 8)
	}
	return int(unsafe.Offsetof(bufferDescriptor{}.tail) / 8)
}

func (t Table) entry(b *Binding, element int) unsafe.Pointer {
	n := b.descriptorWords()
	return unsafe.Pointer(&t[b.word+element*n:][:n][0])
}

func address[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

// pointer undoes address, on a little-endian machine.
func pointer[T any](address *uint64) *T { return *(**T)(unsafe.Pointer(address)) }

// SetPush copies the push constants that the shader reads. Bytes that data lacks are zero.
func (t Table) SetPush(info *Info, data []byte) {
	push := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(t))), 8*len(t))[:info.PushSize]
	clear(push[copy(push, data):])
}

// SetBuffer binds data, which has from b.MinSize bytes to under 2 GiB and is aligned to 4 bytes.
func (t Table) SetBuffer(b *Binding, element int, data []byte) {
	_ = data[:b.MinSize:len(data)]
	base := address(unsafe.SliceData(data))
	if b.tail == nil {
		*(*uint64)(t.entry(b, element)) = base
		return
	}
	d := bufferDescriptor{base: base}
	if room := len(data) - b.tail.offset; room >= b.tail.extent {
		d.tail = base + uint64(b.tail.offset)
		d.last = uint32((room - b.tail.extent) / b.tail.stride)
		d.count, d.length = d.last+1, uint64(room/b.tail.stride)
	} else {
		d.tail = address(unsafe.SliceData(b.tail.zeros()))
	}
	*(*bufferDescriptor)(t.entry(b, element)) = d
}

// SetImage binds an image, a sampler or both. What the binding's kind does not have may be nil.
func (t Table) SetImage(b *Binding, element int, image *texture.Image, sampler *texture.Sampler) {
	*(*imageDescriptor)(t.entry(b, element)) = imageDescriptor{address(image), address(sampler)}
}

// Liken sets LikeLast in the states of a table's images, once all are bound. The maps of a material mostly have one
// size and one sampler, and are sampled at one place: knowing that, a routine finds their texels only once.
func (t Table) Liken(info *Info, images []texture.ImageState) {
	type pointers struct {
		image   *texture.Image
		sampler *texture.Sampler
	}
	var last pointers
	for i := range info.Bindings {
		var this pointers
		if b := &info.Bindings[i]; b.Kind == CombinedImage && b.Count == 1 && images[b.FirstImage].Mipped {
			d := (*imageDescriptor)(t.entry(b, 0))
			this = pointers{pointer[texture.Image](&d.image), pointer[texture.Sampler](&d.sampler)}
			images[b.FirstImage].LikeLast = last.image != nil && this.image.SameLayout(last.image) && *this.sampler == *last.sampler
		}
		last = this
	}
}
