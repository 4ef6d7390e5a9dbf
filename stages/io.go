package stages

import (
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/stages/internal/alu"
	"github.com/kiln/kiln/stages/internal/prog"
	"github.com/kiln/kiln/stages/internal/spv"
)

// declareGlobals makes variables of the globals that belong to one invocation, and reads the inputs into theirs.
func (e *emitter) declareGlobals() {
	var inputs [allSlots]ir.I32
	for _, port := range e.Inputs {
		if !port.PerVertex {
			inputs[port.Slot] = e.env.Input(port.Slot, ir.I32{})
		}
	}
	e.deriveInputs(&inputs)
	e.variables = make([]*variable, len(e.globals))
	for i := range e.globals {
		switch g := &e.globals[i]; {
		case g.IsPrivate() || g.isOutput() && e.Stage != TessControl:
			e.variables[i] = e.declare(g.Value)
		case g.Type.Class == spv.StorageClassInput && !g.arrayed:
			v := e.declare(g.Value)
			for j, port := range g.ports {
				if port.fault == nil && inputs[port.Slot].Valid() {
					v.cells[j] = alu.FromBits(v.cells[j].Kind(), inputs[port.Slot])
				}
			}
			e.variables[i] = v
		}
	}
}

func (e *emitter) deriveInputs(inputs *[allSlots]ir.I32) {
	index := inputs[SlotLocalIndex]
	if !index.Valid() {
		return
	}
	// A vector's invocations are consecutive and aligned. If they lie in one row, y and z are uniform.
	inRow := e.LocalSize[0]%e.b.Lanes() == 0
	if inRow {
		index = index.Extract(e.b.I(0))
	}
	for axis, size := range e.LocalSize {
		local, slot := index, Slot(axis)
		if axis < 2 {
			index = index.DivU(e.b.I(int32(size)))
			local = local.Sub(index.MulN(size))
		}
		if size == 1 {
			local = e.b.I(0)
		} else if axis == 0 && inRow {
			local = local.Add(e.b.Lane())
		}
		inputs[slotLocalID+slot] = local
		if group := inputs[SlotWorkgroupID+slot]; group.Valid() {
			inputs[slotGlobalID+slot] = group.MulN(size).Add(local)
		}
	}
}

// readOutputs gives the present values of the outputs that are variables.
func (e *emitter) readOutputs(outputs *Outputs) {
	for i := range e.globals {
		g := &e.globals[i]
		if !g.isOutput() || e.variables[i] == nil {
			continue
		}
		for j, s := range e.scalars(e.variables[i]) {
			if slot := g.ports[j].Slot; g.written[j] {
				outputs[slot] = s.Bits()
			}
		}
	}
}

// vertex returns the index of the vertex that r points into, if it has one.
func (e *emitter) vertex(r reference) ir.I32 {
	if r.global.arrayed && r.global.isOutput() && e.OutputVertices > 0 {
		return r.element.MinU(e.b.I(int32(e.OutputVertices - 1)))
	}
	return r.element
}

// loadPorts reads an input of one of several vertices, or an output of a tessellation control shader.
func (e *emitter) loadPorts(r reference) []alu.Scalar {
	vertex := e.vertex(r)
	return e.gather(r, func(start int) []alu.Scalar {
		return typed(r.Type, convert(r.global.ports[start:][:r.Words], func(port Port) ir.I32 {
			if !r.global.isOutput() {
				return e.env.Input(port.Slot, vertex)
			} else if e.Output(port.Slot) == nil {
				return e.b.I(0)
			}
			return e.env.LoadOutput(port.Slot, vertex)
		}), alu.FromBits)
	})
}

// storePorts writes an output of a tessellation control shader.
func (e *emitter) storePorts(r reference, value []alu.Scalar) {
	vertex := e.vertex(r)
	e.eachPlace(r, func(start int, here ir.Mask) {
		e.b.If(here, func() {
			for i, s := range value {
				e.env.StoreOutput(r.global.ports[start+i].Slot, vertex, s.Bits())
			}
		})
	})
}

// interpolate emits an interpolation function.
func (e *emitter) interpolate(v *prog.Value) []alu.Scalar {
	at := Place{Sampling: AtCentroid}
	switch v.GLSL() {
	case spv.GLSLInterpolateAtSample:
		at = Place{Sampling: AtSample, Sample: e.getInt(v.Args[1])}
	case spv.GLSLInterpolateAtOffset:
		offset := e.get(v.Args[1])
		at = Place{Sampling: AtOffset, X: offset[0].F(), Y: offset[1].F()}
	}
	r := e.reference(v.Args[0])
	return e.gather(r, func(start int) []alu.Scalar {
		value := make([]alu.Scalar, r.Words)
		for i := range value {
			value[i] = r.variable.cells[start+i]
			if port := r.global.ports[start+i]; port.Interpolation != Flat && port.Slot < SlotLayer {
				value[i] = alu.Float(e.env.Interpolate(port.Slot, at))
			}
		}
		return value
	})
}
