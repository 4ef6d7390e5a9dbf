//go:build ignore

// Gen writes enums.go and tables.go from Khronos's machine-readable grammar of SPIR-V.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type grammar struct {
	Instructions []instruction
	OperandKinds []operandKind `json:"operand_kinds"`
}

type instruction struct {
	Opname   string
	Opcode   uint64
	Operands []struct{ Kind, Quantifier string }
}

type operandKind struct {
	Kind, Category string
	Enumerants     []struct {
		Enumerant  string
		Value      json.RawMessage // a number, or for bits a string in hexadecimal
		Parameters []json.RawMessage
	}
}

type member struct {
	name  string
	value uint64
}

// wanted lists the operand kinds that become Go types.
var wanted = strings.Fields(`Capability ExecutionModel ExecutionMode AddressingModel MemoryModel StorageClass
	Decoration BuiltIn Dim ImageFormat ImageOperands FunctionControl SelectionControl LoopControl MemorySemantics
	MemoryAccess Scope GroupOperation LinkageType FunctionParameterAttribute SourceLanguage`)

// vendor matches the names that appear in messages but get no constant.
var vendor = regexp.MustCompile(`(INTEL|NV|NVX|AMD|ARM)$|^OpRayQuery`)

var enums, tables bytes.Buffer

func main() {
	dir := flag.String("grammar", "/usr/include/spirv/unified1", "folder of the SPIRV-Headers grammar files")
	flag.Parse()
	core, glsl := read(*dir, "spirv.core.grammar.json"), read(*dir, "extinst.glsl.std.450.grammar.json")

	writeOps(core)
	for _, k := range core.OperandKinds {
		if !slices.Contains(wanted, k.Kind) {
			continue
		}
		var members []member
		for _, e := range k.Enumerants {
			v, err := strconv.ParseUint(strings.Trim(string(e.Value), `"`), 0, 32)
			check(err)
			members = append(members, member{e.Enumerant, v})
		}
		writeEnum(k.Kind, "the SPIR-V operand kind of that name", members, k.Category == "ValueEnum")
	}
	var members []member
	for _, in := range glsl.Instructions {
		members = append(members, member{in.Opname, in.Opcode})
	}
	writeEnum("GLSL", "an instruction of the extended set GLSL.std.450", members, true)
	save("enums.go", &enums)
	save("tables.go", &tables)
}

func writeOps(g grammar) {
	enums.WriteString("// The opcodes, without those of single vendors.\nconst (\n")
	tables.WriteString("var ops = [...]opInfo{\n")
	slices.SortStableFunc(g.Instructions, func(a, b instruction) int { return int(a.Opcode) - int(b.Opcode) })
	for i, in := range g.Instructions {
		if i > 0 && in.Opcode == g.Instructions[i-1].Opcode {
			continue // another name for the same opcode
		}
		if !vendor.MatchString(in.Opname) {
			fmt.Fprintf(&enums, "%s Op = %d\n", in.Opname, in.Opcode)
		}
		fmt.Fprintf(&tables, "{%d, %q, %q},\n", in.Opcode, in.Opname, shape(g, in))
	}
	enums.WriteString(")\n\n")
	tables.WriteString("}\n\n")
}

// shape spells an instruction's operands in the letters that opInfo explains.
func shape(g grammar, in instruction) string {
	s := ""
	for _, o := range in.Operands {
		if o.Quantifier != "" && !strings.Contains(s, "?") {
			s += "?"
		}
		l := letters(g, in, o.Kind)
		if o.Quantifier == "*" {
			l = strings.ToUpper(l)
		}
		s += l
	}
	return s
}

func letters(g grammar, in instruction, kind string) string {
	special := map[string]string{
		"IdResultType": "t", "IdResult": "r", "LiteralString": "s", "ImageOperands": "lI", "MemoryAccess": "a",
		"LiteralSpecConstantOpInteger": "o", "PairLiteralIntegerIdRef": "P", "PairIdRefLiteralInteger": "Q",
		"PairIdRefIdRef": "I",
	}
	if l, ok := special[kind]; ok {
		return l
	}
	if strings.HasPrefix(kind, "Id") {
		return "i"
	}
	if strings.HasSuffix(in.Opname, "Id") && (kind == "Decoration" || kind == "ExecutionMode") {
		return "lI"
	}
	return "l"
}

func writeEnum(kind, doc string, members []member, named bool) {
	fmt.Fprintf(&enums, "// %s is %s.\ntype %[1]s uint32\n\n// The values of %[1]s.\nconst (\n", kind, doc)
	has := func(name string) bool {
		return slices.ContainsFunc(members, func(m member) bool { return m.name == name })
	}
	var list strings.Builder
	seen := map[uint64]bool{}
	for _, m := range members {
		promoted := len(m.name) > 3 && seen[m.value] && has(m.name[:len(m.name)-3]) // NameKHR beside Name
		if !vendor.MatchString(m.name) && !promoted {
			fmt.Fprintf(&enums, "%s%s %[1]s = %[3]d\n", kind, m.name, m.value)
		}
		if !seen[m.value] {
			fmt.Fprintf(&list, " %d=%s", m.value, m.name)
		}
		seen[m.value] = true
	}
	enums.WriteString(")\n\n")
	if named {
		fmt.Fprintf(&tables, "func (v %s) String() string {\nreturn enumName(%[1]q, uint32(v),\n%s)\n}\n\n", kind, wrap(list.String()+" "))
	}
}

// wrap quotes s as a sum of short lines.
func wrap(s string) string {
	var lines []string
	for len(s) > 120 {
		cut := strings.LastIndex(s[:120], " ")
		lines, s = append(lines, strconv.Quote(s[:cut])), s[cut:]
	}
	return strings.Join(append(lines, strconv.Quote(s)), "+\n")
}

func read(dir, name string) (g grammar) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	check(err)
	check(json.Unmarshal(data, &g))
	return g
}

func save(name string, body *bytes.Buffer) {
	text, err := format.Source([]byte("// Code generated by gen.go; DO NOT EDIT.\n\npackage spv\n\n" + body.String()))
	check(err)
	check(os.WriteFile(name, text, 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
