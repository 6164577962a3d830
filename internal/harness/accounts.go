package harness

import (
	"context"
	"time"
)

// Accounts describes how a harness keeps several logins apart: each login has its own home
// folder. The harness's own commands log in and out, so no credential passes through
// handoff.
type Accounts struct {
	// Home is the environment variable that sets the folder for the harness's settings,
	// login and sessions.
	Home string
	// Keys are the variables that give a backend a credential, so that it needs no stored
	// login.
	Keys []string
	// Overrides are the variables that would override the account's home folder if they
	// were inherited.
	Overrides []string

	// These are the command-line arguments for each action. LogInWithKey reads an API key
	// from standard input; it is nil if the harness cannot do that.
	LogIn, LogInWithKey, LogOut []string
	// Usage asks the harness how much of the login's limits has been used.
	Usage func(ctx context.Context, launch Launch) (Limits, error)
}

// A Login is the login status that a harness reports. The credentials are not tested.
type Login struct {
	In     bool
	Method string // a few words, such as "API key"
	// AtRisk is true if the harness deletes the stored login as soon as a new login starts,
	// even if the new one then fails.
	AtRisk bool
}

// A LoginReader asks a harness whether it is logged in.
type LoginReader func(ctx context.Context, launch Launch) (Login, error)

// Limits are the usage limits of a subscription. An unknown limit is nil.
type Limits struct {
	FiveHour *Window `json:"five_hour"`
	SevenDay *Window `json:"seven_day"`
}

// A Window says how much of one limit has been used, and when it resets.
type Window struct {
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at,omitzero"`
}
