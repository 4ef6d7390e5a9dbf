package stages

import "github.com/kiln/kiln/stages/internal/spv"

// stageSet has a bit for each Stage.
type stageSet uint8

const (
	vs stageSet = 1 << iota
	tcs
	tes
	gs
	fs
	cs
	everyStage = 2*cs - 1
)

func (set stageSet) has(s Stage) bool { return set>>s&1 != 0 }

// builtIn describes a built-in variable.
type builtIn struct {
	name      spv.BuiltIn
	slot      Slot
	count     int // the most scalars that it may have
	float     bool
	perVertex bool     // arrayed in the stages that see several vertices
	in, out   stageSet // the stages that may read and write it
}

var builtIns = []builtIn{
	{spv.BuiltInPosition, SlotPosition, 4, true, true, tcs | tes | gs, vs | tcs | tes | gs},
	{spv.BuiltInPointSize, SlotPointSize, 1, true, true, tcs | tes | gs, vs | tcs | tes | gs},
	{spv.BuiltInClipDistance, SlotClipDistance, MaxDistances, true, true, tcs | tes | gs | fs, vs | tcs | tes | gs},
	{spv.BuiltInCullDistance, SlotCullDistance, MaxDistances, true, true, tcs | tes | gs | fs, vs | tcs | tes | gs},
	{spv.BuiltInTessLevelOuter, SlotTessLevelOuter, 4, true, false, tes, tcs},
	{spv.BuiltInTessLevelInner, SlotTessLevelInner, 2, true, false, tes, tcs},
	{spv.BuiltInLayer, SlotLayer, 1, false, false, fs, vs | tes | gs},
	{spv.BuiltInViewportIndex, SlotViewportIndex, 1, false, false, fs, vs | tes | gs},
	{spv.BuiltInPrimitiveId, SlotPrimitiveID, 1, false, false, tcs | tes | gs | fs, gs},
	{spv.BuiltInVertexIndex, SlotVertexIndex, 1, false, false, vs, 0},
	{spv.BuiltInInstanceIndex, SlotInstanceIndex, 1, false, false, vs, 0},
	{spv.BuiltInBaseVertex, SlotBaseVertex, 1, false, false, vs, 0},
	{spv.BuiltInBaseInstance, SlotBaseInstance, 1, false, false, vs, 0},
	{spv.BuiltInDrawIndex, slotZero, 1, false, false, vs, 0},
	{spv.BuiltInDeviceIndex, slotZero, 1, false, false, everyStage, 0},
	{spv.BuiltInInvocationId, SlotInvocationID, 1, false, false, tcs | gs, 0},
	{spv.BuiltInPatchVertices, SlotPatchVertices, 1, false, false, tcs | tes, 0},
	{spv.BuiltInTessCoord, SlotTessCoord, 3, true, false, tes, 0},
	{spv.BuiltInFragCoord, SlotFragCoord, 4, true, false, fs, 0},
	{spv.BuiltInPointCoord, SlotPointCoord, 2, true, false, fs, 0},
	{spv.BuiltInFrontFacing, SlotFrontFacing, 1, false, false, fs, 0},
	{spv.BuiltInSampleId, SlotSampleID, 1, false, false, fs, 0},
	{spv.BuiltInSamplePosition, SlotSamplePosition, 2, true, false, fs, 0},
	{spv.BuiltInSampleMask, SlotSampleMask, 1, false, false, fs, fs},
	{spv.BuiltInFragDepth, SlotFragDepth, 1, true, false, 0, fs},
	{spv.BuiltInHelperInvocation, slotHelper, 1, false, false, fs, 0},
	{spv.BuiltInNumWorkgroups, SlotNumWorkgroups, 3, false, false, cs, 0},
	{spv.BuiltInWorkgroupId, SlotWorkgroupID, 3, false, false, cs, 0},
	{spv.BuiltInLocalInvocationIndex, SlotLocalIndex, 1, false, false, cs, 0},
	{spv.BuiltInLocalInvocationId, slotLocalID, 3, false, false, cs, 0},
	{spv.BuiltInGlobalInvocationId, slotGlobalID, 3, false, false, cs, 0},
}

// findBuiltIn returns the description of a built-in, or nil if it is not supported.
func findBuiltIn(name spv.BuiltIn) *builtIn {
	for i := range builtIns {
		if builtIns[i].name == name {
			return &builtIns[i]
		}
	}
	return nil
}
