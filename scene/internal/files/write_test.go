package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.png")
	for _, c := range []struct {
		text string
		err  error
		want string
	}{{"old", nil, "old"}, {string(make([]byte, 1<<17)), io.ErrShortWrite, "old"}, {"new", nil, "new"}} {
		err := Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, c.text)
			return errors.Join(err, c.err)
		})
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); !errors.Is(err, c.err) || string(got) != c.want || len(entries) != 1 {
			t.Errorf("got %v, %.9q and the files %v; want %v and %q", err, got, entries, c.err, c.want)
		}
	}
}
