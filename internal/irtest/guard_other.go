//go:build !unix

package irtest

import "testing"

// Guarded returns n zero bytes. Only on Unix do they touch a page which faults.
func Guarded(_ testing.TB, n int, _ bool) []byte { return make([]byte, n) }
