package backend

import (
	"cmp"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

// unattendedPrompt is the built-in system prompt.
const unattendedPrompt = "You are working unattended, and nobody can answer you. Finish the task without asking for " +
	"confirmation: where it leaves a choice, make a reasonable one and say so. Your final message is all that the " +
	"requester will read, so make it a complete report of what you did, what you checked and what remains."

// Launch returns how to start a backend's harness in a folder, outside any run.
// Its environment is set even if the harness is not installed.
func Launch(s *service.Service, b Backend, dir string) (harness.Launch, error) {
	return LaunchOn(s, b, "", dir)
}

// LaunchOn is Launch on the account with an id, rather than on the default one.
func LaunchOn(s *service.Service, b Backend, accountID, dir string) (harness.Launch, error) {
	turn, err := Turn(s, b, &store.Run{Cwd: dir, UUID: uuid.NewString(), Options: store.Options{Model: b.Model, Account: accountID}}, "")
	return turn.Launch, err
}

// Turn returns how b carries out run r in a session, which is "" for a new one.
// The caller adds the prompt.
func Turn(s *service.Service, b Backend, r *store.Run, session string) (harness.Turn, error) {
	c, err := s.Config()
	if err != nil {
		return harness.Turn{}, err
	}
	turn := harness.Turn{Session: session, Model: r.Model, ProModel: b.ProModel, Effort: r.Effort, Access: r.Access}
	if configured := cmp.Or(b.SystemPrompt, c.SystemPrompt); configured != nil {
		turn.SystemPrompt = *configured
	} else if r.ID != "" && r.Access != access.Ask && !r.State.Attended {
		turn.SystemPrompt = unattendedPrompt
	}
	b.Backend = b.Expand(config.Placeholders{Model: r.Model, Cwd: r.Cwd, SessionID: session, SystemPrompt: turn.SystemPrompt})
	turn.Launch = launchWithoutCommand(s, c, b, r)
	turn.Command, err = b.resolveCommand(b.Command)
	return turn, err
}

// ShellLaunch returns the folder and environment for a command that handoff itself
// runs for r, such as its check. Such a command runs code that the agent edited,
// so it gets no backend's credentials.
func ShellLaunch(s *service.Service, r *store.Run) (harness.Launch, error) {
	c, err := s.Config()
	if err != nil {
		return harness.Launch{}, err
	}
	return launchWithoutCommand(s, c, Backend{Harness: new(harness.Harness)}, r), nil
}

func launchWithoutCommand(s *service.Service, c *config.Config, b Backend, r *store.Run) harness.Launch {
	env := append(environment(s, c, b, r.Account), run.Mark(r), "PWD="+r.Cwd, "HANDOFF_HOME="+string(s.Home))
	if r.ID != "" {
		env = append(env, access.CurrentCaller().ChildEnviron(r.ID, r.Access)...)
	}
	return harness.Launch{Args: b.Args, Env: env, BackendEnv: b.Env, SendLogin: b.Login, Dir: r.Cwd, EnvMarker: run.Mark(r)}
}
