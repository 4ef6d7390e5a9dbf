package front

import (
	"cmp"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/raster/tess"
	"github.com/kiln/kiln/stages"
)

// Alone builds the routine of one shader, for reading: as if other stages gave all its inputs and took all its
// outputs, each attribute had four 32-bit channels, and a patch had three points.
func Alone(shader *stages.Shader, lanes int, r Resources) *ir.Func {
	l := &Link{Kind: raster.Triangles, assembler: newAssembler(PatchList, 3, false)}
	l.shaders[shader.Stage] = shader
	var inputs, outputs []stages.Slot
	var attributes stream
	for _, p := range shader.Inputs {
		if p.PerVertex {
			inputs = append(inputs, p.Slot)
		}
		if n := len(attributes.Attributes); p.Slot.IsUser() && (n == 0 || attributes.Attributes[n-1].Location != p.Slot.Location()) {
			attributes.Attributes = append(attributes.Attributes, Attribute{p.Slot.Location(), format.RGBA32UInt, 16 * n})
			attributes.Stride, attributes.extent = 16*(n+1), 16*(n+1)
		}
	}
	for _, p := range shader.Outputs {
		outputs = append(outputs, p.Slot)
	}
	l.streams = []stream{attributes}
	l.outputs[stages.Vertex].rows = newRows(inputs)
	l.outputs[shader.Stage].rows = newRows(outputs)
	switch vertices := cmp.Or(shader.OutputVertices, 3); shader.Stage {
	case stages.TessControl:
		l.record = newRecord(shader.Outputs, vertices)
	case stages.TessEval:
		var given []stages.Port
		for _, p := range shader.Inputs {
			if p.PerVertex || p.Slot.IsPatch() {
				given = append(given, p)
			}
		}
		l.record = newRecord(given, vertices)
		l.mode = tess.Mode{Domain: domains[shader.Primitive], Spacing: spacings[shader.Spacing]}
	case stages.Geometry:
		l.Kind = primitives[shader.OutPrimitive].kind
	}
	return l.build(shader.Stage, lanes, single, r)
}

// Feeding returns the link of a vertex shader that would write all that a fragment shader reads from it.
func Feeding(fragment *stages.Shader) (*Link, error) {
	l := &Link{Kind: raster.Triangles}
	l.shaders[stages.Vertex] = new(stages.Shader)
	for _, in := range fragment.Inputs {
		if in.Slot.IsUser() {
			l.shaders[stages.Vertex].Outputs = append(l.shaders[stages.Vertex].Outputs, in)
		}
	}
	return l, l.layOut(&State{Fragment: fragment})
}
