// Package refusal marks errors in what the user asked for, as opposed to errors
// in carrying it out. Each front end reports the two differently: the command
// line exits with 2 instead of 1, and the web page answers 400.
package refusal

import (
	"errors"
	"fmt"
)

// An Error is a request that cannot be accepted.
type Error struct{ Err error }

func (e Error) Error() string { return e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// Errorf returns an Error with a formatted message.
func Errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

// Is reports whether err is, or wraps, an Error.
func Is(err error) bool {
	_, refused := errors.AsType[Error](err)
	return refused
}
