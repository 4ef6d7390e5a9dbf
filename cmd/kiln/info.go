package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kiln/kiln/scene"
)

// loadFlags are those of every command that reads a model.
type loadFlags struct {
	Root string `placeholder:"DIR" help:"Let a model read any file under this folder, and not only under its own."`
}

func (f *loadFlags) load(name string) (*scene.Scene, error) {
	if f.Root == "" {
		return scene.Load(name)
	}
	return scene.LoadWithin(f.Root, name)
}

type infoCmd struct {
	Model string `arg:"" help:"A glTF, OBJ, PLY or STL file."`
	JSON  bool   `help:"Print one JSON object."`
	loadFlags
}

// summary is what kiln info prints.
type summary struct {
	scene.Info
	Cameras    []string    `json:"cameras"`
	Animations []animation `json:"animations"`
	Warnings   []string    `json:"warnings"`
}

type animation struct {
	Name    string  `json:"name"`
	Seconds float32 `json:"seconds"`
}

func (c *infoCmd) Run(to *console) error {
	model, err := c.load(c.Model)
	if err != nil {
		return err
	}
	s := summary{Cameras: []string{}, Animations: []animation{}, Warnings: append([]string{}, model.Warnings...)}
	if s.Info, err = model.Info(); err != nil {
		return fmt.Errorf("%s: %w", c.Model, err)
	}
	for _, n := range model.Cameras() {
		s.Cameras = append(s.Cameras, n.Name)
	}
	for _, a := range model.Animations {
		s.Animations = append(s.Animations, animation{a.Name, float32(a.Duration())})
	}
	if c.JSON {
		return json.NewEncoder(to.out).Encode(s)
	}
	_, err = fmt.Fprint(to.out, s.table())
	return err
}

func (s *summary) table() string {
	var b strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&b, "%-12s %s\n", name, fmt.Sprintf(format, args...))
	}
	row("triangles", "%d", s.Triangles)
	row("segments", "%d", s.Segments)
	row("points", "%d", s.Points)
	row("min", "%.9g %.9g %.9g", s.Min[0], s.Min[1], s.Min[2])
	row("max", "%.9g %.9g %.9g", s.Max[0], s.Max[1], s.Max[2])
	row("objects", "%d", s.Objects)
	row("materials", "%d", s.Materials)
	row("lights", "%d", s.Lights)
	for i, name := range s.Cameras {
		row(fmt.Sprint("camera ", i), "%q", name)
	}
	for i, a := range s.Animations {
		row(fmt.Sprint("animation ", i), "%q, %.4g s", a.Name, a.Seconds)
	}
	for _, w := range s.Warnings {
		row("warning", "%s", w)
	}
	return b.String()
}
