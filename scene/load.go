package scene

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/files"
	"github.com/kiln/kiln/scene/internal/gltf"
	"github.com/kiln/kiln/scene/internal/ply"
	"github.com/kiln/kiln/scene/internal/stl"
)

// Load reads a glTF, OBJ, PLY or STL file; its contents say which. The model may use the files in
// its own folder and below, and no others, even through symbolic links.
func Load(name string) (*Scene, error) { return LoadWithin(filepath.Dir(name), name) }

// LoadWithin is [Load] for a model that may use any file under the folder root, which holds it.
func LoadWithin(root, name string) (s *Scene, err error) {
	defer blame(name, &err)
	file, err := os.Open(name)
	if err != nil {
		return nil, files.Cause(err)
	}
	defer file.Close() //nolint:errcheck // only read
	root, rootErr := filepath.Abs(root)
	dir, dirErr := filepath.Abs(filepath.Dir(name))
	if err := errors.Join(rootErr, dirErr); err != nil {
		return nil, err
	}
	if dir, err = filepath.Rel(root, dir); err != nil || !filepath.IsLocal(dir) {
		return nil, kilnerr.Invalid("it is not inside the root folder %s", root)
	}
	jail, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer jail.Close() //nolint:errcheck // only read
	return readFile(file, name, files.Folder{FS: jail.FS(), Dir: filepath.ToSlash(dir), Root: filepath.ToSlash(root)})
}

// LoadFS is [Load] for a model in a file system, all of which it may use.
func LoadFS(fsys fs.FS, name string) (s *Scene, err error) {
	defer blame(name, &err)
	file, err := fsys.Open(name)
	if err != nil {
		return nil, files.Cause(err)
	}
	defer file.Close() //nolint:errcheck // only read
	return readFile(file, name, files.Folder{FS: fsys, Dir: path.Dir(name)})
}

// Read is [Load] for a stream. The files that the model names are read from fsys, which may be nil.
func Read(r io.Reader, fsys fs.FS) (*Scene, error) {
	return readStream(r, "", files.Folder{FS: fsys, Dir: "."})
}

func blame(name string, err *error) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", name, *err)
	}
}

func readFile(file fs.File, name string, folder files.Folder) (*Scene, error) {
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, kilnerr.Invalid("it is a folder, not a model")
	case info.Mode().IsRegular():
		return read(file, info.Size(), name, folder)
	}
	return readStream(file, name, folder)
}

func readStream(r io.Reader, name string, folder files.Folder) (*Scene, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	return read(bytes.NewReader(data), int64(len(data)), name, folder)
}

// loader builds a scene.
type loader struct {
	Scene
	folder   files.Folder
	name     string // of the model's file, if it has one
	warned   map[string]bool
	pictures pictures
}

const (
	maxFileSize = 1<<31 - 1
	maxWarnings = 100
)

func read(r io.Reader, size int64, name string, folder files.Folder) (*Scene, error) {
	if size > maxFileSize {
		return nil, kilnerr.Unsupported("the file is over the limit of 2 GiB")
	}
	head := make([]byte, min(size, 1024))
	if _, err := io.ReadFull(r, head); err != nil {
		return nil, err
	}
	l := &loader{folder: folder, name: filepath.Base(name), warned: map[string]bool{}}
	if err := l.read(io.MultiReader(bytes.NewReader(head), r), head, size); err != nil {
		return nil, err
	}
	if l.empty() {
		l.warn("the model has nothing to draw")
	}
	return new(l.Scene), nil
}

func (s *Scene) empty() bool {
	for n := range walk(s.Nodes) {
		if slices.ContainsFunc(n.Meshes, func(m *Mesh) bool { return m.count() > 0 }) {
			return false
		}
	}
	return true
}

// read tells the format from the first bytes of the file, its size and, failing those, its name.
func (l *loader) read(r io.Reader, head []byte, size int64) error {
	var parse func(data []byte) error
	switch extension := strings.ToLower(filepath.Ext(l.name)); {
	case size == 0:
		return kilnerr.Invalid("offset 0: the file is empty")
	case stl.IsBinary(head, size):
		return l.addSTL(stl.ReadBinary(r, size))
	case gltf.Is(head):
		parse = l.readGLTF
	case ply.Is(head):
		parse = l.readPLY
	case stl.IsASCII(head):
		parse = func(data []byte) error { return l.addSTL(stl.ReadASCII(data)) }
	case bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")):
		return kilnerr.Unsupported("the file is UTF-16 text; save it as UTF-8")
	case bytes.HasPrefix(head, []byte("version https://git-lfs")):
		return kilnerr.Invalid("line 1: the file is a Git LFS pointer; fetch the model with git lfs pull")
	case extension == ".stl" && bytes.IndexByte(head, 0) < 0:
		parse = func(data []byte) error { return l.addSTL(stl.ReadASCII(data)) }
	case extension == ".stl" || bytes.HasPrefix(head, []byte("solid")):
		return l.addSTL(stl.ReadBinary(r, size))
	case extension == ".ply":
		parse = l.readPLY
	case extension == ".gltf" || extension == ".glb":
		parse = l.readGLTF
	case extension != ".obj" && bytes.IndexByte(head, 0) >= 0:
		return kilnerr.Invalid("offset 0: the file is not a glTF, OBJ or PLY model, nor a whole binary STL")
	default:
		parse = l.readOBJ
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return err
	}
	return parse(data)
}

// warn adds a warning, unless it is a repeat or there are too many.
func (l *loader) warn(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if len(l.Warnings) == maxWarnings {
		message = "further warnings are not listed"
	}
	if len(l.Warnings) <= maxWarnings && !l.warned[message] {
		l.warned[message] = true
		l.Warnings = append(l.Warnings, message)
	}
}
