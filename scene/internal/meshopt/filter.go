package meshopt

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
)

func applyFilter(data []byte, stride int, filter string) error {
	var undo func(element []byte)
	switch {
	case filter == "" || filter == "NONE":
		return nil
	case filter == "OCTAHEDRAL" && (stride == 4 || stride == 8):
		undo = undoOctahedral
	case filter == "QUATERNION" && stride == 8:
		undo = undoQuaternion
	case filter == "EXPONENTIAL" && stride%4 == 0:
		undo, stride = undoExponential, 4
	default:
		return kilnerr.Invalid("filter %.40q does not apply to elements of %d bytes", filter, stride)
	}
	for element := range slices.Chunk(data, stride) {
		undo(element)
	}
	return nil
}

// component returns one of the four signed integers of an element.
func component(element []byte, i int) int {
	if len(element) == 4 {
		return int(int8(element[i]))
	}
	return int(int16(binary.LittleEndian.Uint16(element[2*i:])))
}

// setComponent stores x as a normalized signed integer.
func setComponent(element []byte, i int, x float64) {
	x = max(-1, min(x, 1))
	if len(element) == 4 {
		element[i] = byte(int8(math.Round(x * math.MaxInt8)))
	} else {
		binary.LittleEndian.PutUint16(element[2*i:], uint16(int16(math.Round(x*math.MaxInt16))))
	}
}

func undoOctahedral(element []byte) {
	x, y := float64(component(element, 0)), float64(component(element, 1))
	z := float64(component(element, 2)) - math.Abs(x) - math.Abs(y)
	fold := min(z, 0)
	for i, c := range (geom.Vec{x - math.Copysign(fold, x), y - math.Copysign(fold, y), z}).Unit() {
		setComponent(element, i, c)
	}
}

func undoQuaternion(element []byte) {
	one, largest := component(element, 3)|3, component(element, 3)&3
	var v geom.Vec
	for i := range v {
		v[i] = float64(component(element, i)) / float64(one) / math.Sqrt2
	}
	setComponent(element, largest, math.Sqrt(max(0, 1-v.Dot(v))))
	for i, c := range v {
		setComponent(element, (largest+1+i)%4, c)
	}
}

func undoExponential(element []byte) {
	bits := int32(binary.LittleEndian.Uint32(element))
	binary.LittleEndian.PutUint32(element, math.Float32bits(float32(math.Ldexp(float64(bits<<8>>8), int(bits>>24)))))
}
