// Package asmenv keeps golang-asm from ending the program. It is part of the engine and is not kept compatible.
//
// golang-asm reads some of the Go toolchain's environment variables while it initializes, and exits
// on a value that Go 1.15 did not have, such as GOARM=7,softfloat. Packages initialize in the order of
// their paths as soon as their imports have, so this one, which imports only syscall and sorts earlier,
// runs first and hides such values. A package that imports golang-asm imports this one too, and calls
// Restore from its init function.
package asmenv

import "syscall"

// known lists, for each variable, the values that are left in place.
var known = map[string][]string{
	"GOARM":    {"5", "6", "7"},
	"GOMIPS":   {"hardfloat", "softfloat"},
	"GOMIPS64": {"hardfloat", "softfloat"},
	"GOPPC64":  {"power8", "power9"},
	"GOWASM":   {"satconv", "signext"},
}

var hidden = hide()

func hide() map[string]string {
	hidden := map[string]string{}
	for name, values := range known {
		value, _ := syscall.Getenv(name)
		harmless := value == ""
		for _, v := range values {
			harmless = harmless || v == value
		}
		if !harmless && syscall.Unsetenv(name) == nil {
			hidden[name] = value
		}
	}
	return hidden
}

// Restore puts the hidden variables back. It is for init functions only.
func Restore() {
	for name, value := range hidden {
		_ = syscall.Setenv(name, value) // cannot fail: the pair came from the environment
	}
	hidden = nil
}
