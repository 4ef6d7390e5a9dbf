package stages

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/jit"
)

var (
	programs  = flag.Int("programs", 6, "how many random shaders to test")
	firstSeed = flag.Int("seed", 0, "the seed of the first random shader")
)

// machine is the state of a random shader, run in Go.
type machine struct {
	locals  [4]int32 // x0 and x1 are parameters
	globals [2]int32
	small   [4]int32
	big     [64]int32
	counter [8]int32 // by depth
}

// signal says how a statement ends.
type signal int

const (
	next signal = iota
	broke
	continued
	returned
)

// expression and statement are GLSL with their meaning.
type expression struct {
	text string
	eval func(m *machine) int32
}

type statement struct {
	text string
	run  func(m *machine) signal
}

// generator makes random structured code.
type generator struct {
	*rand.Rand
	functions []statement
}

// context is where code stands.
type context struct {
	depth, loops int
	canBreak     bool
}

func (g *generator) place(c context) (string, func(m *machine) *int32) {
	switch i := g.IntN(4); g.IntN(8) {
	case 0:
		return fmt.Sprintf("g%d", i/2), func(m *machine) *int32 { return &m.globals[i/2] }
	case 1:
		index := g.expression(c, 0)
		return "small[" + index.text + " & 3]", func(m *machine) *int32 { return &m.small[index.eval(m)&3] }
	case 2:
		index := g.expression(c, 0)
		return "big[" + index.text + " & 35]", func(m *machine) *int32 { return &m.big[index.eval(m)&35] }
	default:
		return fmt.Sprintf("x%d", i), func(m *machine) *int32 { return &m.locals[i] }
	}
}

func (g *generator) expression(c context, depth int) expression {
	switch choice := g.IntN(6); {
	case depth > 0 && choice < 4:
		x, y := g.expression(c, depth-1), g.expression(c, depth-1)
		return expression{fmt.Sprintf("(%s %c %s)", x.text, "+-*^"[choice], y.text), func(m *machine) int32 {
			a, b := x.eval(m), y.eval(m)
			return [...]int32{a + b, a - b, a * b, a ^ b}[choice]
		}}
	case choice == 0:
		n := g.Int32N(9)
		return expression{fmt.Sprint(n), func(*machine) int32 { return n }}
	case choice == 1 && c.loops > 0:
		i := g.IntN(c.loops)
		return expression{fmt.Sprintf("i%d", i), func(m *machine) int32 { return m.counter[i] }}
	case choice == 2 && g.IntN(2) == 0:
		return expression{"five", func(*machine) int32 { return 5 }}
	}
	text, at := g.place(c)
	return expression{text, func(m *machine) int32 { return *at(m) }}
}

func (g *generator) condition(c context) (string, func(m *machine) bool) {
	x, bit := g.expression(c, 1), int32(1)<<g.IntN(3)
	text, holds := fmt.Sprintf("(%s & %d) != 0", x.text, bit), func(m *machine) bool { return x.eval(m)&bit != 0 }
	if g.IntN(4) > 0 {
		return text, holds
	}
	other, also := g.condition(c)
	if g.IntN(2) == 0 {
		return "(" + text + " && " + other + ")", func(m *machine) bool { return holds(m) && also(m) }
	}
	return "(" + text + " || " + other + ")", func(m *machine) bool { return holds(m) || also(m) }
}

func (g *generator) block(c context) statement {
	c.depth++
	var list []statement
	for range 1 + g.IntN(3) {
		list = append(list, g.statement(c))
	}
	leave := func(text string, s signal) { list = append(list, statement{text, func(*machine) signal { return s }}) }
	switch choice := g.IntN(14); {
	case choice == 0 && c.depth > 1:
		leave("return;", returned)
	case choice < 3 && c.canBreak:
		leave("break;", broke)
	case choice < 5 && c.loops > 0:
		leave("continue;", continued)
	}
	return sequence(list)
}

func sequence(list []statement) statement {
	return statement{"{\n" + strings.Join(convert(list, func(s statement) string { return s.text }), "\n") + "\n}", func(m *machine) signal {
		for _, s := range list {
			if end := s.run(m); end != next {
				return end
			}
		}
		return next
	}}
}

func (g *generator) statement(c context) statement {
	switch choice := g.IntN(6 + 3*c.depth*c.depth/2); {
	case c.depth > 4:
	case choice < 2:
		text, holds := g.condition(c)
		then, otherwise := g.block(c), sequence(nil)
		if choice == 1 {
			otherwise = g.block(c)
		}
		return statement{"if (" + text + ") " + then.text + strings.Repeat(" else "+otherwise.text, choice), func(m *machine) signal {
			if holds(m) {
				return then.run(m)
			}
			return otherwise.run(m)
		}}
	case choice < 4:
		return g.loop(c)
	case choice == 4:
		return g.cases(c)
	case choice == 5 && len(g.functions) > 0:
		i, a, x := g.IntN(len(g.functions)), g.IntN(4), g.expression(c, 1)
		return statement{fmt.Sprintf("f%d(x%d, %s);", i, a, x.text), func(m *machine) signal {
			locals, counter := m.locals, m.counter
			m.locals = [4]int32{locals[a], x.eval(m), 1, 2}
			g.functions[i].run(m)
			locals[a] = m.locals[0]
			m.locals, m.counter = locals, counter
			return next
		}}
	}
	text, at := g.place(c)
	x := g.expression(c, 2)
	return statement{text + " += " + x.text + " + 1;", func(m *machine) signal {
		*at(m) += x.eval(m) + 1
		return next
	}}
}

func (g *generator) loop(c context) statement {
	i, bound, testFirst := c.loops, g.expression(c, 0), g.IntN(3) > 0
	if n := g.Int32N(8); n < 4 {
		bound = expression{fmt.Sprint(n), func(*machine) int32 { return n }}
	}
	c.loops, c.canBreak = c.loops+1, true
	body := g.block(c)
	text := fmt.Sprintf("for (int i%d = 0; i%[1]d < (%s & 3); i%[1]d++) %[3]s", i, bound.text, body.text)
	if !testFirst {
		text = fmt.Sprintf("{ int i%d = 0; do %[3]s while (++i%[1]d < (%[2]s & 3)); }", i, bound.text, body.text)
	}
	return statement{text, func(m *machine) signal {
		for m.counter[i] = 0; !testFirst && m.counter[i] == 0 || m.counter[i] < bound.eval(m)&3; m.counter[i]++ {
			if end := body.run(m); end == returned {
				return end
			} else if end == broke {
				break
			}
		}
		return next
	}}
}

func (g *generator) cases(c context) statement {
	const otherwise = 4
	selector, values := g.expression(c, 1), g.Perm(otherwise + 1)[:1+g.IntN(4)]
	c.canBreak = true
	text, arms, starts := "switch ("+selector.text+" & 3) {", []statement{}, map[int32]int{}
	for i, value := range values {
		label, arm := fmt.Sprintf("case %d", value), g.block(c)
		if value == otherwise {
			label = "default"
		}
		if g.IntN(2) == 0 {
			arm = sequence([]statement{arm, {"break;", func(*machine) signal { return broke }}})
		}
		text, arms, starts[int32(value)] = text+"\n"+label+": "+arm.text, append(arms, arm), i
	}
	return statement{text + "\n}", func(m *machine) signal {
		start, ok := starts[selector.eval(m)&3]
		if !ok {
			start, ok = starts[otherwise]
		}
		for ; ok && start < len(arms); start++ {
			if end := arms[start].run(m); end == broke {
				break
			} else if end != next {
				return end
			}
		}
		return next
	}}
}

// randomShader returns a vertex shader and what it gives for an input.
func randomShader(seed int) (string, func(x int32) int32) {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	source := `#version 450
layout(location = 0) in int x; layout(location = 0) out int sum; layout(push_constant) uniform Push { int five; };
int g0 = 0, g1 = 0, small[4], big[36];
`
	for i := range 3 {
		body := sequence([]statement{g.block(context{}), g.block(context{})})
		source += fmt.Sprintf("void f%d(inout int x0, int x1) { int x2 = 1, x3 = 2; %s }\n", i, body.text)
		g.functions = append(g.functions, body)
	}
	source += `void main() {
  int x0 = x;
  f0(x0, x / 2); f1(x0, x / 4); f2(x0, five);
  sum = x0 + 3 * g0 + 5 * g1;
  for (int i = 0; i < 36; i++) sum = 7 * sum + small[i & 3] + big[i];
}`
	return source, func(x int32) int32 {
		m := &machine{locals: [4]int32{x}}
		for i, arg := range []int32{x / 2, x / 4, 5} {
			m.locals = [4]int32{m.locals[0], arg, 1, 2}
			g.functions[i].run(m)
		}
		sum := m.locals[0] + 3*m.globals[0] + 5*m.globals[1]
		for i := range 36 {
			sum = 7*sum + m.small[i&3] + m.big[i]
		}
		return sum
	}
}

// TestRandomControlFlow compares random shaders, as glslang and spirv-opt emit them, with their meaning in Go.
func TestRandomControlFlow(t *testing.T) {
	dir := t.TempDir()
	source, module := filepath.Join(dir, "random.vert"), filepath.Join(dir, "random.spv")
	steps := [][]string{
		{"glslangValidator", "-V", source, "-o", module},
		{"spirv-opt", "--ssa-rewrite", "--merge-blocks", module, "-o", module},
		{"spirv-opt", "-O", module, "-o", module},
	}
	for _, step := range steps {
		if _, err := exec.LookPath(step[0]); err != nil {
			t.Skip(err)
		}
	}
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		text, meaning := randomShader(seed)
		check(t, os.WriteFile(source, []byte(text), 0o600))
		for i, step := range steps {
			t.Run(fmt.Sprintf("seed%d/step%d", seed, i), func(t *testing.T) {
				if out, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
					t.Skipf("%v: %v\n%s", step, err, out)
				}
				code, err := os.ReadFile(module)
				check(t, err)
				s, err := Load(code, Vertex, "", nil)
				check(t, err)
				for _, isa := range jit.Available() {
					h := newHost(t, s)
					h.table.SetPush(&h.Info, bytesOf([]uint32{5}))
					h.mem.in[0] = perLane(laneNumber)
					h.run(t, isa)
					if want := perLane(func(lane int) int { return int(meaning(int32(lane))) }); h.mem.out[0] != want {
						t.Fatalf("%v gives\n%x, want\n%x, for\n%s", isa, h.mem.out[0], want, text)
					}
				}
			})
		}
	}
}
