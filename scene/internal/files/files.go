// Package files finds and decodes the files that a model names, and writes files atomically.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
)

// Folder reads the files that one model names. It forgives names that only worked on the machine
// that wrote them: backslashes, the wrong letter case, and the path of a file that is now beside
// the model.
type Folder struct {
	FS   fs.FS  // all that may be read; nil for nothing
	Dir  string // of the model, in FS
	Root string // the absolute path of FS with forward slashes, if it has one
	// OnRead, if set, is told the size of each file when it is first read.
	OnRead func(size int)

	contents map[string][]byte
	listings map[string]map[string]string // for each folder, its names by their lower case
}

// Read returns the contents of a file. Names of one file share them.
func (f *Folder) Read(name string) ([]byte, error) {
	found, err := f.Find(name)
	if err != nil {
		return nil, err
	}
	if data, ok := f.contents[found]; ok {
		return data, nil
	}
	data, err := fs.ReadFile(f.FS, found)
	if err != nil {
		return nil, fmt.Errorf("%.200q: %w", name, Cause(err))
	}
	if f.contents == nil {
		f.contents = map[string][]byte{}
	}
	f.contents[found] = data
	if f.OnRead != nil {
		f.OnRead(len(data))
	}
	return data, nil
}

// Cause strips the path from an error of a file system, for a caller that has a better name.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// Find returns the path in FS of the regular file that a name means.
func (f *Folder) Find(name string) (string, error) {
	clean := strings.ReplaceAll(strings.Trim(name, `"`), `\`, "/")
	if f.FS == nil {
		return "", fmt.Errorf("%.200q: %w: the model was read without a folder", name, fs.ErrNotExist)
	}
	if strings.Contains(clean, "://") && !strings.HasPrefix(clean, "file://") {
		return "", kilnerr.Unsupported("%.200q is on the network, which Kiln never reads; put the file beside the model", name)
	}
	clean = strings.TrimPrefix(clean, "file://")
	target := path.Join(f.Dir, clean)
	if path.IsAbs(clean) || len(clean) > 1 && clean[1] == ':' {
		inside := false
		if target, inside = strings.CutPrefix(path.Clean(clean), strings.TrimSuffix(f.Root, "/")+"/"); !inside || f.Root == "" {
			target = ".."
		}
	}
	found, err := f.locate(target)
	if err != nil {
		if beside, err := f.locate(path.Join(f.Dir, path.Base(clean))); err == nil {
			return beside, nil
		}
		return "", fmt.Errorf("%.200q: %w", name, err)
	}
	return found, nil
}

func (f *Folder) locate(target string) (string, error) {
	if target == ".." || strings.HasPrefix(target, "../") {
		return "", fmt.Errorf("%w: it lies outside the model's root folder; name a wider root to allow that", fs.ErrPermission)
	}
	info, err := fs.Stat(f.FS, target)
	if errors.Is(err, fs.ErrNotExist) {
		target = f.matchCase(target)
		info, err = fs.Stat(f.FS, target)
	}
	if err != nil {
		return "", Cause(err)
	}
	if !info.Mode().IsRegular() { // reading a pipe or a device might never end
		return "", kilnerr.Invalid("it is not a regular file")
	}
	return target, nil
}

// matchCase spells a path as the file system does, or returns it unchanged.
func (f *Folder) matchCase(target string) string {
	if f.listings == nil {
		f.listings = map[string]map[string]string{}
	}
	dir := "."
	for part := range strings.SplitSeq(target, "/") {
		if info, err := fs.Stat(f.FS, dir); err != nil || !info.IsDir() {
			return target
		}
		if f.listings[dir] == nil {
			f.listings[dir] = map[string]string{}
			entries, _ := fs.ReadDir(f.FS, dir) // a folder that cannot be listed matches nothing
			for _, e := range entries {
				f.listings[dir][strings.ToLower(e.Name())] = e.Name()
			}
		}
		actual, ok := f.listings[dir][strings.ToLower(part)]
		if !ok {
			return target
		}
		dir = path.Join(dir, actual)
	}
	return dir
}
