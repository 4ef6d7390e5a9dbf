package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/spirv"
)

type inspectCmd struct {
	Module    string `arg:"" help:"The .spv file."`
	JSON      bool   `help:"Print JSON."`
	Entry     string `placeholder:"NAME" help:"Show only this entry point."`
	IR        bool   `help:"List the IR as it is built."`
	Optimized bool   `help:"List the IR after optimization."`
	Asm       bool   `help:"List the machine code."`
	Backend   string `placeholder:"NAME" help:"The back end to list: avx512, avx2, neon or portable. The default is this machine's fastest."`
}

// An inspection is what inspect prints.
type inspection struct {
	spirv.Module
	Routines []routineListing `json:"routines,omitempty"`
}

type routineListing struct {
	Entry     string `json:"entry"`
	Name      string `json:"name"`
	IR        string `json:"ir,omitempty"`
	Optimized string `json:"optimized,omitempty"`
	Assembly  string `json:"assembly,omitempty"`
}

func (c *inspectCmd) Run(con *console) error {
	m, err := readModule(c.Module)
	if err != nil {
		return err
	}
	report := inspection{Module: *m}
	if c.Entry != "" {
		report.EntryPoints = slices.DeleteFunc(slices.Clone(m.EntryPoints), func(e spirv.EntryPoint) bool { return e.Name != c.Entry })
		if len(report.EntryPoints) == 0 {
			return fmt.Errorf("%s has no entry point %q: leave out --entry to list them", c.Module, c.Entry)
		}
	}
	if c.IR || c.Optimized || c.Asm {
		if report.Routines, err = c.routines(&report.Module); err != nil {
			return fmt.Errorf("%s: %w", c.Module, err)
		}
	}
	if c.JSON {
		encoder := json.NewEncoder(con.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	var text moduleText
	text.module(&report.Module)
	_, err = fmt.Fprint(con.out, text.aligned(), listingText(report.Routines))
	return err
}

func (c *inspectCmd) routines(m *spirv.Module) (list []routineListing, err error) {
	if len(m.EntryPoints) == 0 {
		return nil, errors.New("a library has no code to list: link it with a shader first")
	}
	device, err := pipeline.NewDevice(pipeline.Options{Backend: pipeline.Backend(strings.ToLower(c.Backend))})
	if err != nil {
		return nil, err
	}
	when := func(wanted bool, text string) string {
		if wanted {
			return text
		}
		return ""
	}
	for _, e := range m.EntryPoints {
		listings, err := device.Explain(e.Stage, pipeline.Shader{SPIRV: m.Bytes(), Entry: e.Name})
		if err != nil {
			return nil, err
		}
		for _, l := range listings {
			list = append(list, routineListing{e.Name, l.Name, when(c.IR, l.IR), when(c.Optimized, l.Optimized), when(c.Asm, l.Assembly)})
		}
	}
	return list, nil
}

func listingText(routines []routineListing) string {
	var b strings.Builder
	for _, r := range routines {
		for _, part := range [][2]string{{"IR", r.IR}, {"optimized IR", r.Optimized}, {"assembly", r.Assembly}} {
			if part[1] != "" {
				fmt.Fprintf(&b, "\n== %s, routine %s: %s\n%s\n", printable(r.Entry), printable(r.Name), part[0], strings.TrimRight(part[1], "\n"))
			}
		}
	}
	return b.String()
}

// printable quotes a name from a module if it could act on a terminal or a table.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(name)
	}
	return name
}

// moduleText describes a module in rows of cells, for a tabwriter.
type moduleText struct{ strings.Builder }

func (t *moduleText) row(cells ...string) {
	for i := range cells {
		cells[i] = printable(cells[i])
	}
	t.WriteString(strings.Join(cells, "\t") + "\n")
}

func (t *moduleText) aligned() string {
	var padded strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	_, _ = table.Write([]byte(t.String())) // a Builder cannot fail
	_ = table.Flush()
	return regexp.MustCompile(` +\n`).ReplaceAllString(padded.String(), "\n")
}

func (t *moduleText) module(m *spirv.Module) {
	t.row("SPIR-V " + m.Version + " with " + strings.Join(slices.Concat(m.Capabilities, m.Extensions), ", "))
	for _, s := range m.Symbols {
		t.row("  "+s.Linkage, s.Name)
	}
	for _, c := range m.SpecConstants {
		t.row(fmt.Sprint("  constant ", c.ID), c.Name, c.Type.String(), "default "+defaultText(c))
	}
	for _, e := range m.EntryPoints {
		t.row()
		t.entryPoint(e)
	}
}

func defaultText(c spirv.SpecConstant) string {
	switch {
	case c.Type.Kind == spirv.KindBool:
		return fmt.Sprint(c.Default != 0)
	case c.Type.Kind == spirv.KindFloat && c.Type.Size == 4:
		return fmt.Sprint(math.Float32frombits(uint32(c.Default)))
	case c.Type.Kind == spirv.KindInt && c.Type.Size <= 4:
		return fmt.Sprint(int32(c.Default))
	}
	return fmt.Sprint(c.Default)
}

func (t *moduleText) entryPoint(e spirv.EntryPoint) {
	title := fmt.Sprintf("%s shader %s", e.Stage, e.Name)
	if e.Stage == spirv.Compute {
		title += fmt.Sprintf(", workgroup %dx%dx%d", e.WorkgroupSize[0], e.WorkgroupSize[1], e.WorkgroupSize[2])
	}
	for _, mode := range slices.Sorted(maps.Keys(e.Modes)) {
		if !strings.HasPrefix(mode, "LocalSize") {
			title += strings.TrimSpace(", " + mode + " " + strings.Trim(fmt.Sprint(e.Modes[mode]), "[]"))
		}
	}
	t.row(title)
	for _, v := range e.Inputs {
		t.variable("in", v)
	}
	for _, v := range e.Outputs {
		t.variable("out", v)
	}
	for _, b := range e.Bindings {
		notes := fmt.Sprintf("%s, %s", b.Kind, b.Access)
		if b.Count != 1 {
			notes += fmt.Sprintf(", array of %d", b.Count)
		}
		t.resource(fmt.Sprintf("  set %d binding %d", b.Set, b.Binding), b.Name, b.Type, notes)
	}
	if p := e.PushConstants; p != nil {
		t.resource("  push", p.Name, p.Type, "push constants")
	}
}

func (t *moduleText) variable(direction string, v spirv.Variable) {
	place := v.BuiltIn
	if place == "" {
		place = strconv.Itoa(v.Location)
	}
	var notes []string
	for note, holds := range map[string]bool{
		"per vertex": v.PerVertex, "patch": v.Patch, "flat": v.Flat, "noperspective": v.NoPerspective, "centroid": v.Centroid,
		"sample": v.Sample, fmt.Sprint("component ", v.Component): v.Component != 0, fmt.Sprint("index ", v.Index): v.Index != 0,
	} {
		if holds {
			notes = append(notes, note)
		}
	}
	slices.Sort(notes)
	t.row("  "+direction+" "+place, v.Name, v.Type.String(), strings.Join(notes, ", "))
}

func (t *moduleText) resource(place, name string, of *spirv.Type, notes string) {
	if of.Size > 0 {
		notes += fmt.Sprintf(", %d bytes", of.Size)
	}
	t.row(place, name, of.String(), notes)
	t.members(of, "    ")
}

// members lists the members of a struct, or of an array's struct, with their offsets in it.
func (t *moduleText) members(of *spirv.Type, indent string) {
	for of.Kind == spirv.KindArray {
		of = of.Elem
	}
	for _, m := range of.Members {
		notes := ""
		if m.Type.Stride != 0 {
			notes = fmt.Sprint("stride ", m.Type.Stride)
		}
		if m.Type.RowMajor {
			notes += ", row major"
		}
		t.row(fmt.Sprintf("%s+%d", indent, m.Offset), m.Name, m.Type.String(), notes)
		t.members(m.Type, indent+"  ")
	}
}
