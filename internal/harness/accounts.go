package harness

import (
	"context"
	"time"
)

// Accounts says how a harness keeps several logins apart: each in a home of its
// own. The harness's own commands do the logging in and out, so no credential
// passes through handoff.
type Accounts struct {
	// Home is the variable that moves its settings, login and sessions.
	Home string
	// Keys are the variables by which a backend does without the stored login.
	Keys []string
	// Overrides are the variables that would undo the move if they were inherited.
	Overrides []string

	// LogIn holds the arguments that log in, and LogInWithKey those that read an
	// API key from standard input; nil if it cannot.
	LogIn, LogInWithKey, LogOut []string
	// Usage asks how much of the login's limits is spent.
	Usage func(ctx context.Context, launch Launch) (Limits, error)
}

// A Login is what a harness says about its credentials, short of trying them.
type Login struct {
	In     bool
	Method string // a few words, such as "API key"
	// AtRisk marks a stored login that the harness deletes as soon as another begins,
	// even if that one then fails.
	AtRisk bool
}

// A LoginReader asks a harness whether it is logged in.
type LoginReader func(ctx context.Context, launch Launch) (Login, error)

// Limits are those of a subscription. One that is unknown is nil.
type Limits struct {
	FiveHour *Window `json:"five_hour"`
	SevenDay *Window `json:"seven_day"`
}

// A Window is how much of one limit is spent.
type Window struct {
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at,omitzero"`
}
