package harness

import (
	"context"
	"time"
)

// Accounts describes how a harness keeps several logins apart: each login has its own home
// folder. The harness's own commands log in and out, so no credential passes through
// handoff.
type Accounts struct {
	// HomeVar is the environment variable that sets the folder for the harness's settings,
	// login and sessions.
	HomeVar string
	// KeyVars are the variables that give a backend a credential, so that it needs no stored
	// login.
	KeyVars []string
	// OverrideVars are the variables that would override the account's home folder if they
	// were inherited.
	OverrideVars []string

	// These are the command-line arguments for each action. LogInWithKey reads an API key
	// from standard input; it is nil if the harness cannot do that.
	LogIn, LogInWithKey, LogOut []string
	// Usage asks the harness how much of the login's limits has been used.
	Usage func(ctx context.Context, launch Launch) (Limits, error)
}

// A Login is the login status that a harness reports. The credentials are not tested.
type Login struct {
	LoggedIn bool
	Method   string // a few words, such as "API key"
	// LostOnNewLogin is true if the harness deletes the stored login as soon as a new login starts,
	// even if the new one then fails.
	LostOnNewLogin bool
}

// A LoginReader asks a harness whether it is logged in.
type LoginReader func(ctx context.Context, launch Launch) (Login, error)

// Limits are the usage limits of a subscription. An unknown limit is nil.
type Limits struct {
	FiveHour *UsageWindow `json:"five_hour"`
	SevenDay *UsageWindow `json:"seven_day"`
}

// A UsageWindow says how much of one limit has been used, and when it resets.
type UsageWindow struct {
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at,omitzero"`
}
