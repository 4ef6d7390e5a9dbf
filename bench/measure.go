package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/schollz/progressbar/v3"

	"github.com/kiln/kiln/bench/internal/scenes"
	"github.com/kiln/kiln/bench/internal/trace"
	"github.com/kiln/kiln/pipeline"
)

// A session times scenes.
type session struct {
	selection
	frames, rounds, threads int
	drivers                 []renderer
	pictures                string
	files                   map[string]*string // by format

	device   *pipeline.Device
	dir      string // for what the players read and write
	progress *progressbar.ProgressBar
}

func parseSession(args []string, help io.Writer) (*session, error) {
	s := &session{files: map[string]*string{}}
	flags := newFlags("bench", &s.selection, help)
	flags.IntVar(&s.frames, "frames", 7, "time `N` frames in a round, after the first")
	flags.IntVar(&s.rounds, "rounds", 3, "play each scene `N` times")
	flags.IntVar(&s.threads, "threads", runtime.GOMAXPROCS(0), "work on `N` threads; of the drivers, only lavapipe heeds this")
	flags.Func("vulkan", "also time the driver with this `[NAME=]MANIFEST`, a .json file; may be repeated", s.addDriver)
	flags.StringVar(&s.pictures, "pictures", "", "write each renderer's pictures as PNG files to `DIR`")
	for name, f := range formats {
		s.files[name] = flags.String(name, "", "also write "+f.about+" to `FILE`")
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("there is no command %q: see bench -help", flags.Arg(0))
	case min(s.frames, s.rounds, s.threads) < 1:
		return nil, errors.New("-frames, -rounds and -threads must be at least 1")
	}
	return s, nil
}

// measure times the scenes and reports on them.
func measure(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	s, err := parseSession(args, stderr)
	if err != nil {
		return err
	}
	if s.device, err = pipeline.NewDevice(pipeline.Options{Threads: s.threads}); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "kiln-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	renderers, err := s.renderers(ctx)
	if err != nil {
		return err
	}
	backend, _ := s.device.Backend()
	r := &report{
		OS: runtime.GOOS, Arch: runtime.GOARCH, Backend: string(backend),
		Threads: s.threads, Width: s.Width, Height: s.Height, Seed: s.Seed,
	}
	s.progress = newProgress(len(s.list)*s.rounds*len(renderers), stderr)
	for _, scene := range s.list {
		result, err := s.timeScene(ctx, scene, renderers)
		if err != nil {
			return errors.Join(s.progress.Clear(), fmt.Errorf("%s: %w", scene.Name, err))
		}
		r.Scenes = append(r.Scenes, result)
	}
	_, err = io.WriteString(stdout, r.table())
	for name, file := range s.files {
		if *file != "" {
			text, failure := formats[name].write(r)
			err = errors.Join(err, failure, writeFile(*file, text))
		}
	}
	return errors.Join(err, r.checkPictures())
}

// prepare saves a scene as a trace in dir, and counts its triangles.
func (s *session) prepare(ctx context.Context, scene scenes.Scene, dir string) (triangles uint64, err error) {
	t, err := scene.Build(s.Options)
	if err != nil {
		return 0, err
	}
	if err := t.Save(dir); err != nil {
		return 0, err
	}
	return trace.Primitives(ctx, t, s.device)
}

// timeScene lets the renderers take turns, so that a change in the machine's load meets them all. Kiln is the first.
func (s *session) timeScene(ctx context.Context, scene scenes.Scene, renderers []renderer) (sceneResult, error) {
	s.progress.Describe(fmt.Sprintf("%-8s", scene.Name))
	dir := filepath.Join(s.dir, scene.Name)
	triangles, err := s.prepare(ctx, scene, dir)
	if err != nil {
		return sceneResult{}, err
	}
	runtime.GC() // and not while a player is timed
	rounds, pictures := make([][]timings, len(renderers)), make([][]byte, len(renderers))
	for range s.rounds {
		for i, r := range renderers {
			times, picture, err := r.play(ctx, dir, "-frames", strconv.Itoa(s.frames), "-threads", strconv.Itoa(s.threads))
			if err == nil {
				rounds[i], pictures[i] = append(rounds[i], times), picture
			} else if i == 0 || !errors.Is(err, pipeline.ErrUnsupported) {
				return sceneResult{}, err
			}
			if err := s.progress.Add(1); err != nil {
				return sceneResult{}, err
			}
		}
	}
	out := sceneResult{Name: scene.Name, Triangles: triangles}
	for i, r := range renderers {
		result := summarize(r.name, rounds[i], triangles, s.Width*s.Height)
		if i > 0 && result.ran() {
			result.Alike = new(alike(pictures[0], pictures[i]))
		}
		out.Results = append(out.Results, result)
		if s.pictures != "" && result.ran() {
			err = errors.Join(err, writePicture(filepath.Join(s.pictures, scene.Name+"-"+r.name+".png"), pictures[i], s.Width, s.Height))
		}
	}
	return out, errors.Join(err, os.RemoveAll(dir))
}

// writeFile writes a file, and makes its folder if need be.
func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o666)
}
