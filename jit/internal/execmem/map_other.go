//go:build !((unix || windows) && (amd64 || arm64))

package execmem

import "errors"

func reserve(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func seal([]byte) error           { return errors.ErrUnsupported }
func release([]byte)              {}
