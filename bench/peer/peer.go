// Package peer builds a player of traces for Vulkan drivers, so that the benchmark can time them beside Kiln.
// It serves the bench command alone and is not kept compatible.
package peer

import (
	"bytes"
	"context"
	_ "embed" // for the source
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed src/vktrace.cpp
var source string

// enumerant matches the values that a trace may name, in the preprocessed Vulkan headers.
var enumerant = regexp.MustCompile(`(?m)^\s+(VK_(?:FORMAT|FILTER|SAMPLER|BORDER|COMPARE|STENCIL_OP|BLEND|PRIMITIVE|POLYGON|FRONT|INDEX|IMAGE_VIEW_TYPE|TESS)\w+) = (\d+),`)

// Build compiles the player in dir and returns its path. It takes the same arguments as bench play,
// and uses the driver whose manifest $VK_ICD_FILENAMES names.
func Build(ctx context.Context, dir string) (string, error) {
	headers, err := compile(ctx, "#include <vulkan/vulkan.h>", "-E")
	if err != nil {
		return "", err
	}
	var table bytes.Buffer
	for _, m := range enumerant.FindAllSubmatch(headers, -1) {
		fmt.Fprintf(&table, "{%q, %s},\n", m[1], m[2])
	}
	if err := os.WriteFile(filepath.Join(dir, "enums.inc"), table.Bytes(), 0o644); err != nil {
		return "", err
	}
	player := filepath.Join(dir, "vktrace")
	_, err = compile(ctx, source, "-O1", "-I", dir, "-o", player, "-lvulkan")
	return player, err
}

func compile(ctx context.Context, source string, args ...string) ([]byte, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "c++", append([]string{"-std=c++20", "-x", "c++", "-"}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(source), &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("building the Vulkan player needs c++, the Vulkan headers and nlohmann/json "+
			"(on Debian: g++ libvulkan-dev nlohmann-json3-dev): %w\n%s", err, &complaints)
	}
	return out, nil
}
