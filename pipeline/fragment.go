package pipeline

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/format"
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit/ir"
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/raster"
	"github.com/kiln/kiln/stages"
)

func checkOutputs(s *stages.Shader) error {
	for _, out := range s.Outputs {
		if out.Slot.IsUser() && out.Slot.Location() >= raster.MaxTargets {
			return kilnerr.Unsupported("the fragment shader writes %v, and a pass has at most %d colour targets", out.Slot, raster.MaxTargets)
		}
	}
	return nil
}

// checkTargets checks that a fragment shader writes the kind of number that each target holds.
func checkTargets(s *stages.Shader, targets *raster.Targets, state *raster.State) error {
	for _, out := range s.Outputs {
		if !out.Slot.IsUser() {
			continue
		}
		i := out.Slot.Location()
		if f := targets.Color[i]; f.Valid() && state.Blend[i].Write != 0 && (f.Class() == format.Float) != (out.Type == stages.Float) {
			return kilnerr.Invalid("the fragment shader writes %v to colour target %d, whose format %v takes %v", out.Type, i, f, f.Class())
		}
	}
	return nil
}

// A fragment joins a fragment shader to the rasterizer.
type fragment struct {
	shader    *stages.Shader
	resources front.Resources
	varyings  map[stages.Slot]int
}

// newFragment returns a shader as the rasterizer takes it. varying tells which of its varyings holds an input.
func newFragment(s *stages.Shader, r front.Resources, varying func(stages.Slot) (int, bool)) *raster.Shader {
	f := &fragment{s, r, map[stages.Slot]int{}}
	traits := raster.Traits{
		Quads: s.NeedsQuads(r.Images, r.Samplers), Discards: s.Discards, SideEffects: s.SideEffects,
		WritesDepth: s.WritesDepth && !s.EarlyTests, WritesSampleMask: s.WritesSampleMask, EarlyTests: s.EarlyTests,
		PerSample: s.PerSample, ReadsCoverage: s.Interpolates,
	}
	key := appendStates(nil, &r)
	for _, in := range s.Inputs {
		traits.ReadsCoverage = traits.ReadsCoverage || in.Sampling == stages.AtCentroid || in.Slot == stages.SlotSampleMask
		if i, ok := varying(in.Slot); ok {
			f.varyings[in.Slot] = i
			key = binary.LittleEndian.AppendUint16(key, uint16(in.Slot))
		}
	}
	for _, out := range s.Outputs {
		if out.Slot.IsUser() {
			traits.Outputs |= 1 << out.Slot.Location()
		}
	}
	return &raster.Shader{Key: stageKey{s, string(key)}, Traits: traits, Emit: f.emit}
}

func (f *fragment) emit(b *ir.Builder, from *raster.Fragment) (out raster.Outputs, _ error) {
	result := f.shader.Emit(b, &stages.Env{
		Table: from.Table(), Images: f.resources.Images, Samplers: f.resources.Samplers, Live: from.Live(),
		Input: func(slot stages.Slot, _ ir.I32) ir.I32 {
			if _, ok := f.varyings[slot]; !ok {
				return builtIn(b, from, slot)
			}
			return f.interpolate(b, from, slot, stages.Place{Sampling: f.shader.Input(slot).Sampling})
		},
		Interpolate: func(slot stages.Slot, at stages.Place) ir.F32 { return f.interpolate(b, from, slot, at).AsF32() },
	})
	values := &result.Outputs
	for i := range out.Color {
		out.Color[i] = [4]ir.I32(values[stages.At(i, 0):])
	}
	out.Second, out.SampleMask = [4]ir.I32(values[stages.SlotSecondColor:]), values[stages.SlotSampleMask]
	if depth := values[stages.SlotFragDepth]; depth.Valid() {
		out.Depth = depth.AsF32()
	}
	if f.shader.Discards {
		out.Discarded = result.Discarded
	}
	return out, nil
}

func (f *fragment) interpolate(b *ir.Builder, from *raster.Fragment, slot stages.Slot, at stages.Place) ir.I32 {
	i, ok := f.varyings[slot]
	switch {
	case !ok:
		return b.I(0)
	case at.Sampling == stages.AtCentroid:
		return from.Varying(i, from.AtCentroid())
	case at.Sampling == stages.AtOffset:
		return from.Varying(i, from.AtOffset(at.X, at.Y))
	case at.Sample.Valid():
		return from.Varying(i, from.AtSample(at.Sample))
	}
	return from.Varying(i, from.Here())
}

// builtIn returns an input that the rasterizer gives, or zero for one that no stage has written.
func builtIn(b *ir.Builder, from *raster.Fragment, slot stages.Slot) ir.I32 {
	switch slot {
	case stages.SlotFragCoord, stages.SlotFragCoord + 1, stages.SlotFragCoord + 2, stages.SlotFragCoord + 3:
		return from.Coord()[slot-stages.SlotFragCoord].Bits()
	case stages.SlotPointCoord, stages.SlotPointCoord + 1:
		return from.PointCoord()[slot-stages.SlotPointCoord].Bits()
	case stages.SlotSamplePosition, stages.SlotSamplePosition + 1:
		return from.SamplePosition()[slot-stages.SlotSamplePosition].Bits()
	case stages.SlotFrontFacing:
		return from.FrontFacing().Select(b.I(1), b.I(0))
	case stages.SlotSampleID:
		return from.SampleID()
	case stages.SlotSampleMask:
		return from.SampleMask()
	case stages.SlotPrimitiveID:
		return from.PrimitiveID()
	}
	return b.I(0)
}
