//go:build amd64

package asmenv_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	_ "github.com/kiln/kiln/jit/internal/amd64" // brings in golang-asm
)

func TestMain(m *testing.M) {
	if name := os.Getenv("KILN_PRINT_VARIABLE"); name != "" {
		fmt.Print(name, "=", os.Getenv(name))
		return
	}
	os.Exit(m.Run())
}

func TestAProgramStartsAndKeepsItsEnvironment(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, setting := range []string{
		"GOARM=7,softfloat", "GOARM=7", "GOARM=", "GOMIPS=other", "GOMIPS64=other", "GOPPC64=power10", "GOWASM=satconv,other",
		"GOOS=wasip1", "GOOS=android", "GOARCH=loong64", "GO386=softfloat", "GOAMD64=v3", "GOEXPERIMENT=simd",
	} {
		name, _, _ := strings.Cut(setting, "=")
		child := exec.CommandContext(t.Context(), self)
		child.Env = append(os.Environ(), "KILN_PRINT_VARIABLE="+name, setting)
		if out, err := child.CombinedOutput(); err != nil || string(out) != setting {
			t.Errorf("with %s, the program says %q: %v", setting, out, err)
		}
	}
}
