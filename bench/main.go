// Bench measures Kiln on twelve scenes, which are written in Go, shaders and all.
//
//	bench [flags]               times the scenes
//	bench export [flags] DIR    writes them as traces, a folder for each
//	bench play [flags] TRACE    plays one trace, writes its outputs and prints its timings as JSON
//
// "go run ./bench" prints each scene's frame time, triangles and pixels a second, first frame, compile time (from
// SPIR-V to machine code, summed over threads) and peak memory. A scene is played in a new process for each round, and
// the best round counts; a round's frame time is the median of its frames. -json, -benchstat and -svg also write the
// results to files. -vulkan, given the manifest of a Vulkan driver, times that driver in turn with Kiln and compares
// their pictures; it builds its player with a C++ compiler and the Vulkan headers.
//
// Bench exits with 3 if Kiln lacks a feature that a trace needs, and with 1 on any other error, or if pictures differ.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/kiln/kiln/pipeline"
)

const usage = `Usage:
  bench [flags]               time the scenes
  bench export [flags] DIR    write them as traces, a folder for each
  bench play [flags] TRACE    play one trace, write its outputs and print its timings as JSON

A scene is played in a new process for each round, and the best round counts; a round's frame
time is the median of its frames. Compile time is summed over threads. With -vulkan, a driver takes
turns with Kiln, and bench fails if their pictures differ. That needs a C++ compiler, the Vulkan
headers and nlohmann/json.
`

func main() {
	err := run(os.Args[1:], os.Stdout, os.Stderr)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "bench:", err)
	if errors.Is(err, pipeline.ErrUnsupported) {
		os.Exit(exitUnsupported)
	}
	os.Exit(1)
}

// exitUnsupported is the status of a player that lacks a feature.
const exitUnsupported = 3

func run(args []string, stdout, stderr io.Writer) error {
	switch {
	case len(args) > 0 && args[0] == "play":
		return play(args[1:], stdout)
	case len(args) > 0 && args[0] == "export":
		return export(args[1:], stderr)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt) // so that the traces are removed
	defer stop()
	return measure(ctx, args, stdout, stderr)
}
