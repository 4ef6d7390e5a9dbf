package goshader_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/spirvtest"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the random shaders")
	programs = flag.Int("programs", 24, "how many random shaders to try")
)

// A generator writes random Go whose every result is defined: no division by zero, no index out of range, no call
// inside an expression, and only floats that are exact and bounded. One inexact function is applied at the end.
type generator struct {
	*rand.Rand
	strings.Builder
	helpers  []string // that can be called
	loops    []string // the labels of those around
	values   []string // read-only variables of type int32
	inSwitch bool
	names    int
}

var integerTypes = []string{"int8", "uint8", "int16", "uint16", "int32", "uint32"}

const randomPreamble = `package main

import "github.com/kiln/kiln/stages/sl"

type state struct {
	int8s [2]int8; uint8s [2]uint8; int16s [2]int16; uint16s [2]uint16; int32s [2]int32; uint32s [2]uint32
	float32s [2]float32
	v sl.Vec3
}

type result struct { Ints [12]int32; Exact [5]float32; Close float32 }

//kiln:buffer
var ( In [][4]int32; Out []result )

func start(in [4]int32) (s state) {
	for i := range 2 {
		a, b := in[i], in[i+2]
		s.int8s[i], s.uint8s[i], s.int16s[i], s.uint16s[i], s.int32s[i], s.uint32s[i] = int8(a), uint8(b), int16(b), uint16(a), a, uint32(b)
		s.float32s[i] = float32(float32(int16(a^b)) * 0.001)
	}
	return s
}

func (s *state) result(close float32) (r result) {
	for i := range 2 {
		for j, n := range [...]int32{int32(s.int8s[i]), int32(s.uint8s[i]), int32(s.int16s[i]), int32(s.uint16s[i]), s.int32s[i], int32(s.uint32s[i])} {
			r.Ints[2*j+i] = n
		}
	}
	r.Exact, r.Close = [5]float32{s.float32s[0], s.float32s[1], s.v.X, s.v.Y, s.v.Z}, close
	return r
}
`

type randomResult struct {
	Ints  [12]int32
	Exact [5]float32
	Close float32
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.Builder, format+"\n", args...) }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// place returns something of type t that can be assigned.
func (g *generator) place(t string) string {
	switch n := g.IntN(6); {
	case n == 0:
		return fmt.Sprintf("s.%ss[%s&1]", t, g.place(g.pick(integerTypes...)))
	case n <= 2 && t == "int32":
		return g.pick("(*p)", "(*q)", "x")
	case n <= 2 && t == "float32":
		return "s.v." + g.pick("X", "Y", "Z")
	}
	return fmt.Sprintf("s.%ss[%d]", t, g.IntN(2))
}

// integer returns an expression that is not a constant.
func (g *generator) integer(t string, depth int) string {
	if depth <= 0 {
		if len(g.values) > 0 && g.IntN(3) == 0 {
			return t + "(" + g.pick(g.values...) + ")"
		}
		return g.place(t)
	}
	x, y := g.integer(t, depth-1), g.integer(t, g.IntN(depth))
	if g.IntN(3) == 0 {
		y = g.pick("1", "2", "3", "7", "64", "127", "^"+t+"(0)")
	}
	switch g.IntN(10) {
	case 0:
		return fmt.Sprintf("(%s %s (%s | 1))", x, g.pick("/", "%"), y)
	case 1:
		count := g.pick(g.pick("0", "1", "7", "8", "15", "31", "32", "100"), g.integer(g.pick("uint8", "uint32"), 0), "("+g.integer("int16", 0)+" & 39)")
		return fmt.Sprintf("(%s %s %s)", x, g.pick("<<", ">>"), count)
	case 2:
		return fmt.Sprintf("(%s%s)", g.pick("-", "^", "+"), x)
	case 3, 4:
		return fmt.Sprintf("%s(%s)", t, g.integer(g.pick(integerTypes...), depth-1))
	case 5:
		return g.pick(g.pick("min(", "max("), "sl.Select("+g.condition(depth-1)+", ") + x + ", " + y + ")"
	case 6:
		return fmt.Sprintf("%s(int32(sl.Clamp(%s, -1e6, 1e6)))", t, g.float(depth-1))
	}
	return fmt.Sprintf("(%s %s %s)", x, g.pick("+", "-", "*", "&", "|", "^", "&^"), y)
}

func (g *generator) float(depth int) string {
	if depth <= 0 {
		return g.place("float32")
	}
	x, y := g.float(depth-1), g.pick(g.float(0), g.float(0), "0.1", "3", "(-2.5)")
	return g.pick(
		"("+x+g.pick(" + ", " - ")+y+")", "float32("+x+" * "+y+")", "(-"+x+")", g.pick("min(", "max(")+x+", "+y+")",
		g.pick("sl.Floor(", "sl.Ceil(", "sl.Round(", "sl.Trunc(", "sl.Abs(")+x+")", "float32("+g.integer(g.pick(integerTypes...), depth-1)+")",
	)
}

func (g *generator) condition(depth int) string {
	comparison, t := g.pick(" == ", " != ", " < ", " <= ", " > ", " >= "), g.pick(integerTypes...)
	switch n := g.IntN(6); {
	case n <= 1 && depth > 0:
		return g.pick("", "!") + "(" + g.condition(depth-1) + g.pick(" && ", " || ") + g.condition(depth-1) + ")"
	case n == 2:
		return "(" + g.float(depth) + comparison + g.float(0) + ")"
	}
	return "(" + g.integer(t, depth) + comparison + g.integer(t, 0) + ")"
}

func (g *generator) block(depth int) {
	outer := len(g.values)
	for range 1 + g.IntN(3) {
		g.statement(depth)
	}
	g.values = g.values[:outer]
}

func (g *generator) statement(depth int) {
	t := g.pick(integerTypes...)
	switch n := g.IntN(14); {
	case n <= 1 && depth > 0:
		g.printf("if %s {", g.condition(1))
		if g.block(depth - 1); g.IntN(2) == 0 {
			g.printf("} else %s {", g.pick("", "if "+g.condition(0)))
			g.block(depth - 1)
		}
		g.printf("}")
	case n <= 3 && depth > 0:
		g.loop(depth)
	case n <= 5 && depth > 0:
		g.switchStmt(depth)
	case n <= 7:
		g.printf("if %s { %s }", g.condition(0), g.jump())
	case n == 8 && len(g.helpers) > 0:
		g.printf("x, s.int8s[1] = %s(s, &%s, &%s)", g.pick(g.helpers...), g.place("int32"), g.place("int32"))
	case n == 9:
		name := g.name("v")
		g.printf("%s := %s; x ^= %[1]s", name, g.integer("int32", 2))
		g.values = append(g.values, name)
	case n == 10:
		g.printf("%s = sl.Clamp(%s, -1000, 1000)", g.place("float32"), g.float(2))
	case n == 11:
		g.printf("%s%s", g.place(t), g.pick("++", "--", " += "+g.integer(t, 2), " ^= "+g.integer(t, 2), " *= 3", " >>= 1", " /= 3"))
	case n == 12:
		g.printf("%s, %s = %s, %s", g.place(t), g.place(t), g.integer(t, 1), g.integer(t, 0))
	default:
		g.printf("%s = %s", g.place(t), g.integer(t, 3))
	}
}

func (g *generator) jump() string {
	choices := []string{"return x + 1, s.int8s[0]"}
	for _, label := range g.loops {
		choices = append(choices, "break", "continue", "break "+label, "continue "+label)
	}
	if g.inSwitch {
		choices = append(choices, "break")
	}
	return g.pick(choices...)
}

func (g *generator) loop(depth int) {
	label, i := g.name("L"), g.name("i")
	g.printf("%s: for %s {", label, g.pick(
		i+" := range "+g.integer("int32", 0)+" & 3", "_, "+i+" := range s.int32s",
		fmt.Sprintf("%s := int32(0); %[1]s < 3 && %s; %[1]s++", i, g.condition(0)),
	))
	g.printf("if %s == 77 { continue %s }", i, label) // uses both
	g.loops, g.values = append(g.loops, label), append(g.values, i)
	g.block(depth - 1)
	g.loops, g.values = g.loops[:len(g.loops)-1], g.values[:len(g.values)-1]
	g.printf("}")
}

func (g *generator) switchStmt(depth int) {
	tag, labels := g.integer("int8", 1)+" % 3", []string{"case 0", "case 1, -2", "case -1", "default"}
	switch g.IntN(3) {
	case 0:
		tag, labels = "", []string{"case " + g.condition(0), "case " + g.condition(0) + ", " + g.condition(0), "default"}
	case 1:
		labels[0] = "case " + g.integer("int8", 0) + " % 2"
	}
	g.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	outer := g.inSwitch
	g.inSwitch, labels = true, labels[g.IntN(2):]
	g.printf("switch %s {", tag)
	for i, label := range labels {
		g.printf("%s:", label)
		if g.block(depth - 1); i < len(labels)-1 && g.IntN(3) == 0 {
			g.printf("fallthrough")
		}
	}
	g.printf("}")
	g.inSwitch = outer
}

// program writes an entry point with its helpers.
func (g *generator) program(entry string) {
	g.helpers = nil
	for depth := 1; depth <= 3; depth++ {
		name := g.name("f")
		g.printf("func %s(s *state, p, q *int32) (x int32, y int8) {", name)
		g.block(depth)
		g.block(depth)
		g.printf("return\n}")
		g.helpers = append(g.helpers, name)
	}
	g.printf("//kiln:compute workgroup=64\nfunc %s(c sl.Compute) {\nin := In[c.Global.X]\ns := start(in)", entry)
	for _, helper := range g.helpers {
		g.printf("in[0], _ = %s(&s, &in[1], &s.int32s[in[2]&1]); s.uint32s[0] += uint32(in[0] ^ in[1])", helper)
	}
	inexact := g.pick("sl.Sin(%s)", "sl.Cos(%s)", "sl.Exp(%s)", "sl.Log2(2 + %s)", "sl.Sqrt(1 + %s)", "1 / (2 + %s)", "sl.Pow(2 + %s, 1.5)", "s.v.Length() * %s")
	g.printf("Out[c.Global.X] = s.result("+inexact+")\n}", "sl.Fract(s.float32s[0])")
}

// runAsGo builds the source with the Go compiler, and returns what each entry point makes of the inputs.
func runAsGo(t *testing.T, source string, entries []string, inputs [][4]int32) []randomResult {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	main := fmt.Sprintf(`package main
import ("encoding/binary"; "os"; "github.com/kiln/kiln/stages/sl")
func main() {
	In = %#v
	for _, entry := range []func(sl.Compute){%s} {
		Out = make([]result, len(In))
		for i := range In { entry(sl.Compute{Global: sl.IV3(int32(i), 0, 0)}) }
		binary.Write(os.Stdout, binary.LittleEndian, Out)
	}
}`, inputs, strings.Join(entries, ", "))
	dir := writeFiles(t, map[string]string{"shader.go": source, "main.go": main})
	command := exec.CommandContext(t.Context(), "go", "run", filepath.Join(dir, "shader.go"), filepath.Join(dir, "main.go"))
	command.Stderr = t.Output()
	results := make([]randomResult, len(entries)*len(inputs))
	if err := binary.Read(bytes.NewReader(must(command.Output())(t)), binary.LittleEndian, results); err != nil {
		t.Fatal(err)
	}
	return results
}

func TestRandomShadersAgreeWithGo(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	g.WriteString(randomPreamble)
	var entries, texts []string
	for i := range *programs {
		from := g.Len()
		entries = append(entries, fmt.Sprint("Shader", i))
		g.program(entries[i])
		texts = append(texts, g.String()[from:])
	}
	inputs := make([][4]int32, 64)
	for i := range 4 * len(inputs) {
		if inputs[i/4][i%4] = int32(g.Uint32()); g.IntN(2) == 0 {
			inputs[i/4][i%4] = corners[g.IntN(len(corners))]
		}
	}
	want := slices.Collect(slices.Chunk(runAsGo(t, g.String(), entries, inputs), len(inputs)))
	for i, entry := range entries {
		t.Run(entry, func(t *testing.T) {
			m := must(goshader.Compile(randomPreamble + texts[i]))(t)
			spirvtest.Validate(t, m.Bytes())
			got := make([]randomResult, len(inputs))
			dispatch(t, m, entry, pipeline.Dispatch{X: 1, Bind: []pipeline.Binding{{Name: "In", Value: inputs}, {Name: "Out", Value: got}}})
			for j, w := range want[i] {
				if got[j].Ints != w.Ints || got[j].Exact != w.Exact || !near(got[j].Close, w.Close) {
					t.Fatalf("with %v:\nshader %v\n    Go %v\n%s", inputs[j], got[j], w, texts[i])
				}
			}
		})
	}
}

// writeFiles returns a new folder with the given files.
func writeFiles(t *testing.T, texts map[string]string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, files(texts)); err != nil {
		t.Fatal(err)
	}
	return dir
}
