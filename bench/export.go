package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/kiln/kiln/bench/internal/scenes"
)

// A selection says which scenes to build, and how.
type selection struct {
	scenes.Options
	list []scenes.Scene
}

// newFlags returns the flags that make a selection, with help that lists the scenes.
func newFlags(name string, s *selection, help io.Writer) *flag.FlagSet {
	*s = selection{scenes.Options{Width: 1920, Height: 1080}, scenes.All}
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(help)
	flags.Func("only", "take only the `SCENES` of this list, separated by commas", s.choose)
	flags.Func("size", "the frame's size in pixels, as `WxH` (default 1920x1080)", s.resize)
	flags.Uint64Var(&s.Seed, "seed", 1, "`N` varies the scenes' data, but not the amount of work")
	flags.Usage = func() {
		text := usage + "\nScenes:\n"
		for _, scene := range scenes.All {
			text += fmt.Sprintf("  %-10s%s\n", scene.Name, scene.About)
		}
		_, _ = fmt.Fprintf(help, "%s\nFlags of %s:\n", text, name) // there is nowhere else to report to
		flags.PrintDefaults()
	}
	return flags
}

func (s *selection) choose(names string) error {
	s.list = nil
	for name := range strings.SplitSeq(strings.ToLower(names), ",") {
		i := slices.IndexFunc(scenes.All, func(scene scenes.Scene) bool { return scene.Name == strings.TrimSpace(name) })
		if i < 0 {
			return fmt.Errorf("there is no scene %q", name)
		}
		s.list = append(s.list, scenes.All[i])
	}
	return nil
}

func (s *selection) resize(size string) error {
	const maxSide = 16384
	width, height, _ := strings.Cut(strings.ToLower(size), "x")
	s.Width, _ = strconv.Atoi(width) // what is not a number is out of range
	s.Height, _ = strconv.Atoi(height)
	if min(s.Width, s.Height) < 1 || max(s.Width, s.Height) > maxSide {
		return fmt.Errorf("write it as 1280x720, with sides from 1 to %d", maxSide)
	}
	return nil
}

// newProgress returns a bar that shows only on a terminal.
func newProgress(steps int, w io.Writer) *progressbar.ProgressBar {
	file, ok := w.(interface{ Fd() uintptr })
	return progressbar.NewOptions(steps, progressbar.OptionSetWriter(w), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetVisibility(ok && term.IsTerminal(int(file.Fd()))))
}

// export writes the scenes as traces.
func export(args []string, stderr io.Writer) error {
	var s selection
	flags := newFlags("bench export", &s, stderr)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("export takes one folder, after its flags")
	}
	progress := newProgress(len(s.list), stderr)
	for _, scene := range s.list {
		progress.Describe(scene.Name)
		t, err := scene.Build(s.Options)
		if err != nil {
			return err
		}
		if err := errors.Join(t.Save(filepath.Join(flags.Arg(0), scene.Name)), progress.Add(1)); err != nil {
			return err
		}
	}
	return nil
}
