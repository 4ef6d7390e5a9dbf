//go:build !darwin

package execmem

// checkPolicy finds nothing here: these systems refuse the mapping itself.
func checkPolicy() error { return nil }
