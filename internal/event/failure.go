package event

import (
	"errors"
	"time"
)

// An ErrorKind classifies why a run failed.
type ErrorKind string

// The kinds of failure.
const (
	Auth         ErrorKind = "auth"
	Quota        ErrorKind = "quota"
	Billing      ErrorKind = "billing"
	Overloaded   ErrorKind = "overloaded"
	Context      ErrorKind = "context"
	Model        ErrorKind = "model" // the provider refused the model's name
	Network      ErrorKind = "network"
	Timeout      ErrorKind = "timeout"
	NotInstalled ErrorKind = "not_installed"
	Check        ErrorKind = "check"
	Setup        ErrorKind = "setup"
	Review       ErrorKind = "review"     // the work was not approved
	Dependency   ErrorKind = "dependency" // a task that the run builds on did not succeed
	Conflict     ErrorKind = "conflict"   // with the branch, or between dependencies
	Land         ErrorKind = "land"       // something that no agent can mend kept the work from landing
	Host         ErrorKind = "host"       // another machine could not take the job, or give its work back
	Crashed      ErrorKind = "crashed"
	Other        ErrorKind = "other"
)

// A Failure is a classified error that ended a turn.
type Failure struct {
	Kind    ErrorKind
	Message string    // the harness's own message, if it gave one
	Next    string    // the next step, if the usual advice for Kind does not apply
	ResetAt time.Time // when the quota resets; zero if unknown
}

func (f *Failure) Error() string { return f.Message }

// Explain returns an error's text. For a Failure, it adds the next step on a new line.
func Explain(err error) string {
	if failure, ok := errors.AsType[*Failure](err); ok && failure.Next != "" {
		return err.Error() + "\n" + failure.Next
	}
	return err.Error()
}
