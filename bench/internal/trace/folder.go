package trace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const manifest = "trace.json"

// Load reads the trace in a folder, with every file that it names.
func Load(dir string) (*Trace, error) {
	text, err := os.ReadFile(filepath.Join(dir, manifest))
	if err != nil {
		return nil, err
	}
	t := &Trace{Files: map[string][]byte{}}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), t); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, manifest), err)
	}
	for _, name := range t.fileNames() {
		if _, done := t.Files[name]; done || name == "" {
			continue
		}
		path, err := within(dir, name)
		if err != nil {
			return nil, err
		}
		if t.Files[name], err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Trace) fileNames() []string {
	var names []string
	for _, b := range t.Buffers {
		names = append(names, b.File)
	}
	for _, m := range t.Images {
		names = append(names, m.File)
	}
	for _, p := range t.Pipelines {
		names = append(names, p.Vertex, p.TessControl, p.TessEval, p.Geometry, p.Fragment, p.Compute)
	}
	return names
}

// Save writes the trace and its files to a folder, which it makes if need be.
func (t *Trace) Save(dir string) error {
	text, err := json.MarshalIndent(t, "", " ")
	if err != nil {
		return err
	}
	for name, data := range t.Files {
		if err := writeFile(dir, name, data); err != nil {
			return err
		}
	}
	return writeFile(dir, manifest, text)
}

func writeFile(dir, name string, data []byte) error {
	path, err := within(dir, name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// within joins a name from a trace to a folder that it must not leave.
func within(dir, name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("the file name %q leads out of the folder", name)
	}
	return filepath.Join(dir, name), nil
}
