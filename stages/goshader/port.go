package goshader

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln/kiln/stages/internal/spv"
)

// This file turns parameters, results and their fields into input and output variables.

// A side is all of a shader's inputs, or all its outputs.
type side struct {
	*unit
	class     spv.StorageClass
	vertices  int // the length of its arrays of vertices
	next      uint32
	locations map[[2]uint32]string // by location and index
	builtIns  map[string]*port
}

func (u *unit) newSide(class spv.StorageClass) *side {
	return &side{unit: u, class: class, locations: map[[2]uint32]string{}, builtIns: map[string]*port{}}
}

// A port is an array of vertices, a struct of other ports, or one variable.
type port struct {
	tags
	t      *typ
	vertex *port
	parts  []*port // nil for a blank field

	side     *side
	name     string
	pos      token.Pos
	location uint32
	variable value
}

// tags is what a field's tag says, with what it inherits.
type tags struct {
	builtIn          string
	decorations      []spv.Decoration
	index            uint32
	patch, perVertex bool
}

const maxLocations = 64

type builtIn struct {
	builtIn  spv.BuiltIn
	spelling string
	in, out  string // the stages that have it
}

const (
	beforeRaster = "vertex tesscontrol tesseval geometry"
	afterVertex  = "tesscontrol tesseval geometry fragment"
)

var builtIns = map[string]builtIn{
	"position":             {spv.BuiltInPosition, "sl.Vec4", afterVertex, beforeRaster},
	"pointsize":            {spv.BuiltInPointSize, "float32", "tesscontrol tesseval geometry", beforeRaster},
	"clipdistance":         {spv.BuiltInClipDistance, "[N]float32", afterVertex, beforeRaster},
	"culldistance":         {spv.BuiltInCullDistance, "[N]float32", afterVertex, beforeRaster},
	"layer":                {spv.BuiltInLayer, "int", "fragment", "vertex tesseval geometry"},
	"viewportindex":        {spv.BuiltInViewportIndex, "int", "fragment", "vertex tesseval geometry"},
	"primitiveid":          {spv.BuiltInPrimitiveId, "int", afterVertex, "geometry"},
	"vertexindex":          {spv.BuiltInVertexIndex, "int", "vertex", ""},
	"instanceindex":        {spv.BuiltInInstanceIndex, "int", "vertex", ""},
	"invocationid":         {spv.BuiltInInvocationId, "int", "tesscontrol geometry", ""},
	"tesslevelouter":       {spv.BuiltInTessLevelOuter, "[4]float32", "tesseval", "tesscontrol"},
	"tesslevelinner":       {spv.BuiltInTessLevelInner, "[2]float32", "tesseval", "tesscontrol"},
	"tesscoord":            {spv.BuiltInTessCoord, "sl.Vec3", "tesseval", ""},
	"fragcoord":            {spv.BuiltInFragCoord, "sl.Vec4", "fragment", ""},
	"frontfacing":          {spv.BuiltInFrontFacing, "bool", "fragment", ""},
	"pointcoord":           {spv.BuiltInPointCoord, "sl.Vec2", "fragment", ""},
	"sampleid":             {spv.BuiltInSampleId, "int", "fragment", ""},
	"sampleposition":       {spv.BuiltInSamplePosition, "sl.Vec2", "fragment", ""},
	"samplemask":           {spv.BuiltInSampleMask, "int", "fragment", "fragment"},
	"helperinvocation":     {spv.BuiltInHelperInvocation, "bool", "fragment", ""},
	"depth":                {spv.BuiltInFragDepth, "float32", "", "fragment"},
	"globalinvocationid":   {spv.BuiltInGlobalInvocationId, "sl.IVec3", "compute", ""},
	"localinvocationid":    {spv.BuiltInLocalInvocationId, "sl.IVec3", "compute", ""},
	"localinvocationindex": {spv.BuiltInLocalInvocationIndex, "int", "compute", ""},
	"workgroupid":          {spv.BuiltInWorkgroupId, "sl.IVec3", "compute", ""},
	"numworkgroups":        {spv.BuiltInNumWorkgroups, "sl.IVec3", "compute", ""},
}

var qualifiers = map[string]spv.Decoration{
	"flat": spv.DecorationFlat, "noperspective": spv.DecorationNoPerspective, "centroid": spv.DecorationCentroid,
	"sample": spv.DecorationSample, "invariant": spv.DecorationInvariant,
}

func (s *side) isInput() bool { return s.class == spv.StorageClassInput }

// readTag adds a field's tag to what it inherits.
func (s *side) readTag(given tags, tag string) tags {
	text, ok := reflect.StructTag(tag).Lookup("kiln")
	if !ok && strings.Contains(strings.ToLower(tag), "kiln:") {
		s.invalid("the tag is malformed: write it as `kiln:\"flat,location=1\"`")
	}
	for _, word := range strings.FieldsFunc(tighten(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		key, number, _ := strings.Cut(word, "=")
		word, key = strings.ToLower(word), strings.ToLower(key)
		switch _, isBuiltIn := builtIns[word]; {
		case isBuiltIn:
			given.builtIn = word
		case qualifiers[word] != 0:
			given.decorations = append(slices.Clip(given.decorations), qualifiers[word])
		case word == "patch":
			given.patch = true
		case key == "location":
			s.next = s.parseNumber(s.root.pkg, key, number, 0, maxLocations-1)
		case key == "index" && s.stage.name == "fragment" && !s.isInput():
			given.index = s.parseNumber(s.root.pkg, key, number, 0, 1)
		default:
			s.invalid("unknown tag %q; there are location=N, index=N on a fragment's output, patch, %s, and the built-ins %s", word, names(qualifiers), names(builtIns))
		}
	}
	return given
}

// describe gives locations to a parameter, a result or a field.
func (s *side) describe(from types.Type, name string, given tags) *port {
	s.spend(1)
	p := &port{tags: given, t: s.typeOf(from), side: s, name: name, pos: s.pos}
	if p.t.kind == kindStruct && p.builtIn == "" {
		fields := from.Underlying().(*types.Struct)
		for i := range fields.NumFields() {
			var part *port
			if f := fields.Field(i); f.Name() != "_" {
				if s.pos = p.pos; f.Pkg().Path() != slPath {
					s.pos = f.Pos()
				}
				part = s.describe(f.Type(), f.Name(), s.readTag(given, fields.Tag(i)))
			}
			p.parts = append(p.parts, part)
		}
		return p
	}
	if p.builtIn != "" {
		p.describeBuiltIn()
	} else {
		p.describeVarying()
	}
	if !s.isInput() || p.builtIn == "" { // a built-in input is declared only if it is read
		p.declare()
	}
	return p
}

func (p *port) describeBuiltIn() {
	s, b, spelling := p.side, builtIns[p.builtIn], p.t.spelling()
	if b.spelling == "[N]float32" && p.t.kind == kindArray && p.t.n <= 8 {
		spelling = "[N]" + p.t.elem.spelling()
	}
	if spelling != b.spelling {
		s.invalid("%s is the built-in %s, so its type must be %s", p.name, p.builtIn, strings.Replace(b.spelling, "N", "1 to 8", 1))
	}
	if p.builtIn == "position" && s.isInput() && s.stage.name == "fragment" {
		p.builtIn = "fragcoord"
	}
	p.patch = strings.HasPrefix(p.builtIn, "tesslevel")
	if builtIns[p.builtIn].out != beforeRaster {
		p.perVertex = false
	} else if s.isInput() && s.stage.name != "fragment" && s.stage.name != "vertex" && !p.perVertex {
		s.invalid("%s belongs to a vertex: take an array of them", p.name)
	}
	if s.builtIns[p.builtIn] == nil {
		s.builtIns[p.builtIn] = p
	} else if !s.isInput() {
		s.invalid("%s and %s are both the built-in %s", s.builtIns[p.builtIn].name, p.name, p.builtIn)
	}
}

func (p *port) describeVarying() {
	s, stage := p.side, p.side.stage.name
	count, inner := int64(1), p.t
	for ; inner.isArray(); inner = inner.elem {
		count *= int64(inner.n)
	}
	if s.isInput() && stage == "tesseval" && !p.perVertex {
		p.patch = true
	}
	switch scalar := inner.component(); {
	case scalar.kind != kindFloat && (!scalar.isInteger() || scalar.bits < 32):
		s.invalid("%s cannot be an input or output: use float32, 32-bit integers, vectors, and arrays of those", p.name)
	case stage == "compute":
		s.invalid("a compute shader has no input %s: take sl.Compute, and use package variables", p.name)
	case s.isInput() && (stage == "tesscontrol" || stage == "geometry") && !p.perVertex:
		s.invalid("%s belongs to a vertex: take an array of them", p.name)
	case p.patch && (stage != "tesscontrol" || s.isInput()) && (stage != "tesseval" || !s.isInput()):
		s.invalid("%s is tagged patch, which is only for what goes from tesscontrol to tesseval", p.name)
	case stage == "fragment" && !s.isInput() && p.t.isArray():
		s.invalid("%s is an array, which a fragment shader cannot return: return a value for each target", p.name)
	case int64(s.next)+count > maxLocations:
		s.unsupported("%s goes over the limit of %d locations", p.name, maxLocations)
	}
	p.location, p.perVertex = s.next, p.perVertex && !p.patch
	for range count {
		at := [2]uint32{s.next, p.index}
		if other, ok := s.locations[at]; ok {
			s.invalid("%s and %s are both at location %d", other, p.name, s.next)
		}
		s.locations[at] = p.name
		s.next++
	}
}

// declare returns the port's variable.
func (p *port) declare() value {
	s, t := p.side, p.t
	if first := s.builtIns[p.builtIn]; first != nil && first != p {
		return first.declare()
	}
	if p.variable.t != nil {
		return p.variable
	}
	if p.builtIn == "samplemask" {
		t = s.arrayOf(t, 1)
	}
	pointee := s.typeID(t)
	if p.perVertex {
		length := s.vertices
		if s.isInput() && s.stage.name != "geometry" {
			length = maxPatch
		}
		pointee = s.declare(spv.OpTypeArray, 0, pointee, s.uint(uint32(length)).id)
	}
	p.variable = whole(s.global(s.class, pointee, p.name), t)
	p.decorate(p.variable.at.root.id)
	if p.builtIn == "samplemask" {
		p.variable = p.variable.at.child(p.t, step{index: s.int(0).id})
	}
	return p.variable
}

func (p *port) decorate(id spv.ID) {
	s, list := p.side, slices.Clone(p.decorations)
	if p.builtIn != "" || s.isInput() && s.stage.name == "vertex" || !s.isInput() && s.stage.name == "fragment" {
		list = slices.DeleteFunc(list, func(d spv.Decoration) bool { return s.isInput() || d != spv.DecorationInvariant })
	}
	scalar := p.t
	for scalar.elem != nil {
		scalar = scalar.elem
	}
	if s.isInput() && s.stage.name == "fragment" && scalar.isInteger() {
		list = append(list, spv.DecorationFlat)
	}
	if p.patch {
		list = append(list, spv.DecorationPatch)
	}
	slices.Sort(list)
	for _, d := range slices.Compact(list) {
		if s.decorate(id, d); d == spv.DecorationSample {
			s.capabilities[spv.CapabilitySampleRateShading] = true
		}
	}
	if p.builtIn == "" {
		if s.decorate(id, spv.DecorationLocation, p.location); p.index != 0 {
			s.decorate(id, spv.DecorationIndex, p.index)
		}
		return
	}
	b := builtIns[p.builtIn]
	having, direction := b.out, "output"
	if s.isInput() {
		having, direction = b.in, "input"
	}
	if !strings.Contains(having, s.stage.name) {
		s.at(p.pos).invalid("%s is the built-in %s, which is not an %s of a %s shader", p.name, p.builtIn, direction, s.stage.name)
	}
	s.decorate(id, spv.DecorationBuiltIn, uint32(b.builtIn))
	s.capabilities[capabilityFor(b.builtIn, s.stage.name)] = true
}

func capabilityFor(b spv.BuiltIn, stage string) spv.Capability {
	late := stage == "geometry" || stage == "fragment"
	switch {
	case b == spv.BuiltInClipDistance:
		return spv.CapabilityClipDistance
	case b == spv.BuiltInCullDistance:
		return spv.CapabilityCullDistance
	case b == spv.BuiltInSampleId || b == spv.BuiltInSamplePosition:
		return spv.CapabilitySampleRateShading
	case b == spv.BuiltInPointSize && late:
		return spv.CapabilityGeometryPointSize
	case b == spv.BuiltInPointSize && stage != "vertex":
		return spv.CapabilityTessellationPointSize
	case (b == spv.BuiltInLayer || b == spv.BuiltInPrimitiveId) && late:
		return spv.CapabilityGeometry
	case b == spv.BuiltInLayer:
		return spv.CapabilityShaderLayer
	case b == spv.BuiltInViewportIndex && late:
		return spv.CapabilityMultiViewport
	case b == spv.BuiltInViewportIndex:
		return spv.CapabilityShaderViewportIndex
	}
	return spv.CapabilityShader
}

// locate returns the port's variable, or its element for a vertex.
func (p *port) locate(vertex value) value {
	v := p.declare()
	if p.perVertex {
		return v.at.child(v.t, step{index: vertex.id})
	}
	return v
}

// input loads a parameter.
func (f *function) input(p *port) value {
	if p.vertex == nil {
		return f.inputOf(p, value{})
	}
	vertices := make([]value, p.t.n)
	for i := range vertices {
		vertices[i] = f.inputOf(p.vertex, f.int(i))
	}
	return f.compose(p.t, vertices...)
}

func (f *function) inputOf(p *port, vertex value) value {
	if p.t.kind != kindStruct {
		v := f.load(p.locate(vertex))
		if v.t != p.t && p.t.component().isInteger() { // a built-in that two fields name
			return f.convert(v, p.t)
		}
		return v
	}
	parts := make([]value, len(p.parts))
	for i, part := range p.parts {
		if part != nil && f.used[fieldOf{p.t, i}] {
			parts[i] = f.inputOf(part, vertex)
		} else {
			parts[i] = f.zero(p.t.part(i))
		}
	}
	return f.compose(p.t, parts...)
}

// output stores v. If there is a function keep, it picks the variables and their vertex.
func (f *function) output(p *port, v value, keep func(*port) (vertex value, ok bool)) {
	for i, part := range p.parts {
		if part != nil {
			f.output(part, f.part(v, i), keep)
		}
	}
	vertex, ok := value{}, p.t.kind != kindStruct
	if ok && keep != nil {
		vertex, ok = keep(p)
	}
	if ok {
		f.store(p.locate(vertex), v)
	}
}
