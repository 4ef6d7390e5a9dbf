package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln/kiln/bench/internal/scenes"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/pipeline"
)

const kilnName = "kiln"

// A renderer is a program that plays a trace as bench play does.
type renderer struct {
	name    string
	command []string
	env     []string
}

// driverName is what can stand in a file's name, a benchmark's name and a chart.
var driverName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.+-]*$`)

// addDriver reads [NAME=]MANIFEST. The name defaults to the beginning of the file's.
func (s *session) addDriver(text string) error {
	name, manifest, named := strings.Cut(text, "=")
	if _, err := os.Stat(text); err == nil || !named {
		manifest = text
		name, _, _ = strings.Cut(strings.TrimPrefix(filepath.Base(text), "vk_"), "_icd")
		name = strings.TrimSuffix(name, ".json")
	}
	if _, err := os.Stat(manifest); err != nil {
		return err
	}
	taken := func(r renderer) bool { return strings.EqualFold(r.name, name) }
	switch {
	case !driverName.MatchString(name):
		return fmt.Errorf("%q will not do as a driver's name: put one of letters and digits first, as in NAME=MANIFEST", name)
	case taken(renderer{name: kilnName}) || slices.ContainsFunc(s.drivers, taken):
		return fmt.Errorf("two renderers have the name %q: give this one another, as in NAME=MANIFEST", name)
	}
	manifest, err := filepath.Abs(manifest)
	s.drivers = append(s.drivers, renderer{name: name, env: []string{"VK_ICD_FILENAMES=" + manifest, "VK_DRIVER_FILES=" + manifest}})
	return err
}

// renderers returns Kiln and then the drivers, whose player it builds.
func (s *session) renderers(ctx context.Context) ([]renderer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	list := []renderer{{name: kilnName, command: []string{self, "play", "-stats"}}}
	if len(s.drivers) == 0 {
		return list, nil
	}
	player, err := peer.Build(ctx, s.dir)
	for _, d := range s.drivers {
		d.command = []string{player}
		list = append(list, d)
	}
	return list, err
}

// play plays the scene whose trace is in dir, and returns its picture.
func (r renderer) play(ctx context.Context, dir string, flags ...string) (times timings, picture []byte, err error) {
	out, err := os.MkdirTemp(dir, "out")
	if err != nil {
		return times, nil, err
	}
	cmd := exec.CommandContext(ctx, r.command[0], slices.Concat(r.command[1:], flags, []string{"-out", out, dir})...)
	cmd.Env = append(os.Environ(), r.env...)
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if exit.ExitCode() == exitUnsupported {
			err = pipeline.ErrUnsupported
		}
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return times, nil, fmt.Errorf("%s: %w", r.name, err)
	}
	printed = bytes.TrimSpace(printed)
	last := printed[bytes.LastIndexByte(printed, '\n')+1:] // a driver may print too
	if err := json.Unmarshal(last, &times); err != nil || len(times.Frames) == 0 {
		return times, nil, fmt.Errorf("%s printed %q, and no timings", r.name, last)
	}
	picture, err = os.ReadFile(filepath.Join(out, scenes.Output+".bin"))
	return times, picture, errors.Join(err, os.RemoveAll(out))
}
