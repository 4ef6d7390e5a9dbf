// Package spirvtest checks modules with Khronos's validator, for tests. It is not part of the offered API.
package spirvtest

import (
	"bytes"
	"os/exec"
	"testing"
)

// Validate checks a module for Vulkan. It is a subtest, which is skipped if spirv-val is not installed.
func Validate(t *testing.T, code []byte) {
	t.Helper()
	validate(t, code, "--target-env", "vulkan1.3", "--scalar-block-layout")
}

// ValidateLinkable is Validate for a module with linkage, which Vulkan does not allow.
func ValidateLinkable(t *testing.T, code []byte) {
	t.Helper()
	validate(t, code)
}

func validate(t *testing.T, code []byte, flags ...string) {
	t.Helper()
	t.Run("spirv-val", func(t *testing.T) {
		program, err := exec.LookPath("spirv-val")
		if err != nil {
			t.Skip(err)
		}
		command := exec.CommandContext(t.Context(), program, append(flags, "-")...)
		command.Stdin = bytes.NewReader(code)
		if out, err := command.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
}
