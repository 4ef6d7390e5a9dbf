// Package irtest makes random routines and interprets them, for testing the optimizer and the back ends.
// It is part of the engine and is not kept compatible.
package irtest

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/jit/ir"
)

// Interpret runs a routine in any form, with its argument pointing at memory, and returns how often
// it yielded. It follows each lane's own path and shares no logic with the optimizer.
// It panics on an access out of bounds.
func Interpret(f *ir.Func, memory []byte) (yields int) {
	data, _ := binary.Append(nil, binary.LittleEndian, f.Data)
	m := machine{
		f: f, spaces: [][]byte{nil, memory, make([]byte, f.Frame), data}, labels: f.LabelIndex(),
		values: make([]lanes, len(f.Code)), variables: make([]lanes, f.Vars), arrays: map[ir.Value][]lanes{},
		waiting: make([]uint64, f.Labels), active: 1<<f.Lanes - 1,
	}
	for v := ir.Value(1); int(v) < len(f.Code); v++ {
		switch in := &f.Code[v]; {
		case in.Op == ir.OpLabel || in.Op == ir.OpLoop:
			m.active, m.waiting[in.Imm] = m.waiting[in.Imm], 0
		case m.active == 0 && !in.Op.Placeless(), in.Op == ir.OpPhi:
		case in.Op == ir.OpJump || in.Op == ir.OpBranch:
			m.depart(in)
			v = min(v, m.labels[in.Imm]-1)
		case in.Op == ir.OpYield:
			yields++
		case in.Op.Is(ir.Writes):
			m.write(v, in)
		case in.Op == ir.OpArray:
			m.arrays[v] = make([]lanes, in.Imm)
		case in.Type != ir.Void:
			for i := range f.Lanes {
				m.values[v][i] = m.compute(in, i)
			}
		}
	}
	return yields
}

// lanes holds a value. A pointer has the number of its space above its offset.
type lanes [ir.MaxLanes]uint64

// The spaces that pointers point into.
const (
	argSpace = (1 + iota) << 32
	frameSpace
	dataSpace
)

const allOnes = 1<<32 - 1

type machine struct {
	f                 *ir.Func
	spaces            [][]byte
	labels            []ir.Value
	values, variables []lanes
	arrays            map[ir.Value][]lanes
	active            uint64
	waiting           []uint64 // by label
}

// uniform returns a value as the first active lane sees it.
func (m *machine) uniform(v ir.Value) uint64 {
	return m.values[v][bits.TrailingZeros64(m.active)%m.f.Lanes]
}

// set returns the lanes in which a mask is set, or all if there is none.
func (m *machine) set(mask ir.Value) (set uint64) {
	for i := range m.f.Lanes {
		if mask == ir.None || m.values[mask][i] != 0 {
			set |= 1 << i
		}
	}
	return set
}

func each(set uint64, visit func(lane int)) {
	for ; set != 0; set &= set - 1 {
		visit(bits.TrailingZeros64(set))
	}
}

func (m *machine) depart(in *ir.Instr) {
	leaving := m.set(in.Args[0])
	if in.Flags&ir.FlagUnless != 0 {
		leaving = ^leaving
	}
	leaving &= m.active
	m.active &^= leaving
	m.waiting[in.Imm] |= leaving
	var args []lanes
	for _, a := range m.f.EdgeArgs(in) {
		args = append(args, m.values[a])
	}
	for k := range args {
		each(leaving, func(i int) { m.values[int(m.labels[in.Imm])+1+k][i] = args[k][i] })
	}
}

func (m *machine) bytes(in *ir.Instr, offset uint64, size int32) []byte {
	address := m.uniform(in.Args[0]) + uint64(in.Imm) + offset
	return slices.Clip(m.spaces[address>>32])[uint32(address):][:size]
}

func (m *machine) load(in *ir.Instr, offset uint64, size int32) uint64 {
	var word [8]byte
	copy(word[:], m.bytes(in, offset, size))
	return binary.LittleEndian.Uint64(word[:])
}

func (m *machine) store(in *ir.Instr, offset uint64, size int32, x uint64) {
	copy(m.bytes(in, offset, size), binary.LittleEndian.AppendUint64(nil, x))
}

// compute returns lane i of the result of an op that has no effect.
func (m *machine) compute(in *ir.Instr, i int) uint64 {
	a, b, c := &m.values[in.Args[0]], &m.values[in.Args[1]], &m.values[in.Args[2]]
	quad, j := i&^3, i&3
	switch in.Op {
	case ir.OpConst:
		return uint64(uint32(in.Imm))
	case ir.OpUndef:
		return 0
	case ir.OpLanes:
		return uint64(m.f.Data[int(in.Imm)+i])
	case ir.OpArg:
		return argSpace
	case ir.OpAlloc:
		return frameSpace + uint64(in.Imm)
	case ir.OpTable:
		return dataSpace + 4*uint64(in.Imm)
	case ir.OpSelect:
		if a[i] != 0 {
			return b[i]
		}
		return c[i]
	case ir.OpSplat, ir.OpFirst, ir.OpAnchor:
		return m.uniform(in.Args[0])
	case ir.OpExtract:
		return a[m.uniform(in.Args[1])]
	case ir.OpAny:
		return min(m.set(in.Args[0]), 1) * allOnes
	case ir.OpBits:
		return m.set(in.Args[0]) >> (32 * in.Imm) & allOnes
	case ir.OpMaskOf:
		return m.uniform(in.Args[0]) >> (i % 32) & 1 * allOnes
	case ir.OpSwizzle, ir.OpMix:
		if in.Op == ir.OpMix && j >= 2 {
			a = b
		}
		return a[quad+int(in.Imm>>(2*j)&3)]
	case ir.OpZipLo:
		return [...]*lanes{a, b}[j%2][quad+j/2]
	case ir.OpZipHi:
		return [...]*lanes{a, b}[j%2][quad+2+j/2]
	case ir.OpShuffle:
		return a[b[i]]
	case ir.OpPtrAdd:
		return a[i] + uint64(in.Imm) + b[i]
	case ir.OpActive:
		return m.active >> i & 1 * allOnes
	case ir.OpGet:
		return m.variables[in.Imm][i]
	}
	if in.Op.Is(ir.Reads) {
		return m.read(in, i)
	}
	return uint64(in.Op.Info().Eval(uint32(a[i]), uint32(b[i]), uint32(c[i]), in.Imm))
}

// element returns lane i of the array element that in refers to.
func (m *machine) element(in *ir.Instr, i int) []byte {
	return m.bytes(in, 4*(m.values[in.Args[1]][i]*uint64(m.f.Lanes)+uint64(i)), 4)
}

func (m *machine) read(in *ir.Instr, i int) uint64 {
	b := &m.values[in.Args[1]]
	quad, j, aux := i&^3, uint64(i&3), int(in.Aux)
	switch in.Op {
	case ir.OpLoad:
		return m.load(in, 0, in.Aux)
	case ir.OpLoadLanes:
		return m.load(in, uint64(i*aux), in.Aux)
	case ir.OpLookup:
		return m.load(in, b[i]%16*4, 4)
	case ir.OpGather:
		return m.load(in, b[i], in.Aux)
	case ir.OpLoadQuads:
		return m.load(in, b[quad+aux]+4*j, 4)
	case ir.OpLoadPairs:
		return m.load(in, b[quad+2*aux+int(j/2)]+j%2*4, 4)
	case ir.OpInsertQuad, ir.OpLoadQuad:
		if in.Op == ir.OpInsertQuad && i/4 != aux {
			return b[i]
		}
		return m.load(in, 4*j, 4)
	case ir.OpRow:
		return m.load(in, b[i]+uint64(aux%4*4), 4)
	}
	if array, ok := m.arrays[in.Args[0]]; ok {
		return array[b[i]][i]
	}
	return uint64(binary.LittleEndian.Uint32(m.element(in, i)))
}

func (m *machine) write(v ir.Value, in *ir.Instr) {
	b, c, aux := &m.values[in.Args[1]], &m.values[in.Args[2]], int(in.Aux)
	storeQuad := func(offset uint64, from []uint64) {
		for j := range uint64(4) {
			m.store(in, offset+4*j, 4, from[j])
		}
	}
	switch in.Op {
	case ir.OpSet:
		each(m.active, func(i int) { m.variables[in.Imm][i] = m.values[in.Args[0]][i] })
	case ir.OpArraySet:
		each(m.active, func(i int) {
			if array, ok := m.arrays[in.Args[0]]; ok {
				array[b[i]][i] = c[i]
			} else {
				binary.LittleEndian.PutUint32(m.element(in, i), uint32(c[i]))
			}
		})
	case ir.OpStore:
		m.store(in, 0, in.Aux, m.uniform(in.Args[1]))
	case ir.OpStoreLanes:
		each(m.set(in.Args[2]), func(i int) { m.store(in, uint64(i*aux), in.Aux, b[i]) })
	case ir.OpScatter:
		each(m.set(in.Args[3]), func(i int) { m.store(in, b[i], in.Aux, c[i]) })
	case ir.OpStoreQuads:
		each(m.set(in.Args[3])&(0x1111111111111111<<aux), func(i int) { storeQuad(b[i], c[i&^3:]) })
	case ir.OpStoreQuad:
		storeQuad(0, b[4*aux:])
	case ir.OpAppend:
		set := m.set(in.Args[2])
		each(set, func(i int) { m.store(in, 4*uint64(bits.OnesCount64(set&(1<<i-1))), 4, b[i]) })
	case ir.OpAtomicAdd, ir.OpAtomicSwap:
		old := m.load(in, 0, 4)
		if in.Op == ir.OpAtomicAdd {
			m.store(in, 0, 4, old+m.uniform(in.Args[1]))
		} else if old == m.uniform(in.Args[1]) {
			m.store(in, 0, 4, m.uniform(in.Args[2]))
		}
		each(m.set(ir.None), func(i int) { m.values[v][i] = old })
	}
}
