package scene

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEmptyPictureIsNotSaved(t *testing.T) {
	for _, name := range []string{"a.png", "a.jpg"} {
		err := new(Picture).Save(filepath.Join(t.TempDir(), name))
		if err == nil || !strings.Contains(err.Error(), "the picture is empty") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
