package goshader_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln/kiln/stages/goshader"
)

const header = "package p\nimport \"github.com/kiln/kiln/stages/sl\"\nvar _ sl.Vec2\n"

// inBody wraps statements in a compute shader.
func inBody(statements string) string {
	return "//kiln:compute\nfunc Main() {\n" + statements + "\n}\n"
}

// A refusal's source has a § where the error is to point.
type refusal struct {
	source, reason string
}

var unsupported = []refusal{
	{inBody("f()") + "func f() { g() }\nfunc g() { §f() }", "recursion (f calls g calls f)"},
	{inBody("m := §map[int]int{}; _ = m"), "maps"},
	{inBody("var §c chan int; _ = c"), "channels"},
	{inBody("§select {}"), "channels"},
	{inBody("var §x any = 1; _ = x"), "interfaces"},
	{inBody("f(1)") + "func f(§x any) {}", "interfaces"},
	{inBody("_ = §new(int)"), "allocate with new"},
	{inBody("_ = §make([]int, 3)"), "allocate with make"},
	{inBody("_ = §[]int{1}"), "allocate a slice"},
	{inBody("_ = §&sl.Vec2{}"), "cannot allocate"},
	{inBody("§f(1, 2)") + "func f(...int) {}", "variadic"},
	{inBody("x := §0.5; _ = x"), "no float64: use float32"},
	{inBody("var §x int64; _ = x"), "no int64"},
	{inBody("var §x complex64; _ = x"), "no complex64"},
	{inBody("s := §\"a\"; _ = s"), "strings"},
	{inBody("f := §func() {}; f()"), "function pointers"},
	{inBody("f := §sl.Sin; _ = f"), "function pointers"},
	{inBody("§func() {}()"), "function pointers"},
	{inBody("§go f()") + "func f() {}", "goroutines"},
	{inBody("§defer f()") + "func f() {}", "defer"},
	{inBody("§goto L; L:"), "goto"},
	{inBody("§panic(1)"), "cannot panic"},
	{inBody("§println(1)"), "cannot print"},
	{inBody("var a [2]int; §clear(a[:])"), "cannot call clear"},
	{inBody("var §p *int; _ = p"), "cannot be nil"},
	{inBody("x := 1; p := &x; _ = p == §nil"), "nil"},
	{inBody("x := 1; p := &x; _ = §p == &x"), "compare pointers"},
	{inBody("x := 1; p := &x; §p = &x; _ = p"), "cannot be assigned"},
	{inBody("x := 1; f(&x)") + "func f(p *int) §*int { return p }", "cannot return a pointer"},
	{inBody("var §n node; _ = n") + "type node struct{ next *node }", "keep an index"},
	{inBody("var a [4]int; _ = §a[1:]"), "whole array"},
	{inBody("var §a [0]int; _ = a"), "length 0"},
	{inBody("var §a [1 << 14][1 << 14]sl.Vec2; _ = a"), "over the limit"},
	{inBody("§f(1)") + "func f[T any](T) {}", "f is generic"},
	{inBody("_ = §T.Sampler") + "var T sl.Texture2D", "plain Go only"},
	{inBody("§f(T.With(S))") + "var T sl.Texture2D\nvar S sl.Sampler\nfunc f(sl.Texture2D) {}", "result of With"},
	{inBody("_ = U.N") + "//kiln:uniform\nvar §U struct{ N int }", "field N an int"},
	{inBody("_ = B[0]") + "//kiln:buffer\nvar §B []bool", "a bool"},
	{inBody("_ = B[0]") + "//kiln:buffer\nvar §B []uint8", "8-bit"},
	{inBody("x++") + "var §x = sl.Sin(1)", "must start as a constant"},
	{"§//kiln:kernel\nfunc K() {}", "OpenCL kernels"},
	{"§//kiln:compute workgroup=64,64\nfunc K() {}", "4096 invocations"},
	{"//kiln:fragment\nfunc F(§a [65]float32) {}", "64 locations"},
	{inBody("var a [2]int; §f(&a[0])") + "//kiln:import\nfunc f(*int)", "whole local variables"},
}

var invalid = []refusal{
	{inBody("x := §)"), "expected operand"},
	{inBody("§missing()"), "undefined: missing"},
	{inBody("x := 0.5; _ = sl.Sin(§x)"), "use float32"},
	{inBody("x, k := sl.Sin(1), 2.0; _ = §x * k"), "use float32"},
	{inBody("var a sl.Vec2; _ = §a + a"), "methods in place of operators"},
	{inBody("_ = gain") + "var §gain = [2]float32{1}\nfunc init() { gain[1] = 2 }", "set by init or main"},
	{inBody("_ = int(§1 << 40)"), "overflows"},
	{inBody("§U.X = 1") + "//kiln:uniform\nvar U sl.Vec2", "cannot change a uniform"},
	{inBody("§C++") + "//kiln:constant\nvar C int32", "cannot change"},
	{inBody("_ = Scale") + "var §Scale float32", "//kiln:uniform"},
	{inBody("_ = B[0]") + "var §B []float32", "//kiln:buffer"},
	{inBody("_ = y") + "//kiln:uniform\nvar U float32\nvar y = 2 * §U", "cannot depend on U"},
	{inBody("_ = now() + y") + "//kiln:uniform\nvar U float32\nfunc now() float32 { return §U }\nvar y = now()", "cannot depend on U"},
	{inBody("next(); _ = first") + "var n int32\nfunc next() int32 { §n++; return n }\nvar first = next()", "cannot depend on n"},
	{inBody("_ = A + B") + "//kiln:uniform binding=1\nvar A, §B float32", "same binding"},
	{inBody("_ = A + B") + "//kiln:push\nvar A, §B float32", "push constants"},
	{inBody("sl.§Discard()"), "only in a fragment shader"},
	{inBody("_ = sl.§DFdx(1)"), "only in a fragment shader"},
	{"//kiln:vertex\nfunc V() { f() }\nfunc f() { sl.§Barrier() }", "the vertex shader V reaches it"},
	{"//kiln:vertex\nfunc V() { §s++ }\n//kiln:shared\nvar s int32", "only in a compute shader"},
	{inBody("var x int32; sl.§AtomicAdd(&x, 1)"), "buffer or a shared variable"},
	{inBody("i := 5; _ = T.§Gather(sl.Vec2{}, i)") + "var T sl.Texture2D", "from 0 to 3"},
	{inBody("_ = I.Size()") + "§//kiln:texture format=r32ui\nvar I sl.Image2D", "rgba8"},
	{inBody("f()") + "func §f()", "no body"},
	{inBody("f()") + "//kiln:inline\n§//kiln:noinline\nfunc f() {}", "both inline and noinline"},
	{"§//kiln:vertx\nfunc V() {}", "unknown directive"},
	{"§//kiln:vertex\n\nfunc V() {}", "no blank line"},
	{"§//kiln:uniform\nfunc V() {}", "above a package variable"},
	{"//kiln:vertex\n§//kiln:fragment\nfunc V() {}", "conflicts"},
	{"§//kiln:compute size=8\nfunc V() {}", "[workgroup]"},
	{"§//kiln:compute workgroup=0\nfunc V() {}", "from 1 to 1024"},
	{"§//kiln:tesscontrol\nfunc V() {}", "vertices=N"},
	{"§//kiln:tesseval domain=circles\nfunc V() {}", "isolines, quads, triangles"},
	{"type T int\n§//kiln:vertex\nfunc (T) V() {}", "not a method"},
	{"//kiln:vertex\nfunc V(§t sl.Texture2D) {}", "package variable"},
	{"//kiln:vertex\nfunc V(§b bool) {}", "cannot be an input"},
	{"//kiln:vertex\nfunc V(§f sl.Fragment) { _ = f.Coord }", "not an input of a vertex shader"},
	{"//kiln:vertex\nfunc V(struct{ §A sl.Vec2 `kiln:\"smooth\"` }) {}", "unknown tag"},
	{"//kiln:vertex\nfunc V(struct{ §A sl.Vec2 `kiln:flat` }) {}", "malformed"},
	{"//kiln:vertex\nfunc V(struct{ A sl.Mat2; §B float32 `kiln:\"location=1\"` }) {}", "both at location 1"},
	{"//kiln:vertex\nfunc V() (o struct{ §P sl.Vec3 `kiln:\"position\"` }) { return }", "must be sl.Vec4"},
	{"//kiln:vertex\nfunc V() (p sl.Vec4, o struct{ §P sl.Vec4 `kiln:\"position\"` }) { return }", "both the built-in"},
	{"//kiln:compute\nfunc V() §int { return 1 }", "no results"},
	{"//kiln:tesscontrol vertices=3\nfunc V(§p sl.Vec3) {}", "take an array"},
	{"//kiln:geometry vertices=3\nfunc §V([5]float32) {}", "1, 2, 3, 4 or 6"},
}

// checkRefusal compiles source, which has a § where the error is to point.
func checkRefusal(t *testing.T, source, reason string, kind error) {
	t.Helper()
	before, after, _ := strings.Cut(source, "§")
	where := fmt.Sprintf("shader.go:%d:%d: ", 1+strings.Count(before, "\n"), len(before)-strings.LastIndex(before, "\n"))
	_, err := goshader.Compile(before + after)
	if !errors.Is(err, kind) || !strings.HasPrefix(err.Error(), where) || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s\n got: %v\nwant: %s%s (%v)", strings.TrimPrefix(source, header), err, where, reason, kind)
	}
}

func TestRefusals(t *testing.T) {
	for _, r := range unsupported {
		checkRefusal(t, header+r.source, r.reason, goshader.ErrUnsupported)
	}
	for _, r := range invalid {
		checkRefusal(t, header+r.source, r.reason, goshader.ErrInvalid)
	}
	checkRefusal(t, "§package p", "no entry point", goshader.ErrInvalid)
	checkRefusal(t, "§#version 450\nvoid main() {}", "illegal character", goshader.ErrInvalid)
	checkRefusal(t, "package p\nimport \"fmt\"\n"+inBody("§fmt.Println()"), `"fmt" is not available`, goshader.ErrUnsupported)
	checkRefusal(t, "package p\nimport \"math\"\n"+inBody("_ = math.§Sin(1)"), "package sl has", goshader.ErrUnsupported)
}

// lines repeats a format, which is given i and i+1.
func lines(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i, i+1)
	}
	return b.String()
}

var positioned = regexp.MustCompile(`^[^:]*:\d+:\d+: `)

func TestLimits(t *testing.T) {
	for name, source := range map[string]string{
		"size":          inBody("") + strings.Repeat("// padding\n", goshader.MaxSource/10),
		"parentheses":   inBody("_ = " + strings.Repeat("(", 20000) + "1" + strings.Repeat(")", 20000)),
		"blocks":        inBody(strings.Repeat("{", 300) + strings.Repeat("}", 300)),
		"calls":         inBody("f0()") + lines(300, "func f%d() { f%d() }") + "func f300() {}",
		"cases":         inBody("x := sl.Sin(1); switch {\n" + lines(300, "case x == %d: x = %d") + "}"),
		"structs":       inBody("") + lines(60, "type T%d struct{ a, b T%d }") + "type T60 int",
		"fields":        inBody("var _ " + strings.Repeat("struct{ a, b, c, d ", 30) + "int" + strings.Repeat("}", 30)),
		"strings":       inBody("_ = len(s0)") + lines(60, "const s%d = s%d + s%[2]d") + `const s60 = "x"`,
		"local strings": inBody(`const s = "x";` + strings.Repeat("{ const s = s + s;", 60) + "_ = len(s)" + strings.Repeat("}", 60)),
		"variables":     inBody("_ = v0") + lines(60, "var v%d = v%d + v%[2]d") + "var v60 = sl.Sin(1)",
		"comparison":    inBody("var a, b [1 << 20]int; a[0]++; _ = a == b"),
		"instances": inBody("var t struct{ a, b int }; f0(&t.a"+strings.Repeat(", &t.a", 23)+")") +
			lines(24, "func f%d(p"+strings.ReplaceAll(lines(23, ", p%d_%d"), "\n", "")+" *int) { var t struct{ a, b int }; f%d("+
				strings.ReplaceAll(lines(23, "p%d_%d, "), "\n", "")+"&t.a); f%[2]d("+strings.ReplaceAll(lines(23, "p%d_%d, "), "\n", "")+"&t.b) }") +
			"func f24(*int" + strings.Repeat(", *int", 23) + ") {}",
	} {
		_, err := goshader.Compile(header + source)
		if !errors.Is(err, goshader.ErrUnsupported) || !positioned.MatchString(err.Error()) || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
