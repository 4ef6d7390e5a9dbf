package main

import (
	"fmt"
	"html"
)

// The chart's measures, in pixels.
const (
	chartWidth = 760
	chartTop   = 84 // the title and the legend lie above
	barLeft    = 90
	barLongest = 540
	barPitch   = 16
	sceneGap   = 12
)

// barColors has Kiln's colour first.
var barColors = []string{"#d9541e", "#4477aa", "#66ccee", "#228833", "#aa3377", "#999999"}

// An svg is a picture being written.
type svg []byte

func (s *svg) printf(format string, args ...any) { *s = fmt.Appendf(*s, format+"\n", args...) }

func (s *svg) text(x float64, y int, attributes, text string) {
	s.printf(`<text x="%.1f" y="%d"%s>%s</text>`, x, y, attributes, html.EscapeString(text))
}

func (s *svg) bar(x float64, y int, length float64, renderer int) {
	s.printf(`<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`, x, y, length, barPitch-2, barColors[renderer%len(barColors)])
}

// chart draws a bar for each scene and renderer, all to one scale.
func (r *report) chart() ([]byte, error) {
	const baseline = barPitch - 5
	renderers, slowest := r.Scenes[0].Results, 1e-3
	for _, scene := range r.Scenes {
		for _, result := range scene.Results {
			slowest = max(slowest, result.Frame)
		}
	}
	var s svg
	height := chartTop + len(r.Scenes)*(len(renderers)*barPitch+sceneGap)
	s.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#222">`, chartWidth, height)
	s.printf(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	s.text(barLeft, 24, ` font-size="16"`, "Milliseconds a frame (less is better)")
	s.text(barLeft, 42, ` fill="#666"`, r.conditions())
	x := float64(barLeft)
	for i, result := range renderers {
		s.bar(x, 54, barPitch-2, i)
		s.text(x+barPitch+2, 54+baseline, "", result.Renderer)
		x += float64(2*barPitch + 8*len(result.Renderer))
	}
	y := chartTop
	for _, scene := range r.Scenes {
		s.text(barLeft-8, y+baseline+(len(renderers)-1)*barPitch/2, ` text-anchor="end"`, scene.Name)
		for i, result := range scene.Results {
			length, label := barLongest*result.Frame/slowest, fmt.Sprintf("%.1f", result.Frame)
			if !result.ran() {
				label = "unsupported"
			} else if i == 0 && scene.speedUp() > 0 {
				label += fmt.Sprintf(" (%.1fx as fast)", scene.speedUp())
			}
			s.bar(barLeft, y, length, i)
			s.text(barLeft+length+4, y+baseline, "", label)
			y += barPitch
		}
		y += sceneGap
	}
	s.printf("</svg>")
	return s, nil
}
