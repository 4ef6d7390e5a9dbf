//go:build window && linux

package main

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// These tests drive the real window, on an X server of their own. They need Xvfb, xdotool and xwd.

func TestMain(m *testing.M) {
	if os.Getenv("KILN_BE_DEMO") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func demo(t *testing.T, display string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "KILN_BE_DEMO=1", "DISPLAY="+display, "WAYLAND_DISPLAY=")
	return cmd
}

type desktop struct {
	t               *testing.T
	display, window string
	demo            *exec.Cmd
}

func open(t *testing.T, args ...string) *desktop {
	server := exec.CommandContext(t.Context(), "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24")
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) }
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	var number int
	if err == nil {
		_, err = fmt.Fscan(out, &number)
	}
	if err != nil {
		t.Fatal("starting Xvfb: ", err)
	}
	d := &desktop{t: t, display: fmt.Sprint(":", number)}
	d.demo = demo(t, d.display, append(args, "-size", "480x360")...)
	d.demo.Stderr = os.Stderr
	if err := d.demo.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = d.demo.Wait(), server.Wait() })
	d.window = strings.TrimSpace(string(d.run("xdotool", "search", "--sync", "--name", "^Kiln: ")))
	d.do("windowfocus --sync WINDOW mousemove --window WINDOW 240 180")
	return d
}

func (d *desktop) run(args ...string) []byte {
	d.t.Helper()
	cmd := exec.Command("timeout", append([]string{"120"}, args...)...)
	cmd.Env = append(os.Environ(), "DISPLAY="+d.display)
	out, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("%q: %v", args, err)
	}
	return out
}

// do sends input events.
func (d *desktop) do(script string) {
	d.t.Helper()
	d.run(append([]string{"xdotool"}, strings.Fields(strings.ReplaceAll(script, "WINDOW", d.window))...)...)
}

// screenshot returns what the X server shows of the window.
func (d *desktop) screenshot() *image.RGBA {
	dump := d.run("xwd", "-silent", "-id", d.window)
	field := func(i int) int { return int(binary.BigEndian.Uint32(dump[4*i:])) }
	width, height, pixelBytes, rowBytes := field(4), field(5), field(11)/8, field(12)
	pixels, shot := dump[len(dump)-height*rowBytes:], image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			p := pixels[y*rowBytes+x*pixelBytes:]
			shot.SetRGBA(x, y, color.RGBA{p[2], p[1], p[0], 255})
		}
	}
	return shot
}

// await waits until the window shows something.
func (d *desktop) await(what string, shows func(*image.RGBA) bool) *image.RGBA {
	d.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if shot := d.screenshot(); shows(shot) {
			return shot
		}
	}
	d.t.Fatal("the window never showed ", what)
	return nil
}

// differing returns the share of pixels in which two pictures differ.
func differing(a, b image.Image) float64 {
	if a.Bounds() != b.Bounds() {
		return 1
	}
	count := 0
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			if color.RGBAModel.Convert(a.At(x, y)) != color.RGBAModel.Convert(b.At(x, y)) {
				count++
			}
		}
	}
	return float64(count) / float64(a.Bounds().Dx()*a.Bounds().Dy())
}

// awaitPicture waits until the window shows exactly what -o renders with the same arguments.
func (d *desktop) awaitPicture(args ...string) *image.RGBA {
	d.t.Helper()
	out := filepath.Join(d.t.TempDir(), "want.png")
	if err := run(append([]string{"-o", out, "-size", "480x360"}, args...)); err != nil {
		d.t.Fatal(err)
	}
	want := readPNG(d.t, out)
	return d.await(fmt.Sprint(args), func(shot *image.RGBA) bool { return differing(shot, want) == 0 })
}

func TestWindow(t *testing.T) {
	d := open(t)
	d.do("key h")
	bare := d.awaitPicture()
	d.do("key h")
	d.await("the frame time and the help", func(shot *image.RGBA) bool { return differing(shot, bare) > 0.03 })
	d.do("key h key space key 2")
	terrain := d.awaitPicture("-show", "terrain")
	for name, events := range map[string]string{
		"an orbit": "mousedown 1 mousemove_relative 30 10 mouseup 1",
		"a pan":    "mousedown 3 mousemove_relative -- -30 -10 mouseup 3",
		"a zoom":   "click 4",
	} {
		d.do(events)
		d.await(name, func(shot *image.RGBA) bool { return differing(shot, terrain) > 0.2 })
		d.do("key r")
		d.await("a reset", func(shot *image.RGBA) bool { return differing(shot, terrain) == 0 })
	}
	d.do("key w key s")
	wireframe := d.awaitPicture("-show", "terrain", "-wireframe")
	d.do("windowsize --sync WINDOW 600 300")
	d.awaitPicture("-show", "terrain", "-wireframe", "-size", "600x300")
	if saved := readPNG(t, filepath.Join(d.demo.Dir, "kiln-001.png")); differing(saved, wireframe) != 0 {
		t.Error("the screenshot is not what the window showed")
	}
	d.do("key Tab")
	d.awaitPicture("-show", "grass", "-size", "600x300")
	d.do("key 4")
	still := d.awaitPicture("-show", "particles", "-size", "600x300")
	d.do("key space")
	d.await("moving particles", func(shot *image.RGBA) bool { return differing(shot, still) > 0.01 })
	d.do("key Escape")
	if err := d.demo.Wait(); err != nil {
		t.Error(err)
	}
}

func TestWindowFollowsAShader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flat.go")
	save := func(result string) {
		source := "package flat\nimport \"github.com/kiln/kiln/stages/sl\"\n//kiln:fragment\nfunc Flat() sl.Vec4 { return " + result + " }\n"
		if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	shows := func(want color.RGBA, complaint bool) func(*image.RGBA) bool {
		return func(shot *image.RGBA) bool {
			return shot.RGBAAt(240, 180) == want && strings.Contains(string(shot.Pix), "\x96\x00\x00\xff") == complaint
		}
	}
	green, blue := color.RGBA{0, 255, 0, 255}, color.RGBA{0, 0, 255, 255}
	save("sl.V4(0, 1, 0, 1)")
	d := open(t, "-shader", path)
	d.await("green", shows(green, false))
	save("nonsense")
	d.await("an error over green", shows(green, true))
	save("sl.V4(0, 0, 1, 1)")
	d.await("blue", shows(blue, false))
}

func TestNoDisplay(t *testing.T) {
	out, err := demo(t, "").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "no display") || !strings.Contains(string(out), "-o out.png") {
		t.Errorf("got %v: %s", err, out)
	}
}
