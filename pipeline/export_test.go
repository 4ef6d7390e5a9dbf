package pipeline

import "github.com/kiln/kiln/jit"

// ShrinkCache makes a new device keep so few routines that a short test fills its cache.
func (d *Device) ShrinkCache(routines int) { d.routines = jit.NewCache(d.routines.ISA(), routines) }
