//go:build window

package main

import (
	"context"
	"fmt"
	"image"
	"runtime"
	"time"

	"github.com/go-gl/gl/v2.1/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln/kiln/demo/internal/viewer"
)

// GLFW must be called from the main thread.
func init() { runtime.LockOSThread() }

// openWindow shows a viewer until the window is closed. OpenGL only copies Kiln's pixels to the screen.
func openWindow(v *viewer.Viewer, size image.Point) error {
	window, err := newWindow(size)
	if err != nil {
		return fmt.Errorf("there is no display to open a window on (%w); %s", err, headless)
	}
	defer glfw.Terminate()
	listen(window, v)
	title := ""
	for last := time.Now(); !window.ShouldClose(); glfw.PollEvents() {
		now := time.Now()
		v.Advance(now.Sub(last))
		last = now
		width, height := window.GetFramebufferSize()
		if width == 0 || height == 0 { // minimized
			glfw.WaitEvents()
			continue
		}
		scale, _ := window.GetContentScale()
		frame := v.Frame(context.Background(), image.Pt(width, height), float64(scale))
		gl.Viewport(0, 0, int32(width), int32(height))
		gl.WindowPos2i(0, int32(height))
		gl.PixelZoom(1, -1)
		gl.DrawPixels(int32(width), int32(height), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(frame.Pix))
		window.SwapBuffers()
		if title != v.Title() {
			title = v.Title()
			window.SetTitle(title)
		}
	}
	return nil
}

func newWindow(size image.Point) (window *glfw.Window, err error) {
	// Without a display, Init reports nothing and the next call panics.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	if err := glfw.Init(); err != nil {
		return nil, err
	}
	glfw.WindowHint(glfw.ScaleToMonitor, glfw.True)
	if window, err = glfw.CreateWindow(size.X, size.Y, "Kiln", nil, nil); err != nil {
		return nil, err
	}
	window.MakeContextCurrent()
	glfw.SwapInterval(1)
	return window, gl.Init()
}

// listen passes a window's events to a viewer.
func listen(window *glfw.Window, v *viewer.Viewer) {
	lastX, lastY := window.GetCursorPos()
	window.SetCursorPosCallback(func(_ *glfw.Window, x, y float64) {
		_, height := window.GetSize()
		dx, dy := (x-lastX)/float64(max(height, 1)), (y-lastY)/float64(max(height, 1))
		lastX, lastY = x, y
		held := func(button glfw.MouseButton) bool { return window.GetMouseButton(button) == glfw.Press }
		shifted := window.GetKey(glfw.KeyLeftShift) == glfw.Press || window.GetKey(glfw.KeyRightShift) == glfw.Press
		switch {
		case held(glfw.MouseButtonRight), held(glfw.MouseButtonMiddle), held(glfw.MouseButtonLeft) && shifted:
			v.Pan(dx, dy)
		case held(glfw.MouseButtonLeft):
			v.Orbit(dx, dy)
		}
	})
	window.SetScrollCallback(func(_ *glfw.Window, _, clicks float64) { v.Zoom(clicks) })
	window.SetCharCallback(func(_ *glfw.Window, char rune) { v.Key(char) })
	window.SetKeyCallback(func(_ *glfw.Window, key glfw.Key, _ int, action glfw.Action, _ glfw.ModifierKey) {
		switch {
		case action != glfw.Press:
		case key == glfw.KeyEscape:
			window.SetShouldClose(true)
		case key == glfw.KeyTab:
			v.Key('\t')
		}
	})
	window.SetDropCallback(func(_ *glfw.Window, paths []string) {
		for _, path := range paths {
			v.Drop(path)
		}
	})
}
