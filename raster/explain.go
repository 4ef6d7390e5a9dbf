package raster

import (
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/jit/ir"
)

// Alone builds a fragment shader's routine, for reading: on triangles that overwrite their targets.
func Alone(isa jit.ISA, layout *Layout, targets Targets, shader *Shader) (*ir.Func, error) {
	key := shadeKey{traits: shader.Traits, layout: *layout, shape: Triangles, targets: targets}
	for i, f := range targets.Color {
		key.blend[i].Write = channelsOf(f)
	}
	return key.build(isa, shader.Emit)
}
