//go:build !window

package main

import (
	"errors"
	"image"

	"github.com/kiln/kiln/demo/internal/viewer"
)

func openWindow(*viewer.Viewer, image.Point) error {
	return errors.New("this build has no window: run it with -tags window, or, " + headless)
}
