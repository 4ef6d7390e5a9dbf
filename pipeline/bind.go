package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/stages"
	"github.com/kiln/kiln/stages/texture"
)

// resources lists what the shaders of a pipeline have bound. Each element of each shader's binding has a slot.
type resources struct {
	uses   []use // in order of set and binding
	slots  int
	byName func() map[string][]use
}

// A use is one shader's binding.
type use struct {
	*stages.Binding
	shader    *shader
	firstSlot int
}

func (u use) String() string {
	name := ""
	if u.Name != "" {
		name = fmt.Sprintf(" %q", u.Name)
	}
	return fmt.Sprintf("the %v shader's %v%s (set %d, binding %d)", u.shader.Stage, u.Kind, name, u.Set, u.Binding.Binding)
}

func (u use) compare(set, binding int) int {
	return cmp.Or(cmp.Compare(u.Set, set), cmp.Compare(u.Binding.Binding, binding))
}

func (r *resources) list(shaders *[numStages]*shader) {
	for _, s := range shaders {
		for i := 0; s != nil && i < len(s.Bindings); i++ {
			r.uses = append(r.uses, use{&s.Bindings[i], s, r.slots})
			r.slots += s.Bindings[i].Count
		}
	}
	slices.SortStableFunc(r.uses, func(a, b use) int { return a.compare(b.Set, b.Binding.Binding) })
	r.byName = sync.OnceValue(func() map[string][]use {
		named := map[string][]use{}
		for _, u := range r.uses {
			named[u.Name] = append(named[u.Name], u)
			if u.Kind > stages.StorageBuffer {
				continue
			}
			if block, err := u.shader.block(u.Binding); err == nil && block.Name != u.Name {
				named[block.Name] = append(named[block.Name], u)
			}
		}
		return named
	})
}

// find returns the uses that a binding is meant for.
func (r *resources) find(b *Binding) []use {
	if b.Name != "" {
		return r.byName()[b.Name]
	}
	first, _ := slices.BinarySearchFunc(r.uses, b, func(u use, b *Binding) int { return u.compare(b.Set, b.Binding) })
	end := first
	for end < len(r.uses) && r.uses[end].compare(b.Set, b.Binding) == 0 {
		end++
	}
	return r.uses[first:end]
}

// A binder fills the tables of one draw or dispatch after another.
type binder struct {
	states states
	// held keeps alive all that the tables point to.
	held     []unsafe.Pointer
	room     []uint64
	roomSize int
	chosen   []*Binding // by slot
	samplers map[Sampler]*sampler
	copies   copies

	// Of the current step:
	common  []Binding
	blocks  map[blockKey][]byte // filled from common
	targets []*Image
}

type blockKey struct {
	value   *Binding
	binding *stages.Binding
}

func newBinder() binder {
	return binder{samplers: map[Sampler]*sampler{}, copies: copies{}, blocks: map[blockKey][]byte{}}
}

// begin starts a step, whose work has some bindings in common and must not read its targets.
func (r *binder) begin(common []Binding, targets []*Image) {
	r.common, r.targets = common, targets
	clear(r.blocks)
}

// words returns n zeros that last as long as held.
func (r *binder) words(n int) []uint64 {
	if n > len(r.room) {
		r.roomSize = min(max(2*r.roomSize, 64), 8<<10)
		r.room = make([]uint64, max(n, r.roomSize))
		r.hold(unsafe.Pointer(&r.room[0]))
	}
	words := r.room[:n:n]
	r.room = r.room[n:]
	return words
}

func (r *binder) hold(p unsafe.Pointer) { r.held = append(r.held, p) }

// bind returns a table for each stage of a pipeline, and sets r.states.
func (r *binder) bind(p *Pipeline, push any, own []Binding) (tables [numStages]stages.Table, err error) {
	for stage, s := range p.shaders {
		if s == nil {
			continue
		}
		state := &r.states[stage]
		*state = front.Resources{Images: resized(state.Images, s.NumImages), Samplers: resized(state.Samplers, s.NumSamplers)}
		tables[stage] = r.words(s.TableWords)
		if s.PushSize == 0 {
			continue
		}
		if err := r.setPush(tables[stage], s, push); err != nil {
			return tables, fmt.Errorf("the %v shader's push constants: %w", s.Stage, err)
		}
	}
	r.chosen = resized(r.chosen, p.resources.slots)
	clear(r.chosen)
	for _, list := range [...][]Binding{r.common, own} {
		for i := range list {
			for _, u := range p.resources.find(&list[i]) {
				if e := list[i].Element; e >= 0 && e < u.Count {
					r.chosen[u.firstSlot+e] = &list[i]
				}
			}
		}
	}
	for _, u := range p.resources.uses {
		for element, b := range r.chosen[u.firstSlot:][:u.Count] {
			err := r.set(tables[u.shader.Stage], u, element, b)
			if err != nil && u.Count > 1 {
				return tables, fmt.Errorf("element %d of %v: %w", element, u, err)
			} else if err != nil {
				return tables, fmt.Errorf("%v: %w", u, err)
			}
		}
	}
	for stage, s := range p.shaders {
		if s != nil && s.NumImages > 1 {
			tables[stage].Liken(&s.Info, r.states[stage].Images)
		}
	}
	return tables, nil
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (r *binder) setPush(table stages.Table, s *shader, push any) error {
	if push == nil {
		return kilnerr.Invalid("Push is not set")
	}
	data, isSlice, err := sliceBytes(push)
	if !isSlice {
		data, err = r.fill(s, nil, push)
	}
	table.SetPush(&s.Info, data)
	return err
}

// fill copies a Go value to a new block of a binding or, for nil, of the push constants.
func (r *binder) fill(s *shader, b *stages.Binding, value any) ([]byte, error) {
	from, data, err := r.copies.locate(value)
	if err != nil {
		return nil, err
	}
	f, err := s.filler(fillerKey{from, b})
	if err != nil {
		return nil, err
	}
	size := f.size
	if b != nil {
		size = max(size, min(b.MinSize, maxBlockSize)) // a specialization constant may have lengthened an array
	}
	block := rawBytes(r.words(size/8 + 1))[:size]
	f.fill(block, data)
	return block, nil
}

func (r *binder) set(table stages.Table, u use, element int, b *Binding) error {
	switch {
	case b == nil || b.Value == nil:
		return kilnerr.Invalid("nothing is bound to it: add it to Bind")
	case u.Kind > stages.StorageBuffer:
		return r.setTexture(table, u, element, b.Value)
	}
	data, isSlice, err := sliceBytes(b.Value)
	switch {
	case isSlice:
		r.hold(unsafe.Pointer(unsafe.SliceData(data)))
	case u.Kind == stages.StorageBuffer || isTexture(b.Value):
		return kilnerr.Invalid("got %T, want a slice", b.Value)
	default:
		data, err = r.uniform(u, b)
	}
	switch {
	case err != nil:
		return err
	case len(data) < u.MinSize:
		return kilnerr.Invalid("it needs %d bytes, and the buffer has %d", u.MinSize, len(data))
	case u.Writes && len(data) > 0 && address(data)%4 != 0:
		return errUnaligned
	}
	table.SetBuffer(u.Binding, element, data)
	return nil
}

var errUnaligned = kilnerr.Invalid("memory that a shader writes must start on a multiple of 4 bytes")

func isTexture(value any) bool {
	switch value.(type) {
	case *Image, Texture, *Texture, Sampler:
		return true
	}
	return false
}

// uniform fills a block from a binding's value. The draws of a pass share the blocks of its bindings.
func (r *binder) uniform(u use, b *Binding) (block []byte, err error) {
	if len(r.common) == 0 || uintptr(unsafe.Pointer(b))-uintptr(unsafe.Pointer(&r.common[0])) >= uintptr(len(r.common))*unsafe.Sizeof(*b) {
		return r.fill(u.shader, u.Binding, b.Value)
	}
	key := blockKey{b, u.Binding}
	if block = r.blocks[key]; block == nil {
		block, err = r.fill(u.shader, u.Binding, b.Value)
		r.blocks[key] = block
	}
	return block, err
}

func (r *binder) setTexture(table stages.Table, u use, element int, value any) (err error) {
	var t Texture
	switch v := value.(type) {
	case Texture:
		t = v
	case *Image:
		t.Image = v
	case Sampler:
		t.Sampler = v
	default:
		return kilnerr.Invalid("got %T, want a Texture, an *Image or a Sampler", value)
	}
	var image *texture.Image
	var descriptor *texture.Sampler
	state := &r.states[u.shader.Stage]
	if u.Kind != stages.Sampler {
		if state.Images[u.FirstImage+element], err = r.imageState(u.Binding, t.Image); err != nil {
			return err
		}
		image = &t.Image.descriptor
		r.hold(unsafe.Pointer(t.Image))
	}
	if u.Kind == stages.Sampler || u.Kind == stages.CombinedImage {
		s, err := r.sampler(&t.Sampler)
		if err != nil {
			return err
		}
		descriptor, state.Samplers[u.FirstSampler+element] = &s.descriptor, s.state
	}
	table.SetImage(u.Binding, element, image, descriptor)
	return nil
}

func (r *binder) sampler(s *Sampler) (made *sampler, err error) {
	if made = r.samplers[*s]; made != nil {
		return made, nil
	}
	if made, err = newSampler(s); err != nil {
		return nil, err
	}
	r.samplers[*s] = made
	r.hold(unsafe.Pointer(made))
	return made, nil
}

// imageKinds gives the kind of image for each dimensionality, alone and arrayed.
var imageKinds = [...][2]texture.Kind{
	stages.Dim1D: {texture.Kind1D, texture.Kind1DArray}, stages.Dim2D: {texture.Kind2D, texture.Kind2DArray},
	stages.Dim3D: {texture.Kind3D, texture.Kind3D}, stages.DimCube: {texture.KindCube, texture.KindCubeArray},
}

func kindOf(b *stages.Binding) texture.Kind {
	if b.Arrayed {
		return imageKinds[b.Dim][1]
	}
	return imageKinds[b.Dim][0]
}

// imageState checks that an image suits a binding. A single image also serves as an array of one.
func (r *binder) imageState(b *stages.Binding, m *Image) (state texture.ImageState, err error) {
	if !m.valid() {
		return state, errNoImage
	}
	state = m.state
	switch v, kind := &m.view, kindOf(b); {
	case v.Kind != kind && v.Kind != imageKinds[b.Dim][0]:
		err = kilnerr.Invalid("the shader wants a %v image, and this one is %v: see Image.View", kind, v.Kind)
	case b.Multisampled != (v.Samples > 1):
		err = kilnerr.Invalid("the image has %d samples, and the shader wants %s", v.Samples, map[bool]string{false: "one", true: "several"}[b.Multisampled])
	case (b.Texel == stages.Float) != (v.Format.Class() == format.Float):
		err = kilnerr.Invalid("the shader wants texels of %v, and the format %v has %v", b.Texel, v.Format, v.Format.Class())
	case b.Format != 0 && b.Format != v.Format:
		err = kilnerr.Invalid("the shader wants the format %v, and the image has %v", b.Format, v.Format)
	case b.Writes && v.Format.Size() == 4 && (address(v.Pix)|uintptr(v.Levels[0].RowStride))%4 != 0:
		err = errUnaligned
	case slices.ContainsFunc(r.targets, func(t *Image) bool { return t.overlaps(m, len(v.Levels)) }):
		err = kilnerr.Invalid("the image overlaps a target of the pass: draw into another image, or bind a View of other levels or layers")
	default:
		state.Kind = kind
	}
	return state, err
}
