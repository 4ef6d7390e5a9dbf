package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"runtime"
	"time"

	"github.com/kiln/kiln/bench/internal/trace"
	"github.com/kiln/kiln/pipeline"
)

const playUsage = "bench play [-frames N] [-threads N] [-timeout D] [-stats] -out DIR TRACE"

// timings is what a player prints.
type timings struct {
	First  float64   `json:"first_ms"`
	Frames []float64 `json:"frame_ms"`
	// Under -stats:
	Compile float64 `json:"compile_ms,omitempty"`
	Peak    uint64  `json:"peak_bytes,omitempty"`
}

// play plays a trace, writes its outputs and prints its timings.
func play(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("bench play", flag.ContinueOnError)
	frames := flags.Int("frames", 0, "play `N` more frames after the first")
	threads := flags.Int("threads", 0, "work on `N` threads (default: all)")
	timeout := flags.Duration("timeout", 0, "give up after this long (default: never)")
	stats := flags.Bool("stats", false, "also print the time spent compiling and the peak memory")
	out := flags.String("out", "", "write the outputs to `DIR`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 || *out == "" {
		return errors.New("usage: " + playUsage)
	}
	ctx := context.Background()
	if *timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, *timeout)
		defer cancel()
	}
	t, err := trace.Load(flags.Arg(0))
	if err != nil {
		return err
	}
	device, err := pipeline.NewDevice(pipeline.Options{Threads: *threads})
	if err != nil {
		return err
	}
	player, err := trace.NewPlayer(t, device)
	if err != nil {
		return err
	}
	times, err := timeFrames(ctx, player, *frames)
	if err != nil {
		return err
	}
	if *stats {
		times.Compile = device.Stats().CompileTime.Seconds() * 1000
		if times.Peak, err = peakMemory(); err != nil {
			return err
		}
	}
	if err := player.WriteOutputs(*out); err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(times)
}

// timeFrames plays the first frame and then more.
func timeFrames(ctx context.Context, player *trace.Player, more int) (timings, error) {
	runtime.GC() // the garbage of loading is no part of a frame
	var all []float64
	for range 1 + max(more, 0) {
		start := time.Now()
		if err := player.Frame(ctx); err != nil {
			return timings{}, err
		}
		all = append(all, time.Since(start).Seconds()*1000)
	}
	return timings{First: all[0], Frames: all[1:]}, nil
}
