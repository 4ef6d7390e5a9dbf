package spv

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
)

// Magic is a module's first word.
const Magic = 0x07230203

// Decode refuses a module past these limits.
const (
	MaxBytes       = 16 << 20
	MaxInsts       = 1 << 20
	MaxBound       = 1 << 22 // the universal limit of the specification
	MaxDepth       = 255     // how deeply types and constants nest
	MaxEntryPoints = 256
	MaxDecorations = 64 // on one id or member, counting those of groups
)

const headerWords = 5

// Decode reads a module of either byte order. It keeps no reference to code.
func Decode(code []byte) (*Module, error) {
	words, err := readWords(code)
	if err != nil {
		return nil, err
	}
	m := &Module{Version: Version(words[1]), Bound: words[3]}
	switch {
	case m.Version < Version10 || m.Version > Version16 || m.Version&0xff != 0:
		return nil, kilnerr.Unsupported("SPIR-V version %v: compile for a version from 1.0 to 1.6", m.Version)
	case m.Bound > MaxBound:
		return nil, kilnerr.Unsupported("SPIR-V id bound %d is over the limit of %d: run spirv-opt --compact-ids", m.Bound, MaxBound)
	}
	if err := m.split(words); err != nil {
		return nil, err
	}
	for _, step := range []func() error{m.checkUses, m.readPreamble, m.readGlobals, m.readFunctions, m.readDecorations} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func malformed(format string, args ...any) error {
	return kilnerr.Invalid("malformed SPIR-V: "+format, args...)
}

func readWords(code []byte) ([]uint32, error) {
	if len(code) > MaxBytes {
		return nil, kilnerr.Unsupported("SPIR-V module of %d bytes is over the limit of %d", len(code), MaxBytes)
	}
	little := len(code) >= 4 && binary.LittleEndian.Uint32(code) == Magic
	if !little && (len(code) < 4 || binary.BigEndian.Uint32(code) != Magic) {
		return nil, kilnerr.Invalid("not a SPIR-V binary: the magic number is missing; compile the shader's source first")
	}
	if len(code)%4 != 0 || len(code) < 4*headerWords {
		return nil, malformed("cut short at %d bytes", len(code))
	}
	words := make([]uint32, len(code)/4)
	for i := range words {
		if little {
			words[i] = binary.LittleEndian.Uint32(code[4*i:])
		} else {
			words[i] = binary.BigEndian.Uint32(code[4*i:])
		}
	}
	return words, nil
}

// split fills Insts and the table of definitions.
func (m *Module) split(words []uint32) error {
	count := 0
	for at := headerWords; at < len(words); count++ {
		size := int(words[at] >> 16)
		if size == 0 || size > len(words)-at {
			return malformed("%v at word %d has a length of %d words, with %d left", Op(words[at]), at, size, len(words)-at)
		}
		at += size
	}
	if count > MaxInsts {
		return kilnerr.Unsupported("SPIR-V module of %d instructions is over the limit of %d", count, MaxInsts)
	}
	m.Insts, m.defs = make([]Inst, count), make([]int32, m.Bound)
	for i, at := 0, headerWords; i < count; i++ {
		in, end := &m.Insts[i], at+int(words[at]>>16)
		in.Op, in.Args = Op(words[at]), words[at+1:end:end]
		info := in.Op.info()
		if info == nil {
			return kilnerr.Unsupported("SPIR-V %v at word %d belongs to no extension that Kiln knows", in.Op, at)
		}
		for _, letter := range []byte(info.shape) {
			if letter != 't' && letter != 'r' {
				break
			}
			id := in.Arg(0)
			switch {
			case id == 0 || id >= m.Bound:
				return malformed("%v at word %d has id %d, outside the bound of %d", in.Op, at, id, m.Bound)
			case letter == 't':
				in.Type = id
			case m.defs[id] != 0:
				return malformed("%v at word %d defines %%%d a second time", in.Op, at, id)
			default:
				in.Result, m.defs[id] = id, int32(i+1)
			}
			in.Args = in.Args[1:]
		}
		at = end
	}
	return nil
}

// checkUses checks that the instructions have their operands and that the ids among them are defined.
func (m *Module) checkUses() (err error) {
	var in *Inst
	defined := func(id *ID) {
		if m.Def(*id).Result == 0 {
			err = malformed("%v uses %%%d, which is never defined", in, *id)
		}
	}
	for i := 0; i < len(m.Insts) && err == nil; i++ {
		in = &m.Insts[i]
		if in.Op == OpSwitch && m.TypeOf(in.Arg(0)).Arg(0) > 32 {
			return kilnerr.Unsupported("SPIR-V capability Int64 (a switch on a 64-bit integer): use 32-bit integers")
		}
		if !walkIDs(strings.TrimLeft(in.Op.shape(), "tr"), in.Args, defined) {
			return malformed("%v lacks an operand", in)
		}
		if in.Type != 0 && !m.Def(in.Type).Op.IsType() {
			return malformed("%v has the result type %%%d, which is no type", in, in.Type)
		}
	}
	return err
}

// inPreamble reports whether op belongs to the sections before the types.
func inPreamble(op Op) bool {
	switch op {
	case OpCapability, OpExtension, OpExtInstImport, OpMemoryModel, OpEntryPoint, OpExecutionMode, OpExecutionModeId,
		OpString, OpSource, OpSourceContinued, OpSourceExtension, OpName, OpMemberName, OpModuleProcessed,
		OpDecorate, OpDecorateId, OpDecorateString, OpMemberDecorate, OpMemberDecorateString,
		OpDecorationGroup, OpGroupDecorate, OpGroupMemberDecorate:
		return true
	}
	return false
}

func (m *Module) readPreamble() error {
	hasModel, modes := false, map[ID][]Mode{}
	for i := range m.Insts {
		switch in := &m.Insts[i]; in.Op {
		case OpCapability:
			m.Capabilities = append(m.Capabilities, Capability(in.Args[0]))
		case OpExtension:
			s, _ := ReadString(in.Args)
			m.Extensions = append(m.Extensions, s)
		case OpMemoryModel:
			m.Addressing, m.Memory, hasModel = AddressingModel(in.Args[0]), MemoryModel(in.Args[1]), true
		case OpEntryPoint:
			e := EntryPoint{Model: ExecutionModel(in.Args[0]), Function: in.Args[1]}
			e.Name, e.Interface = ReadString(in.Args[2:])
			if m.Def(e.Function).Op != OpFunction {
				return malformed("entry point %q is not a function", e.Name)
			}
			if m.EntryPoints = append(m.EntryPoints, e); len(m.EntryPoints) > MaxEntryPoints {
				return kilnerr.Unsupported("SPIR-V module has over %d entry points: split it", MaxEntryPoints)
			}
		case OpExecutionMode, OpExecutionModeId:
			modes[in.Args[0]] = append(modes[in.Args[0]], Mode{ExecutionMode(in.Args[1]), in.Args[2:]})
		case OpName:
			m.names = append(m.names, name{key(in.Args[0], NoMember), in.Args[1:]})
		case OpMemberName:
			m.names = append(m.names, name{key(in.Args[0], int(uint16(in.Args[1]))), in.Args[2:]})
		case OpTypeForwardPointer:
			return kilnerr.Unsupported("SPIR-V pointers to buffers (OpTypeForwardPointer): bind the buffer instead")
		}
	}
	if !hasModel {
		return malformed("OpMemoryModel is missing")
	}
	for i := range m.EntryPoints {
		m.EntryPoints[i].Modes = modes[m.EntryPoints[i].Function]
	}
	slices.SortStableFunc(m.names, func(a, b name) int { return cmp.Compare(a.key, b.key) })
	return nil
}

// readGlobals finds Globals and checks that a walk down any type or constant is short.
func (m *Module) readGlobals() (err error) {
	start := 0
	for start < len(m.Insts) && inPreamble(m.Insts[start].Op) {
		start++
	}
	end := start
	for end < len(m.Insts) && m.Insts[end].Op != OpFunction {
		end++
	}
	m.Globals = m.Insts[start:end:end]
	depth := make([]uint16, end)
	for i := start; i < end && err == nil; i++ {
		in := &m.Insts[i]
		if in.Result == 0 || in.Op == OpExtInst { // debug information may refer ahead
			continue
		}
		in.EachID(func(id *ID) {
			if at := int(m.defs[*id]) - 1; at >= i {
				err = malformed("%v uses %%%d before its definition", in, *id)
			} else if depth[i] = max(depth[i], depth[at]+1); depth[i] > MaxDepth {
				err = kilnerr.Unsupported("SPIR-V types or constants nest over %d deep at %v", MaxDepth, in)
			}
		})
	}
	for i := end; i < len(m.Insts) && err == nil; i++ {
		if in := &m.Insts[i]; in.Op.IsType() || in.Op.IsConstant() || inPreamble(in.Op) {
			err = malformed("%v must come before the functions", in)
		}
	}
	return err
}

func (m *Module) readFunctions() error {
	for i := 0; i < len(m.Insts); i++ {
		if m.Insts[i].Op != OpFunction {
			continue
		}
		f, err := m.readFunction(m.Insts[i:])
		if err != nil {
			return err
		}
		m.Functions = append(m.Functions, f)
		i += len(f.Insts) - 1
	}
	return nil
}

// readFunction reads the function at the start of insts.
func (m *Module) readFunction(insts []Inst) (Function, error) {
	head := &insts[0]
	f := Function{ID: head.Result, ReturnType: head.Type, Control: FunctionControl(head.Args[0]), Type: head.Args[1]}
	label := 0 // the index of the open block's OpLabel
	for i := 1; i < len(insts); i++ {
		in := &insts[i]
		structural := in.Op == OpLabel || in.Op == OpFunction || in.Op == OpFunctionEnd || in.Op == OpFunctionParameter
		switch {
		case label != 0 && structural:
			return f, malformed("block %%%d has no terminator", insts[label].Result)
		case label != 0:
			if in.Op.IsTerminator() {
				f.Blocks = append(f.Blocks, Block{insts[label].Result, insts[label+1 : i+1 : i+1]})
				label = 0
			}
		case in.Op == OpLabel:
			label = i
		case in.Op == OpFunctionParameter && len(f.Blocks) == 0:
			f.Params = append(f.Params, in.Result)
		case in.Op == OpFunctionEnd:
			f.Insts = insts[: i+1 : i+1]
			return f, nil
		case in.Op != OpLine && in.Op != OpNoLine && in.Op != OpExtInst:
			return f, malformed("%v lies outside any block of function %%%d", in, f.ID)
		}
	}
	return f, malformed("function %%%d has no end", f.ID)
}

func (m *Module) readDecorations() error {
	counts := map[uint64]int{}
	over := false
	add := func(op Op, target ID, member int, d Decoration, args []uint32) {
		counts[key(target, member)]++
		if over = over || counts[key(target, member)] > MaxDecorations || len(m.decorations) > MaxBytes/16; !over {
			m.decorations = append(m.decorations, Decorated{op, target, member, d, args})
		}
	}
	groups := map[ID][]Decorated{}
	for i := 0; i < len(m.Insts) && !over; i++ {
		switch in := &m.Insts[i]; in.Op {
		case OpDecorate, OpDecorateId, OpDecorateString:
			add(in.Op, in.Args[0], NoMember, Decoration(in.Args[1]), in.Args[2:])
			if !over && m.Def(in.Args[0]).Op == OpDecorationGroup {
				groups[in.Args[0]] = append(groups[in.Args[0]], m.decorations[len(m.decorations)-1])
			}
		case OpMemberDecorate, OpMemberDecorateString:
			add(in.Op, in.Args[0], int(uint16(in.Args[1])), Decoration(in.Args[2]), in.Args[3:])
		case OpGroupDecorate:
			for _, target := range in.Args[1:] {
				for _, d := range groups[in.Args[0]] {
					add(d.Op, target, NoMember, d.Decoration, d.Args)
				}
			}
		case OpGroupMemberDecorate:
			for pair := range slices.Chunk(in.Args[1:], 2) {
				for _, d := range groups[in.Args[0]] {
					add(d.Op, pair[0], int(uint16(pair[1])), d.Decoration, d.Args)
				}
			}
		}
	}
	if over {
		return kilnerr.Unsupported("SPIR-V module has over %d decorations on one id, or over %d in all", MaxDecorations, MaxBytes/16)
	}
	slices.SortStableFunc(m.decorations, func(a, b Decorated) int {
		return cmp.Compare(key(a.Target, a.Member), key(b.Target, b.Member))
	})
	return nil
}
