// Package kilnerr holds the two kinds of error that every layer of Kiln reports.
// The offered packages export the same values under their own names.
package kilnerr

import (
	"errors"
	"fmt"
)

var (
	// ErrInvalid marks input that is malformed or breaks a rule.
	ErrInvalid = errors.New("invalid")
	// ErrUnsupported marks well-formed input that needs a feature Kiln lacks or exceeds a limit.
	ErrUnsupported = errors.New("unsupported")
)

// Invalid formats an error that matches ErrInvalid. The format may use %w.
func Invalid(format string, args ...any) error {
	return &kinded{fmt.Errorf(format, args...), ErrInvalid}
}

// Unsupported formats an error that matches ErrUnsupported. The format may use %w.
func Unsupported(format string, args ...any) error {
	return &kinded{fmt.Errorf(format, args...), ErrUnsupported}
}

// kinded gives an error a kind without changing its message.
type kinded struct{ cause, kind error }

func (e *kinded) Error() string   { return e.cause.Error() }
func (e *kinded) Unwrap() []error { return []error{e.cause, e.kind} }
