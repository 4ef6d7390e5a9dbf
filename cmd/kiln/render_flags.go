package main

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"

	"github.com/kiln/kiln/scene"
)

type pictureFlags struct {
	Size        size    `default:"1024x1024" help:"Width and height in pixels, or one number for a square."`
	Background  paint   `default:"white" help:"A CSS colour name, transparent, or hex digits such as #202830."`
	Lighting    string  `enum:"all,studio,scene" default:"all" help:"The lights: the studio's, the scene's own, or all."`
	Exposure    float64 `placeholder:"STOPS" help:"Brighten the model; 1 doubles the light."`
	Wireframe   bool    `help:"Draw the edges of the triangles over them."`
	PointSize   float64 `placeholder:"PIXELS" help:"The width of points. The default suits their number."`
	NoShadows   bool    `help:"Leave out every shadow."`
	NoFloor     bool    `help:"Leave out the shadow on the floor."`
	NoAntialias bool    `help:"Take one sample in each pixel."`
}

func (f *pictureFlags) options() scene.Options {
	return scene.Options{
		Width: f.Size.width, Height: f.Size.height, Background: color.NRGBA(f.Background),
		Lighting: map[string]scene.Lighting{"all": scene.AllLights, "studio": scene.StudioLights, "scene": scene.SceneLights}[f.Lighting],
		Exposure: f.Exposure, Wireframe: f.Wireframe, PointSize: f.PointSize,
		NoShadows: f.NoShadows, NoFloor: f.NoFloor, NoAntialias: f.NoAntialias,
	}
}

type cameraFlags struct {
	Yaw    *float64 `placeholder:"DEGREES" xor:"yaw" help:"Circle the model; 0 looks at its front and 90 at its +X side."`
	Pitch  *float64 `placeholder:"DEGREES" xor:"pitch" help:"Rise above the horizon; 90 looks down."`
	Zoom   *float64 `placeholder:"FACTOR" xor:"zoom" help:"Come nearer than the automatic framing."`
	Ortho  bool     `xor:"ortho" help:"Project without perspective."`
	FOV    float64  `placeholder:"DEGREES" xor:"fov" help:"The field of view. The default is 30."`
	Up     *string  `enum:"y,z" placeholder:"y|z" help:"The model's up axis. The default is z for STL, else y."`
	Eye    *point   `placeholder:"X,Y,Z" xor:"yaw,pitch,zoom,ortho" help:"Stand here, in the model's coordinates."`
	Target *point   `placeholder:"X,Y,Z" help:"With --eye, look here. The default is the middle of the model."`
	Camera string   `placeholder:"NAME" xor:"yaw,pitch,zoom,ortho,fov" help:"Use one of the model's cameras, by name or number: see kiln info."`
}

func (f *cameraFlags) Validate() error {
	if f.Target != nil && f.Eye == nil {
		return errors.New("--target needs --eye")
	}
	return nil
}

// camera returns the camera that the flags ask for, given the one that no flag does.
func (f *cameraFlags) camera(model *scene.Scene, orbit scene.Orbit) (scene.Camera, error) {
	switch {
	case f.Camera != "":
		return find("camera", f.Camera, model.Cameras(), func(n *scene.Node) string { return n.Name })
	case f.Eye != nil && f.Target != nil:
		return scene.LookAt{Eye: *f.Eye, Target: *f.Target, Lens: scene.Lens{FOV: f.FOV}}, nil
	case f.Eye != nil:
		info, err := model.Info()
		look := scene.LookAt{Eye: *f.Eye, Lens: scene.Lens{FOV: f.FOV}}
		for i := range look.Target {
			look.Target[i] = (info.Min[i] + info.Max[i]) / 2
		}
		return look, err
	}
	return scene.Orbit{
		Yaw: *cmp.Or(f.Yaw, &orbit.Yaw), Pitch: *cmp.Or(f.Pitch, &orbit.Pitch), Zoom: *cmp.Or(f.Zoom, &orbit.Zoom),
		FOV: f.FOV, Orthographic: f.Ortho,
	}, nil
}

type animationFlags struct {
	Animation string   `placeholder:"NAME" help:"Play this animation, by name or number, or all: see kiln info."`
	Time      *float64 `placeholder:"SECONDS" help:"Show this moment of the animation, or of the first if none is named."`
}

func (f *animationFlags) choose(model *scene.Scene) (playing []*scene.Animation, time float64, err error) {
	time = *cmp.Or(f.Time, &time)
	switch {
	case f.Animation == "all":
		return model.Animations, time, nil
	case f.Animation != "":
		a, err := find("animation", f.Animation, model.Animations, func(a *scene.Animation) string { return a.Name })
		return []*scene.Animation{a}, time, err
	case f.Time != nil:
		return model.Animations[:min(len(model.Animations), 1)], time, nil
	}
	return nil, 0, nil
}

// find returns the element with a name or, failing that, with a number.
func find[T any](kind, wanted string, list []T, name func(T) string) (found T, err error) {
	i := slices.IndexFunc(list, func(e T) bool { return name(e) == wanted })
	if i < 0 {
		i = slices.IndexFunc(list, func(e T) bool { return strings.EqualFold(name(e), wanted) })
	}
	if number, err := strconv.Atoi(wanted); i < 0 && err == nil && number < len(list) {
		i = number
	}
	if i < 0 {
		return found, fmt.Errorf("there is no %s %q; the model has %d, which kiln info lists", kind, wanted, len(list))
	}
	return list[i], nil
}

type size struct{ width, height int }

func (s *size) UnmarshalText(text []byte) error {
	width, height, both := strings.Cut(strings.NewReplacer("X", "x", "×", "x", " ", "").Replace(string(text)), "x")
	if !both {
		height = width
	}
	var errs [2]error
	s.width, errs[0] = strconv.Atoi(width)
	s.height, errs[1] = strconv.Atoi(height)
	if errors.Join(errs[:]...) != nil || min(s.width, s.height) < 1 || max(s.width, s.height) > scene.MaxSide {
		return fmt.Errorf("%q is not a size such as 1024x768, with sides from 1 to %d", text, scene.MaxSide)
	}
	return nil
}

type paint color.NRGBA

func (p *paint) UnmarshalText(text []byte) error {
	name := strings.ToLower(strings.TrimSpace(string(text)))
	if c, ok := colornames.Map[name]; ok || name == "transparent" || name == "none" {
		*p = paint(c)
		return nil
	}
	digits := strings.TrimPrefix(name, "#")
	if len(digits) <= 4 {
		var doubled strings.Builder
		for _, digit := range digits {
			doubled.WriteString(strings.Repeat(string(digit), 2))
		}
		digits = doubled.String()
	}
	channels, err := hex.DecodeString(digits)
	if err != nil || len(channels) < 3 || len(channels) > 4 {
		return fmt.Errorf("%q is not a CSS colour name, transparent, or 3, 4, 6 or 8 hex digits", text)
	}
	*p = paint{channels[0], channels[1], channels[2], append(channels, 0xff)[3]}
	return nil
}

type point [3]float64

func (p *point) UnmarshalText(text []byte) (err error) {
	words := strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	for i := 0; i < len(p) && len(words) == len(p) && err == nil; i++ {
		p[i], err = strconv.ParseFloat(words[i], 64)
	}
	if err != nil || len(words) != len(p) {
		return fmt.Errorf("%q is not three numbers such as 1,2.5,-3", text)
	}
	return nil
}
