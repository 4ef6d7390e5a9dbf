package stages

import (
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/stages/internal/spv"
)

// modeRules gives the stages that may declare each execution mode, and what it sets.
var modeRules = map[spv.ExecutionMode]struct {
	stages stageSet
	sets   any
}{
	spv.ExecutionModeInputPoints:             {gs, Points},
	spv.ExecutionModeInputLines:              {gs, Lines},
	spv.ExecutionModeInputLinesAdjacency:     {gs, LinesAdjacency},
	spv.ExecutionModeInputTrianglesAdjacency: {gs, TrianglesAdjacency},
	spv.ExecutionModeTriangles:               {gs | tcs | tes, Triangles},
	spv.ExecutionModeQuads:                   {tcs | tes, Quads},
	spv.ExecutionModeIsolines:                {tcs | tes, Isolines},
	spv.ExecutionModeOutputPoints:            {gs, emitted(Points)},
	spv.ExecutionModeOutputLineStrip:         {gs, emitted(Lines)},
	spv.ExecutionModeOutputTriangleStrip:     {gs, emitted(Triangles)},
	spv.ExecutionModeSpacingEqual:            {tcs | tes, SpacingEqual},
	spv.ExecutionModeSpacingFractionalEven:   {tcs | tes, SpacingFractionalEven},
	spv.ExecutionModeSpacingFractionalOdd:    {tcs | tes, SpacingFractionalOdd},
	spv.ExecutionModeVertexOrderCw:           {tcs | tes, Clockwise},
	spv.ExecutionModeVertexOrderCcw:          {tcs | tes, CounterClockwise},
	spv.ExecutionModePointMode:               {stages: tcs | tes},
	spv.ExecutionModeOutputVertices:          {stages: tcs | tes | gs},
	spv.ExecutionModeInvocations:             {stages: gs},
	spv.ExecutionModeLocalSize:               {stages: cs},
	spv.ExecutionModeLocalSizeId:             {stages: cs},
	spv.ExecutionModeEarlyFragmentTests:      {stages: fs},

	// These are promises by the shader, or ask for what Kiln always does.
	spv.ExecutionModeOriginUpperLeft:          {stages: fs},
	spv.ExecutionModeDepthReplacing:           {stages: fs},
	spv.ExecutionModeDepthGreater:             {stages: fs},
	spv.ExecutionModeDepthLess:                {stages: fs},
	spv.ExecutionModeDepthUnchanged:           {stages: fs},
	spv.ExecutionModeDenormPreserve:           {stages: everyStage},
	spv.ExecutionModeSignedZeroInfNanPreserve: {stages: everyStage},
	spv.ExecutionModeRoundingModeRTE:          {stages: everyStage},
}

// emitted is a geometry shader's output primitive.
type emitted Primitive

func (l *loader) readModes() error {
	for _, mode := range l.entry.Modes {
		rule, ok := modeRules[mode.Mode]
		if !ok {
			return kilnerr.Unsupported("the execution mode %v is not supported", mode.Mode)
		} else if !rule.stages.has(l.Stage) {
			return kilnerr.Invalid("the execution mode %v does not belong in a %v shader", mode.Mode, l.Stage)
		}
		switch value := rule.sets.(type) {
		case Primitive:
			l.Primitive = value
		case emitted:
			l.OutPrimitive = Primitive(value)
		case Spacing:
			l.Spacing = value
		case Winding:
			l.Winding = value
		}
	}
	_, l.PointMode = l.entry.Mode(spv.ExecutionModePointMode)
	_, l.EarlyTests = l.entry.Mode(spv.ExecutionModeEarlyFragmentTests)

	var err error
	switch l.Stage {
	case TessControl, TessEval:
		l.OutputVertices, err = l.count(spv.ExecutionModeOutputVertices, 0, 1, MaxPatchVertices)
	case Geometry:
		if l.Primitive == 0 || l.OutPrimitive == 0 {
			return kilnerr.Invalid("a geometry shader must declare its input and output primitives")
		}
		if l.OutputVertices, err = l.count(spv.ExecutionModeOutputVertices, 0, 0, MaxGeometryVertices); err == nil {
			l.Invocations, err = l.count(spv.ExecutionModeInvocations, 1, 1, MaxInvocations)
		}
	case Compute:
		err = l.readLocalSize()
	}
	return err
}

// count returns the operand of an execution mode.
func (l *loader) count(mode spv.ExecutionMode, absent int, least, most uint32) (int, error) {
	switch args, ok := l.entry.Mode(mode); {
	case !ok:
		return absent, nil
	case len(args) != 1 || args[0] < least:
		return 0, kilnerr.Invalid("the execution mode %v needs a number from %d up", mode, least)
	case args[0] > most:
		return 0, kilnerr.Unsupported("the execution mode %v is %d, over the limit of %d", mode, args[0], most)
	default:
		return int(args[0]), nil
	}
}

func (l *loader) readLocalSize() error {
	size, _ := l.entry.Mode(spv.ExecutionModeLocalSize)
	if ids, ok := l.entry.Mode(spv.ExecutionModeLocalSizeId); ok && len(ids) == 3 {
		size = nil
		for _, id := range ids {
			size = append(size, l.program.Constant(id)...)
		}
	}
	for i := range l.m.Globals {
		id := l.m.Globals[i].Result
		if b, ok := l.m.Decoration(id, spv.DecorationBuiltIn); ok && spv.BuiltIn(b) == spv.BuiltInWorkgroupSize && l.program.Constant(id) != nil {
			size = l.program.Constant(id)
		}
	}
	if len(size) != 3 || min(size[0], size[1], size[2]) == 0 {
		return kilnerr.Invalid("a compute shader must declare a workgroup size of three positive numbers")
	}
	if max(size[0], size[1], size[2]) > MaxWorkgroupSize || size[0]*size[1]*size[2] > MaxWorkgroupSize {
		return kilnerr.Unsupported("the workgroup size %v is over the limit of %d invocations", size, MaxWorkgroupSize)
	}
	l.LocalSize = [3]int{int(size[0]), int(size[1]), int(size[2])}
	return nil
}
