package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write makes a file from what write writes. The path holds its old contents or all of the new,
// whatever fails. A device or a pipe, which cannot be replaced, is written in place.
func Write(path string, write func(io.Writer) error) error {
	temporary, flags := filepath.Join(filepath.Dir(path), fmt.Sprintf(".kiln-%x.tmp", rand.Uint64())), os.O_CREATE|os.O_EXCL
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		temporary, flags = path, 0
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err = errors.Join(err, file.Close()); temporary == path {
		return err
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}
