package stages

import "fmt"

// Slot names one 32-bit input or output of a stage. Slots below SlotPatch are location*4 + component.
// A built-in vector or array takes consecutive slots, and a built-in bool is zero or not.
type Slot int

// Limits on what passes between stages.
const (
	MaxLocations = 32 // for each vertex, and again for each patch
	MaxDistances = 8  // clip distances, and again cull distances
)

// The slots. The comments give the type, and the count where it is not one.
const (
	SlotPatch          Slot = 4 * MaxLocations                // + location*4 + component: per-patch data
	SlotTessLevelOuter      = SlotPatch + 4*MaxLocations      // 4 floats
	SlotTessLevelInner      = SlotTessLevelOuter + 4          // 2 floats
	SlotPosition            = SlotTessLevelInner + 2          // 4 floats
	SlotPointSize           = SlotPosition + 4                // float
	SlotClipDistance        = SlotPointSize + 1               // MaxDistances floats
	SlotCullDistance        = SlotClipDistance + MaxDistances // MaxDistances floats
	SlotLayer               = SlotCullDistance + MaxDistances // int
	SlotViewportIndex       = SlotLayer + 1                   // int
	SlotPrimitiveID         = SlotViewportIndex + 1           // int
	SlotVertexIndex         = SlotPrimitiveID + 1             // int
	SlotInstanceIndex       = SlotVertexIndex + 1             // int
	SlotBaseVertex          = SlotInstanceIndex + 1           // int
	SlotBaseInstance        = SlotBaseVertex + 1              // int
	SlotInvocationID        = SlotBaseInstance + 1            // int
	SlotPatchVertices       = SlotInvocationID + 1            // int
	SlotTessCoord           = SlotPatchVertices + 1           // 3 floats
	SlotFragCoord           = SlotTessCoord + 3               // 4 floats
	SlotPointCoord          = SlotFragCoord + 4               // 2 floats
	SlotFrontFacing         = SlotPointCoord + 2              // bool
	SlotSampleID            = SlotFrontFacing + 1             // int
	SlotSamplePosition      = SlotSampleID + 1                // 2 floats
	SlotSampleMask          = SlotSamplePosition + 2          // int, in or out
	SlotFragDepth           = SlotSampleMask + 1              // float
	SlotSecondColor         = SlotFragDepth + 1               // 4 floats: location 0, index 1, for dual-source blending
	SlotNumWorkgroups       = SlotSecondColor + 4             // 3 ints
	SlotWorkgroupID         = SlotNumWorkgroups + 3           // 3 ints
	SlotLocalIndex          = SlotWorkgroupID + 3             // int: Emit derives the local and global ids from it
	NumSlots                = SlotLocalIndex + 1
)

// Built-ins that Emit works out by itself have slots that no host sees.
const (
	slotLocalID  = NumSlots
	slotGlobalID = slotLocalID + 3
	slotHelper   = slotGlobalID + 3
	slotZero     = slotHelper + 1
	allSlots     = slotZero + 1
)

// At returns the slot of a component of a location.
func At(location, component int) Slot { return Slot(4*location + component) }

// IsUser reports whether s has a location, per vertex or per patch, rather than being built in.
func (s Slot) IsUser() bool { return s < SlotTessLevelOuter }

// IsPatch reports whether s belongs to a whole patch. The tessellation levels do.
func (s Slot) IsPatch() bool { return s >= SlotPatch && s < SlotPosition }

// Location returns the location of a user's slot.
func (s Slot) Location() int { return int(s%SlotPatch) / 4 }

// Component returns the component of a user's slot.
func (s Slot) Component() int { return int(s) % 4 }

func (s Slot) String() string {
	switch {
	case s < SlotPatch:
		return fmt.Sprintf("location %d component %d", s.Location(), s.Component())
	case s.IsUser():
		return fmt.Sprintf("patch location %d component %d", s.Location(), s.Component())
	case s >= SlotSecondColor && s < SlotSecondColor+4:
		return fmt.Sprintf("location 0 index 1 component %d", s-SlotSecondColor)
	}
	for _, b := range builtIns {
		if s == b.slot && b.count == 1 {
			return b.name.String()
		} else if s >= b.slot && s < b.slot+Slot(b.count) {
			return fmt.Sprintf("%v[%d]", b.name, s-b.slot)
		}
	}
	return fmt.Sprintf("slot %d", int(s))
}
