package pipeline

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/internal/parallel"
	"github.com/kiln/kiln/stages"
	"github.com/kiln/kiln/stages/spirv"
)

const numStages = int(stages.Compute) + 1

var stageNames = [numStages]spirv.Stage{
	spirv.Vertex, spirv.TessControl, spirv.TessEval, spirv.Geometry, spirv.Fragment, spirv.Compute,
}

type shaderKey struct {
	code, entry, constants string
	stage                  stages.Stage
}

// A shader is a loaded entry point. Pipelines that share one share its routines.
type shader struct {
	*stages.Shader
	once sync.Once
	err  error

	// reflection is wanted only by names and Go structs.
	reflection func() (*spirv.EntryPoint, error)
	fillers    sync.Map // fillerKey to *filler
}

// A shaderCache keeps the shaders used most recently, in two generations of bounded weight.
type shaderCache struct {
	mu         sync.Mutex
	young, old map[shaderKey]*shader
	weight     int // of the young

	loaded, nanoseconds atomic.Int64
}

const (
	generationWeight = 8 << 20  // bytes of SPIR-V
	shaderWeight     = 32 << 10 // the least that a shader counts as
)

func (c *shaderCache) entry(key shaderKey) *shader {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.young[key]
	if s != nil {
		return s
	}
	if s = c.old[key]; s == nil {
		s = new(shader)
	}
	if c.young == nil || c.weight >= generationWeight {
		c.young, c.old, c.weight = map[shaderKey]*shader{}, c.young, 0
	}
	c.young[key] = s
	c.weight += max(len(key.code), shaderWeight)
	return s
}

func (c *shaderCache) load(from Shader, stage stages.Stage, constants map[uint32]uint32) (*shader, error) {
	if len(from.SPIRV) > spirv.MaxBytes {
		return nil, kilnerr.Unsupported("%v shader: a module of %d bytes is over the limit of %d", stage, len(from.SPIRV), spirv.MaxBytes)
	}
	key := shaderKey{code: string(from.SPIRV), entry: from.Entry, stage: stage}
	if len(constants) > 0 {
		key.constants = fmt.Sprint(constants)
	}
	s := c.entry(key)
	s.once.Do(func() {
		start := time.Now()
		failure := new(parallel.Team).Run(1, func(int) { s.Shader, s.err = stages.Load(key.bytes(), stage, key.entry, constants) })
		s.err, s.reflection = cmp.Or(failure, s.err), sync.OnceValues(key.reflect)
		c.loaded.Add(1)
		c.nanoseconds.Add(int64(time.Since(start)))
	})
	if s.err != nil {
		return nil, fmt.Errorf("%v shader: %w", stage, s.err)
	}
	return s, nil
}

// bytes returns the module, for reading only.
func (k shaderKey) bytes() []byte { return unsafe.Slice(unsafe.StringData(k.code), len(k.code)) }

func (k shaderKey) reflect() (*spirv.EntryPoint, error) {
	m, err := spirv.Parse(k.bytes())
	if err != nil {
		return nil, err
	}
	return cmp.Or(m.EntryPoint(stageNames[k.stage], cmp.Or(k.entry, "main")), m.EntryPoint(stageNames[k.stage], "")), nil
}

// A fillerKey is a Go type and the block that it fills: a binding's or, with nil, the push constants.
type fillerKey struct {
	from    reflect.Type
	binding *stages.Binding
}

func (s *shader) filler(key fillerKey) (*filler, error) {
	if f, ok := s.fillers.Load(key); ok {
		return f.(*filler), nil
	}
	block, err := s.block(key.binding)
	if err != nil {
		return nil, err
	}
	f, err := newFiller(key.from, block)
	if err == nil {
		s.fillers.Store(key, f)
	}
	return f, err
}

// block returns the type of a binding or, for nil, of the push constants.
func (s *shader) block(b *stages.Binding) (*spirv.Type, error) {
	entry, err := s.reflection()
	if err != nil {
		return nil, err
	}
	if b == nil && entry.PushConstants != nil {
		return entry.PushConstants.Type, nil
	}
	for _, r := range entry.Bindings {
		if b != nil && r.Set == b.Set && r.Binding == b.Binding && r.Name == b.Name {
			return r.Type, nil
		}
	}
	return nil, kilnerr.Invalid("the module does not describe the block: give its bytes as a slice")
}
