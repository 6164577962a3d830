package task

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/run"
	"handoff/internal/store"
)

// unattended is the built-in system prompt.
const unattended = "You are working unattended, and nobody can answer you. Finish the task without asking for " +
	"confirmation: where it leaves a choice, make a reasonable one and say so. Your final message is all that the " +
	"requester will read, so make it a complete report of what you did, what you checked and what remains."

// Launch returns how to start a backend's harness in a folder, outside any run.
// Its environment is set even if the harness is not installed.
func (s *Service) Launch(b Backend, dir string) (harness.Launch, error) {
	return s.LaunchOn(b, "", dir)
}

// LaunchOn is Launch on the account with an id, rather than on the default one.
func (s *Service) LaunchOn(b Backend, account, dir string) (harness.Launch, error) {
	turn, err := s.turn(b, &store.Run{Cwd: dir, UUID: uuid.NewString(), Options: store.Options{Model: b.Model, Account: account}}, seat{}, "")
	return turn.Launch, err
}

// turn returns the turn that r stands for.
func (s *Service) turn(b Backend, r *store.Run, at seat, prompt string) (harness.Turn, error) {
	c, err := s.Config()
	if err != nil {
		return harness.Turn{}, err
	}
	turn := harness.Turn{Prompt: prompt, Session: at.session, Fork: at.fork, Spent: at.spent,
		Model: r.Model, ProModel: b.ProModel, Effort: r.Effort, Access: r.Access}
	if own := cmp.Or(b.SystemPrompt, c.SystemPrompt); own != nil {
		turn.SystemPrompt = *own
	} else if r.ID != "" && r.Access != access.Ask && !r.State.Attended {
		turn.SystemPrompt = unattended
	}
	b.Backend = b.Expand(config.Placeholders{Model: r.Model, Cwd: r.Cwd, SessionID: at.session, SystemPrompt: turn.SystemPrompt})
	if turn.Launch, err = s.launch(b, r); err != nil {
		return turn, err
	}
	turn.Command, err = b.resolve(b.Command)
	return turn, cmp.Or(err, s.offerCheckpoint(&turn, b, r.Checkpoint))
}

// launch returns the folder and the environment of r's processes, without a command.
func (s *Service) launch(b Backend, r *store.Run) (harness.Launch, error) {
	c, err := s.Config()
	if err != nil {
		return harness.Launch{}, err
	}
	env := append(s.inAccount(environment(c, b), b, r.Account), run.Mark(r), "PWD="+r.Cwd, "HANDOFF_HOME="+string(s.Home))
	if r.ID != "" {
		env = append(env, callerFromEnv().child(r).environ()...)
	}
	return harness.Launch{Args: b.Args, Env: env, Own: b.Env, Dir: r.Cwd, Mark: run.Mark(r)}, nil
}

// environment returns the caller's environment as b's agent may see it: with b's
// own variables, and without other backends' credentials, the caller's choice of
// endpoint, or the marks of an outer session.
func environment(c *config.Config, b Backend) []string {
	names := slices.Clone(b.Harness.Cleared)
	for _, h := range all.Harnesses() {
		names = append(names, h.Exported...)
	}
	for _, other := range c.Backends {
		names = append(names, without(other.SecretVars(), b.SecretVars())...)
	}
	values := without(c.Secrets(), b.Secrets())
	env := slices.DeleteFunc(userEnviron(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name) || len(value) >= shortestSecret && slices.Contains(values, value)
	})
	for _, name := range slices.Sorted(maps.Keys(b.Env)) {
		env = append(env, name+"="+b.Env[name])
	}
	return env
}

// shortestSecret keeps a stand-in token, such as the "x" that a local server is
// given, from taking unrelated variables with it.
const shortestSecret = 8

func without(list, own []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(own, s) })
}
