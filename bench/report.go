package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// A report is what a session found.
type report struct {
	OS      string        `json:"os"`
	Arch    string        `json:"arch"`
	Backend string        `json:"backend"`
	Threads int           `json:"threads"`
	Width   int           `json:"width"`
	Height  int           `json:"height"`
	Seed    uint64        `json:"seed"`
	Scenes  []sceneResult `json:"scenes"`
}

type sceneResult struct {
	Name string `json:"name"`
	// Triangles counts those that reach the rasterizer in a frame, before culling.
	Triangles uint64 `json:"triangles"`
	// Results has Kiln's first, and the renderers in the same order for every scene.
	Results []result `json:"results"`
}

// A result has the best of each figure over the rounds. It has only a name if the renderer lacks a feature.
type result struct {
	Renderer           string  `json:"renderer"`
	Frame              float64 `json:"frame_ms,omitempty"`
	First              float64 `json:"first_ms,omitempty"`
	TrianglesPerSecond float64 `json:"triangles_per_second,omitempty"`
	PixelsPerSecond    float64 `json:"pixels_per_second,omitempty"` // of the finished picture
	// Of Kiln alone:
	Compile float64 `json:"compile_ms,omitempty"`
	Peak    uint64  `json:"peak_bytes,omitempty"`
	// Of a driver alone, the share of its pixels that are like Kiln's:
	Alike *float64 `json:"alike,omitempty"`

	Rounds []timings `json:"rounds,omitempty"`
}

func (r result) ran() bool { return len(r.Rounds) > 0 }

func median(list []float64) float64 {
	list = slices.Sorted(slices.Values(list))
	return (list[(len(list)-1)/2] + list[len(list)/2]) / 2
}

func summarize(renderer string, rounds []timings, triangles uint64, pixels int) result {
	if len(rounds) == 0 {
		return result{Renderer: renderer}
	}
	r := result{Renderer: renderer, Frame: math.Inf(1), First: math.Inf(1), Compile: math.Inf(1), Peak: math.MaxUint64, Rounds: rounds}
	for _, t := range rounds {
		r.Frame, r.First = min(r.Frame, median(t.Frames)), min(r.First, t.First)
		r.Compile, r.Peak = min(r.Compile, t.Compile), min(r.Peak, t.Peak)
	}
	if r.Frame > 0 { // a coarse clock can miss a small frame
		r.TrianglesPerSecond, r.PixelsPerSecond = 1000*float64(triangles)/r.Frame, 1000*float64(pixels)/r.Frame
	}
	return r
}

// speedUp returns the fastest driver's frame time over Kiln's, or 0 if no driver played the scene.
func (s sceneResult) speedUp() float64 {
	var times []float64
	for _, r := range s.Results[1:] {
		if r.ran() {
			times = append(times, r.Frame)
		}
	}
	if len(times) == 0 {
		return 0
	}
	return slices.Min(times) / s.Results[0].Frame
}

// formats lists the files that a report can be written as, by their flags.
var formats = map[string]struct {
	about string
	write func(*report) ([]byte, error)
}{
	"json":      {"the results, with every frame's time, as JSON", (*report).json},
	"benchstat": {"a line for each round, in the format of Go's benchmarks,", (*report).benchstat},
	"svg":       {"a chart of the frame times", (*report).chart},
}

func (r *report) json() ([]byte, error) {
	text, err := json.MarshalIndent(r, "", "  ")
	return append(text, '\n'), err
}

func (r *report) benchstat() ([]byte, error) {
	text := fmt.Appendf(nil, "goos: %s\ngoarch: %s\nbackend: %s\nsize: %dx%d\n", r.OS, r.Arch, r.Backend, r.Width, r.Height)
	for _, scene := range r.Scenes {
		for _, all := range scene.Results {
			for _, round := range all.Rounds {
				one := summarize(all.Renderer, []timings{round}, scene.Triangles, r.Width*r.Height)
				text = fmt.Appendf(text, "BenchmarkFrame/scene=%s/renderer=%s-%d\t%d\t%.0f ns/op\t%.0f triangles/s\t%.0f pixels/s\t%.0f first-ns",
					scene.Name, one.Renderer, r.Threads, len(round.Frames), one.Frame*1e6, one.TrianglesPerSecond, one.PixelsPerSecond, one.First*1e6)
				if one.Renderer == kilnName {
					text = fmt.Appendf(text, "\t%.0f compile-ns\t%d peak-B", one.Compile*1e6, one.Peak)
				}
				text = append(text, '\n')
			}
		}
	}
	return text, nil
}

// conditions says what was measured.
func (r *report) conditions() string {
	return fmt.Sprintf("%dx%d, %s/%s, back end %s, threads: %d", r.Width, r.Height, r.OS, r.Arch, r.Backend, r.Threads)
}

// table returns Kiln's figures, and below them the comparison with drivers, if there are any.
func (r *report) table() string {
	rows := "scene\tframe ms\ttriangles/s\tpixels/s\tfirst frame ms\tcompile ms\tpeak MB\t\n"
	for _, scene := range r.Scenes {
		k := scene.Results[0]
		rows += fmt.Sprintf("%s\t%.2f\t%s\t%s\t%.1f\t%.1f\t%.0f\t\n",
			scene.Name, k.Frame, abridged(k.TrianglesPerSecond), abridged(k.PixelsPerSecond), k.First, k.Compile, float64(k.Peak)/1e6)
	}
	text := r.conditions() + "\n\n" + aligned(rows)
	if len(r.Scenes[0].Results) > 1 {
		text += "\n" + r.comparison()
	}
	return text
}

func (r *report) comparison() string {
	rows := "scene\tkiln ms\t"
	for _, driver := range r.Scenes[0].Results[1:] {
		rows += driver.Renderer + " ms\tfirst frame\tpixels alike\t"
	}
	rows += "speed-up\t\n"
	var logs, count float64
	for _, scene := range r.Scenes {
		rows += fmt.Sprintf("%s\t%.2f\t", scene.Name, scene.Results[0].Frame)
		for _, driver := range scene.Results[1:] {
			if driver.ran() {
				rows += fmt.Sprintf("%.2f\t%.1f\t%.3f%%\t", driver.Frame, driver.First, 100**driver.Alike)
			} else {
				rows += "unsupported\t-\t-\t"
			}
		}
		if ratio := scene.speedUp(); ratio > 0 {
			rows += fmt.Sprintf("%.2fx\t\n", ratio)
			logs, count = logs+math.Log(ratio), count+1
		} else {
			rows += "-\t\n"
		}
	}
	if count == 0 {
		return aligned(rows)
	}
	return fmt.Sprintf("%s\ngeometric mean of the speed-up over the fastest driver: %.2fx\n", aligned(rows), math.Exp(logs/count))
}

// abridged spells a rate as in 12.7M.
func abridged(x float64) string {
	prefixes := " kMG"
	for ; x >= 1000 && len(prefixes) > 1; x /= 1000 {
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.1f%c", x, prefixes[0])
}

func aligned(rows string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = w.Write([]byte(rows)) // a Builder cannot fail
	_ = w.Flush()
	return text.String()
}
