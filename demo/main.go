// Demo shows what Kiln can do.
//
//	go run ./demo -o out.png [-show NAME] [-size WxH] [-time D] [-wireframe] [MODEL]
//
// renders one picture, with no window and no cgo.
//
//	go run -tags window ./demo [-show NAME] [-size WxH] [-shader FILE.go] [MODEL]
//
// opens a window. The exhibits are pottery, terrain, grass and particles. With -shader it shows a fragment shader
// written in Go, such as demo/plasma/plasma.go, and compiles it again whenever the file is saved.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"os"
	"strconv"
	"strings"

	"github.com/kiln/kiln/demo/internal/gallery"
	"github.com/kiln/kiln/demo/internal/viewer"
	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/scene"
)

const headless = "to render without a window, give -o out.png"

func main() {
	if err := run(os.Args[1:]); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	flags := flag.NewFlagSet("demo", flag.ContinueOnError)
	out := flags.String("o", "", "write one picture to this .png or .jpg `file`, and open no window")
	show := flags.String("show", "", "start with this `exhibit`: pottery, terrain, grass or particles")
	shader := flags.String("shader", "", "show the fragment shader in this Go `file`")
	start := flags.Duration("time", 0, "start this long into the animation")
	wireframe := flags.Bool("wireframe", false, "start with the wireframe on")
	size := image.Pt(1280, 720)
	flags.Func("size", "the picture's `WIDTHxHEIGHT` (default 1280x720)", func(text string) (err error) {
		size, err = parseSize(text)
		return err
	})
	// Flags may follow the model too.
	var models []string
	for ; ; args = flags.Args()[1:] {
		if err := flags.Parse(args); err != nil {
			return err
		}
		if flags.NArg() == 0 {
			break
		}
		models = append(models, flags.Arg(0))
	}

	device, err := pipeline.NewDevice(pipeline.Options{})
	if err != nil {
		return err
	}
	v := viewer.New(device)
	for _, path := range models {
		v.Drop(path)
	}
	if *shader != "" {
		v.Add(gallery.Shader(*shader))
	}
	if *show != "" {
		if err := v.Show(*show); err != nil {
			return err
		}
	}
	if v.Advance(*start); *wireframe {
		v.Key('w')
	}
	if *out == "" {
		return openWindow(v, size)
	}
	picture, err := v.Picture(context.Background(), size)
	if err != nil {
		return err
	}
	return (&scene.Picture{RGBA: picture}).Save(*out)
}

func parseSize(text string) (image.Point, error) {
	w, h, _ := strings.Cut(strings.ToLower(text), "x")
	width, err1 := strconv.Atoi(strings.TrimSpace(w))
	height, err2 := strconv.Atoi(strings.TrimSpace(h))
	if err1 != nil || err2 != nil || min(width, height) < 1 || max(width, height) > scene.MaxSide {
		return image.Point{}, fmt.Errorf("want two numbers from 1 to %d, as in 1280x720", scene.MaxSide)
	}
	return image.Pt(width, height), nil
}
