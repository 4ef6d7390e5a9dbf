package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/kiln/kiln/scene"
)

type renderCmd struct {
	Models []string `arg:"" name:"model" help:"glTF, OBJ, PLY or STL files, or folders to search for them."`
	Out    string   `short:"o" required:"" placeholder:"PATH" help:"The .png, .jpg or .gif file to write, or a folder for the pictures. A GIF is a turntable."`
	Format string   `enum:"png,jpg,gif" default:"png" help:"The kind of the pictures in a folder: png, jpg or gif."`
	Frames int      `default:"60" help:"The number of frames in a turntable."`
	Data   bool     `help:"Also write NAME.depth.npy, NAME.normals.npy, NAME.ids.npy and NAME.camera.json beside each picture."`
	Quiet  bool     `short:"q" help:"Print only errors."`
	loadFlags

	Picture   pictureFlags   `embed:"" group:"Picture:"`
	Camera    cameraFlags    `embed:"" group:"Camera:"`
	Animation animationFlags `embed:"" group:"Animation:"`
}

// Validate refuses what would fail for every model.
func (c *renderCmd) Validate() error {
	switch {
	case c.Out == "":
		return errors.New("-o must name a picture or a folder")
	case c.Frames < 1:
		return errors.New("--frames must be at least 1")
	case c.Data && (hasExtension(c.Out, ".gif") || c.Format == "gif"):
		return errors.New("--data needs a still picture, and a GIF is a turntable")
	}
	return nil
}

func (c *renderCmd) Run(to *console) error {
	// The first interruption removes any half-written file, and the second ends the program at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	jobs, err := plan(c.Models, c.Out, "."+c.Format)
	if err != nil {
		return err
	}
	go func() { _ = scene.Warm(ctx, nil, c.Picture.options()) }() // the picture meets any error again
	p := &progress{to: to.err, quiet: c.Quiet}
	defer p.close()
	if len(jobs) == 1 {
		return c.render(ctx, jobs[0], p, p.count)
	}
	failed := 0
	for i, j := range jobs {
		p.count(i, len(jobs))
		if err := c.render(ctx, j, p, nil); ctx.Err() != nil {
			return fmt.Errorf("interrupted after %d of %d models", i, len(jobs))
		} else if err != nil {
			failed++
			p.print(err.Error())
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d models failed", failed, len(jobs))
	}
	return nil
}

// render does one job. It calls frames, if that is not nil, as a turntable advances.
func (c *renderCmd) render(ctx context.Context, j job, p *progress, frames func(done, total int)) error {
	if j.err != nil {
		return j.err
	}
	model, err := c.load(j.model)
	if err != nil {
		return err
	}
	for _, w := range model.Warnings {
		if !c.Quiet {
			p.print(j.model + ": warning: " + w)
		}
	}
	if err := c.draw(ctx, model, j.out, frames); err != nil {
		return fmt.Errorf("%s: %w", j.model, err)
	}
	return nil
}

func (c *renderCmd) draw(ctx context.Context, model *scene.Scene, out string, frames func(done, total int)) error {
	if c.Camera.Up != nil {
		model.ZUp = *c.Camera.Up == "z"
	}
	r, err := scene.NewRenderer(model, nil)
	if err != nil {
		return err
	}
	o := c.Picture.options()
	o.Data = c.Data
	if o.Camera, err = c.Camera.camera(model, r.DefaultOrbit()); err != nil {
		return err
	}
	if o.Animations, o.Time, err = c.Animation.choose(model); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o777); err != nil {
		return err
	}
	if hasExtension(out, ".gif") {
		return r.SaveTurntable(ctx, out, scene.Turntable{Options: o, Frames: c.Frames, Progress: frames})
	}
	picture, err := r.Render(ctx, o)
	if err == nil && c.Data {
		err = picture.SaveData(strings.TrimSuffix(out, filepath.Ext(out)))
	}
	if err != nil {
		return err
	}
	return picture.Save(out)
}

// progress shows a bar on a terminal, and messages above it.
type progress struct {
	to    io.Writer
	quiet bool
	bar   *progressbar.ProgressBar
}

// The methods drop their errors, since there is nowhere else to report to.

func (p *progress) count(done, total int) {
	if file, ok := p.to.(*os.File); p.bar == nil && !p.quiet && ok && term.IsTerminal(int(file.Fd())) {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.to), progressbar.OptionShowCount(),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	}
	if p.bar != nil {
		_ = p.bar.Set(done)
	}
}

func (p *progress) print(message string) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	_, _ = fmt.Fprintln(p.to, "kiln:", message)
}

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
