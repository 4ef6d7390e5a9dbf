package goshader

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln/kiln/stages/internal/spv"
)

// An entry point of SPIR-V has no parameters or results. This file wraps the Go function in one that loads its inputs,
// calls it and stores its outputs.

type stage struct {
	name       string
	model      spv.ExecutionModel
	capability spv.Capability
}

var stages = map[string]*stage{
	"vertex":      {"vertex", spv.ExecutionModelVertex, spv.CapabilityShader},
	"tesscontrol": {"tesscontrol", spv.ExecutionModelTessellationControl, spv.CapabilityTessellation},
	"tesseval":    {"tesseval", spv.ExecutionModelTessellationEvaluation, spv.CapabilityTessellation},
	"geometry":    {"geometry", spv.ExecutionModelGeometry, spv.CapabilityGeometry},
	"fragment":    {"fragment", spv.ExecutionModelFragment, spv.CapabilityShader},
	"compute":     {"compute", spv.ExecutionModelGLCompute, spv.CapabilityShader},
}

// maxPatch is the most vertices in a patch.
const maxPatch = 32

// An entry is the wrapper of an entry point.
type entry struct {
	*function
	decl      *funcDecl
	directive *directive
	in, out   *side
}

func (c *compiler) entryPoint(d *funcDecl) {
	directive := d.directives.stage()
	u := c.newUnit(stages[directive.name])
	c.capabilities[u.stage.capability] = true
	d.src.checkReached(&c.reporter, d.FuncDecl)
	e := &entry{u.newFunction(d.src, &instance{id: c.newID()}), d, directive, u.newSide(spv.StorageClassInput), u.newSide(spv.StorageClassOutput)}
	first := e.block
	if c.pos = d.Name.Pos(); d.object.Signature().Variadic() || d.directives.find("import") != nil {
		c.invalid("an entry point cannot be variadic or imported")
	}
	if u.stage.name == "tesscontrol" {
		e.out.vertices = int(directive.number(d.src.pkg, "vertices", 1, maxPatch))
	}
	inputs, args := e.describeInputs()
	outputs := e.describeOutputs()
	u.instantiate(d, args) // which tells what inputs are used
	for i, p := range inputs {
		if p != nil {
			args[i] = e.input(p)
		}
	}
	e.storeOutputs(outputs, e.callFunction(d, args))
	e.do(spv.OpReturn)
	c.pos = d.Name.Pos()
	e.assemble(first, spv.FunctionControlNone, nil)
	c.name(e.id, d.Name.Name)
	e.setModes()
	u.finish()

	words := spv.AppendString([]uint32{uint32(u.stage.model), e.id}, cmp.Or(c.options.EntryName, d.Name.Name))
	for _, v := range u.reached {
		words = append(words, v.id)
	}
	c.put(&c.entries, spv.OpEntryPoint, 0, 0, words...)
}

// describeInputs returns a port for each parameter but a stream, and arguments that have only their types.
func (e *entry) describeInputs() (ports []*port, args []value) {
	arrayed := slices.Contains([]string{"tesscontrol", "tesseval", "geometry"}, e.stage.name)
	for i, v := range parameters(e.decl) {
		e.pos = v.Pos()
		arg, name := value{t: e.typeOf(v.Type())}, nameOf(v, "in", i)
		var p *port
		switch t := arg.t; {
		case t.kind == kindPointer && t.elem.kind == kindStream && e.stage.name == "geometry" && e.stream == nil:
			vertex := types.Unalias(v.Type().Underlying().(*types.Pointer).Elem()).(*types.Named).TypeArgs().At(0)
			e.stream = e.out.describe(vertex, name, tags{})
			arg.at = whole(&variable{global: true, class: spv.StorageClassOutput}, t.elem).at
		case t.opaque:
			e.invalid("parameter %s cannot be an input: a texture or a buffer is a package variable, and only a geometry shader has one *sl.Stream", name)
		case arrayed && t.isArray():
			if t.n > maxPatch || e.in.vertices != 0 && e.in.vertices != t.n {
				e.invalid("the arrays of a shader's vertices must have one length, up to %d", maxPatch)
			}
			e.in.vertices = t.n
			p = &port{t: t, vertex: e.in.describe(v.Type().Underlying().(*types.Array).Elem(), name, tags{perVertex: true})}
		default:
			p = e.in.describe(v.Type(), name, tags{})
		}
		ports, args = append(ports, p), append(args, arg)
	}
	return ports, args
}

func nameOf(v *types.Var, prefix string, i int) string {
	if v.Name() == "" || v.Name() == "_" {
		return fmt.Sprint(prefix, i)
	}
	return v.Name()
}

func (e *entry) describeOutputs() (ports []*port) {
	results := slices.Collect(e.decl.object.Signature().Results().Variables())
	for i, v := range results {
		e.pos = v.Pos()
		t, given := e.typeOf(v.Type()), tags{perVertex: e.stage.name == "tesscontrol"}
		switch e.stage.name {
		case "compute":
			e.invalid("a compute shader has no results: write to a buffer or an image")
		case "geometry":
			e.invalid("a geometry shader has no results: emit vertices to a *sl.Stream")
		case "vertex", "tesseval":
			if i == 0 && t.spelling() == "sl.Vec4" {
				given.builtIn = "position"
			}
		}
		e.useAll(t)
		ports = append(ports, e.out.describe(v.Type(), nameOf(v, "out", i), given))
	}
	return ports
}

func (e *entry) storeOutputs(ports []*port, results []value) {
	store := func(keep func(*port) (index value, ok bool)) {
		for i, p := range ports {
			e.output(p, results[i], keep)
		}
	}
	if e.stage.name != "tesscontrol" {
		store(nil)
		return
	}
	invocation := e.in.builtIns["invocationid"]
	if invocation == nil {
		invocation = e.in.describe(types.Typ[types.Int32], "invocation", tags{builtIn: "invocationid"})
	}
	index := e.convert(e.load(invocation.declare()), e.int(0).t)
	store(func(p *port) (value, bool) { return index, p.perVertex })
	e.ifElse(e.equal(index, e.int(0)), func() {
		store(func(p *port) (value, bool) { return value{}, !p.perVertex })
	}, nil)
}

func (e *entry) mode(mode spv.ExecutionMode, args ...uint32) {
	e.put(&e.modes, spv.OpExecutionMode, 0, 0, append([]uint32{e.id, uint32(mode)}, args...)...)
}

type modeTable = map[string]spv.ExecutionMode

func (e *entry) setModes() {
	switch d := e.directive; e.stage.name {
	case "tesscontrol":
		e.mode(spv.ExecutionModeOutputVertices, uint32(e.out.vertices))
	case "tesseval":
		e.mode(choose(d, "domain", "triangles", modeTable{
			"triangles": spv.ExecutionModeTriangles, "quads": spv.ExecutionModeQuads, "isolines": spv.ExecutionModeIsolines,
		}))
		e.mode(choose(d, "spacing", "equal", modeTable{
			"equal": spv.ExecutionModeSpacingEqual, "even": spv.ExecutionModeSpacingFractionalEven, "odd": spv.ExecutionModeSpacingFractionalOdd,
		}))
		e.mode(choose(d, "order", "ccw", modeTable{"ccw": spv.ExecutionModeVertexOrderCcw, "cw": spv.ExecutionModeVertexOrderCw}))
		e.flagMode("points", spv.ExecutionModePointMode)
	case "geometry":
		e.setGeometryModes()
	case "fragment":
		e.mode(spv.ExecutionModeOriginUpperLeft)
		e.flagMode("earlytests", spv.ExecutionModeEarlyFragmentTests)
		if e.out.builtIns["depth"] != nil {
			e.mode(spv.ExecutionModeDepthReplacing)
		}
		if d.has("depth") {
			e.mode(choose(d, "depth", "", modeTable{
				"greater": spv.ExecutionModeDepthGreater, "less": spv.ExecutionModeDepthLess, "unchanged": spv.ExecutionModeDepthUnchanged,
			}))
		}
	case "compute":
		const maxInvocations = 1024
		size, parts := []uint32{1, 1, 1}, strings.SplitN(cmp.Or(d.options["workgroup"], "1"), ",", 3)
		for i, part := range parts {
			size[i] = d.parseNumber(e.src.pkg, "each of the three parts of workgroup", part, 1, maxInvocations)
		}
		if n := size[0] * size[1] * size[2]; n > maxInvocations {
			d.unsupported("a workgroup of %d invocations is over the limit of %d", n, maxInvocations)
		}
		e.mode(spv.ExecutionModeLocalSize, size...)
	}
}

func (e *entry) flagMode(key string, mode spv.ExecutionMode) {
	if e.directive.options[key] != "" {
		e.directive.invalid("%s takes no value: write it alone, or leave it out", key)
	}
	if e.directive.has(key) {
		e.mode(mode)
	}
}

func (e *entry) setGeometryModes() {
	input, ok := map[int]spv.ExecutionMode{
		1: spv.ExecutionModeInputPoints, 2: spv.ExecutionModeInputLines, 3: spv.ExecutionModeTriangles,
		4: spv.ExecutionModeInputLinesAdjacency, 6: spv.ExecutionModeInputTrianglesAdjacency,
	}[e.in.vertices]
	if !ok || e.stream == nil {
		e.invalid("a geometry shader takes an array of 1, 2, 3, 4 or 6 vertices, and a *sl.Stream")
	}
	d, invocations := e.directive, uint32(1)
	if d.has("invocations") {
		invocations = d.number(e.src.pkg, "invocations", 1, 32)
	}
	e.mode(input)
	e.mode(spv.ExecutionModeInvocations, invocations)
	e.mode(spv.ExecutionModeOutputVertices, d.number(e.src.pkg, "vertices", 1, 1024))
	e.mode(choose(d, "output", "trianglestrip", modeTable{
		"points": spv.ExecutionModeOutputPoints, "linestrip": spv.ExecutionModeOutputLineStrip, "trianglestrip": spv.ExecutionModeOutputTriangleStrip,
	}))
}
