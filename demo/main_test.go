package main

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPictureWithoutAWindow(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.png")
	if err := run([]string{"plasma/plasma.go", "-size", "64X48", "-o", out}); err != nil {
		t.Fatal(err)
	}
	picture := readPNG(t, out)
	if picture.Bounds().Size() != image.Pt(64, 48) || picture.At(5, 5) == picture.At(40, 30) {
		t.Errorf("the picture is %v, or blank", picture.Bounds())
	}
}

func readPNG(t *testing.T, path string) image.Image {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(strings.NewReader(string(data)))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestBadArguments(t *testing.T) {
	for want, args := range map[string][]string{"two numbers": {"-size", "0x5"}, "there are pottery": {"-show", "teapot"}} {
		if err := run(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}
