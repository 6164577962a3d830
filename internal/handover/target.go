package handover

import (
	"os"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/mcplist"
	"handoff/internal/service"
	"handoff/internal/store"
)

// A Target is the session in which a task's next turn on a backend takes place.
// Without a Session, it is a new one.
type Target struct {
	Backend backend.Backend
	Session string
	Fork    bool         // the turn takes place in a copy of Session
	Spent   event.Tokens // what Session has cost so far
}

// FindTarget returns the target of r, a run on b that follows the earlier runs of its task.
func FindTarget(s *service.Service, earlier store.Task, r *store.Run, b backend.Backend) (Target, error) {
	if r.State.NewSession {
		return Target{Backend: b}, nil
	}
	t := earlier.With(r)
	if origin, ok := t.OriginOn(b.Name); ok && b.Harness.Transcripts != nil {
		// The harness cannot resume a transcript that was copied from elsewhere or has expired.
		launch, _ := backend.LaunchOn(s, b, origin.Account, r.Cwd)
		if _, err := b.Harness.Transcripts.Find(launch.Getenv, origin.Session); err == nil {
			return Target{Backend: b, Session: origin.Session}, nil
		}
	}
	if own := earlier.LastWithSession(b.Name); own != nil {
		return Target{Backend: b, Session: own.SessionID, Spent: own.Spent()}, nil
	}
	if first := t[0]; first.State.ForkOf != "" && first.Backend == b.Name {
		_, original, err := s.Runs().Find(first.State.ForkOf)
		if err != nil {
			return Target{}, err
		}
		return Target{Backend: b, Session: original.SessionID, Fork: true, Spent: original.Spent()}, nil
	}
	return Target{Backend: b}, nil
}

// UpToDate reports whether the target's session has seen all of the earlier runs.
func (t Target) UpToDate(earlier store.Task) bool {
	last := earlier.Newest(func(r *store.Run) bool {
		if r.State.Import != nil {
			return r.Checkpoint != "" // it may have brought only code
		}
		return !r.NeverBegan()
	})
	return last == nil || t.Session != "" && last.SessionID == t.Session && last.Takeover != store.Failed
}

// Turn returns the turn that sends r's prompt to the target. If r was briefed, the
// agent can read the rest of the checkpoint through handoff's MCP server.
func (t Target) Turn(s *service.Service, r *store.Run, prompt string) (harness.Turn, error) {
	turn, err := backend.Turn(s, t.Backend, r, t.Session)
	if err != nil {
		return turn, err
	}
	turn.Prompt, turn.Fork, turn.PriorUsage = prompt, t.Fork, t.Spent
	if r.Checkpoint == "" || !t.Backend.Harness.MCP {
		return turn, nil
	}
	self, err := os.Executable()
	// The home is an argument because some harnesses give a server no environment.
	args := []string{"mcp", "serve", "--checkpoint", r.Checkpoint, "--home", string(s.Home)}
	turn.MCP = append(turn.MCP, harness.MCPServer{Name: mcplist.ReservedName, Command: self, Args: args, Trusted: true})
	return turn, err
}
