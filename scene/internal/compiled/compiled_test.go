package compiled

import (
	"bytes"
	"os"
	"testing"

	"github.com/kiln/kiln/stages/goshader"
)

func TestModulesAreCurrent(t *testing.T) {
	source, err := goshader.Load(os.DirFS("../../.."), "scene/internal/shaders")
	if err != nil {
		t.Fatal(err)
	}
	entries := source.EntryPoints()
	if files, _ := modules.ReadDir("."); len(files) != len(entries) {
		t.Errorf("there are %d modules for the entry points %q", len(files), entries)
	}
	for _, entry := range entries {
		module, err := source.Compile(goshader.Options{Entry: entry})
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(Shader(entry).SPIRV, module.Bytes()) {
			t.Errorf("%s.spv is not what its source compiles to: run go generate ./scene/internal/compiled", entry)
		}
	}
}
