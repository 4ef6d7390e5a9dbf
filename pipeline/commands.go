package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/jit"
	"github.com/kiln/kiln/raster"
)

// A command is a recorded step.
type command interface {
	run(r *runner) error
}

// Commands is recorded work. It reads buffers and images as they are at each run.
// Runs of one Commands take turns.
type Commands struct {
	device  *Device
	list    []command
	tallies []*tally
	held    []unsafe.Pointer

	turn chan struct{} // full during a run
	cold []*jit.Lazy   // routines that may not be compiled yet
}

// A recorder holds the state of Record.
type recorder struct {
	binder
	commands *Commands
	key      []byte
	tallies  map[*Query]*tally
	wanted   map[*jit.Lazy]bool
}

// Run records steps and runs them once.
func (d *Device) Run(ctx context.Context, steps ...Step) error {
	c, err := d.Record(steps...)
	if err != nil {
		return err
	}
	return c.Run(ctx)
}

// Record checks steps and prepares them to be run any number of times.
func (d *Device) Record(steps ...Step) (*Commands, error) {
	if !d.valid() {
		return nil, errNoDevice
	}
	c := &Commands{device: d, turn: make(chan struct{}, 1)}
	r := &recorder{binder: newBinder(), commands: c, tallies: map[*Query]*tally{}, wanted: map[*jit.Lazy]bool{}}
	for i, step := range steps {
		if isNil(step) {
			return nil, kilnerr.Invalid("step %d is nil", i)
		}
		if err := step.record(r); err != nil {
			return nil, fmt.Errorf("step %d: %w", i, err)
		}
	}
	c.held = r.held
	return c, nil
}

func (r *recorder) add(c command) { r.commands.list = append(r.commands.list, c) }

// want notes routines that the work is likely to need.
func (r *recorder) want(routines ...*jit.Lazy) {
	for _, routine := range routines {
		if routine.Ready() || r.wanted[routine] {
			continue
		}
		r.wanted[routine] = true
		r.commands.cold = append(r.commands.cold, routine)
	}
}

// check checks that work may use a pipeline.
func (r *recorder) check(p *Pipeline, draws bool) error {
	switch {
	case p == nil || p.device == nil:
		return kilnerr.Invalid("the Pipeline is missing")
	case p.device != r.commands.device:
		return kilnerr.Invalid("the pipeline belongs to another device")
	case draws && p.link == nil:
		return kilnerr.Invalid("a compute pipeline cannot draw: use a Dispatch")
	case !draws && p.link != nil:
		return kilnerr.Invalid("the pipeline has no compute shader: use a Pass")
	}
	return nil
}

// Run does the work, and returns when it is finished or ctx is done.
// After an error, what the work writes may be partly written.
func (c *Commands) Run(ctx context.Context) error { return c.do(ctx, true) }

// Warm compiles what Run is likely to need, and draws nothing.
func (c *Commands) Warm(ctx context.Context) error { return c.do(ctx, false) }

func (c *Commands) do(ctx context.Context, run bool) error {
	switch {
	case c == nil || c.device == nil:
		return kilnerr.Invalid("the commands were not made by Record")
	case ctx == nil:
		return kilnerr.Invalid("the context is nil")
	case ctx.Err() != nil:
		return ctx.Err()
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	r := c.device.takeRunner(ctx)
	err := c.compile(r)
	if err == nil && run {
		err = c.run(r)
	}
	if errors.Is(err, raster.ErrStopped) {
		err = ctx.Err()
	}
	c.device.returnRunner(r, err)
	runtime.KeepAlive(c)
	return err
}

// compile compiles the cold routines side by side.
func (c *Commands) compile(r *runner) error {
	if c.cold = slices.DeleteFunc(c.cold, (*jit.Lazy).Ready); len(c.cold) == 0 {
		return nil
	}
	return r.share(int64(len(c.cold)), compilation(c.cold))
}

type compilation []*jit.Lazy

func (c compilation) do(_ *worker, job int64) error {
	_, err := c[job].Get()
	return err
}

func (c *Commands) run(r *runner) error {
	for _, t := range c.tallies {
		t.reset()
	}
	for i, command := range c.list {
		if err := command.run(r); err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
	}
	for _, t := range c.tallies {
		t.report()
	}
	return nil
}
