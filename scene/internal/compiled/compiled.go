// Package compiled holds package shaders as SPIR-V, so that a render neither compiles Go nor links
// a compiler for it.
package compiled

import (
	"embed"

	"github.com/kiln/kiln/pipeline"
)

//go:generate go run github.com/kiln/kiln/cmd/kiln compile ../shaders -o .

//go:embed *.spv
var modules embed.FS

// Shader returns the entry point of the given name, or no shader for a name that has none.
func Shader(entry string) pipeline.Shader {
	code, _ := modules.ReadFile(entry + ".spv")
	return pipeline.Shader{SPIRV: code}
}
