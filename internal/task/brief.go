package task

import (
	"cmp"
	"fmt"
	"os"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/mcplist"
	"handoff/internal/store"
)

// A Handover says what the next agent is told of a source.
type Handover struct {
	Source string // a SOURCE; empty for the current one
	Mode   checkpoint.Mode
	Omit   []checkpoint.Part
	Note   string
	Budget int // in bytes; zero for the default
}

func (h Handover) header(task, target string) checkpoint.Header {
	return checkpoint.Header{Task: task, Target: target, Mode: h.Mode, Omit: h.Omit, Note: h.Note}
}

// Checkpoint returns a checkpoint of a source as it is now, without saving it.
func (s *Service) Checkpoint(name string, header checkpoint.Header) (*checkpoint.Checkpoint, error) {
	src, err := s.source(name)
	if err != nil {
		return nil, err
	}
	r, err := s.read(src, nil)
	if err != nil {
		return nil, err
	}
	if c := src.checkpoint; c != nil {
		header.Target, header.Mode, header.Note = cmp.Or(header.Target, c.Target), cmp.Or(header.Mode, c.Mode), cmp.Or(header.Note, c.Note)
		header.Task = c.Task
		if header.Omit == nil {
			header.Omit = c.Omit
		}
	}
	return s.seal(r, header)
}

// Brief returns the brief of a source, for a reader with no tools of ours.
func (s *Service) Brief(h Handover) (brief.Brief, error) {
	c, err := s.Checkpoint(h.Source, h.header("", ""))
	if err != nil {
		return brief.Brief{}, err
	}
	name := cmp.Or(h.Source, c.Source.Run, c.Source.SessionID)
	return brief.Render(c, brief.Options{Budget: h.Budget, Source: name, Drift: s.Drift(c, c.Source.Dir)})
}

// Report returns all that can be read from a source, redacted and not abridged.
func (s *Service) Report(name string) (checkpoint.Report, error) {
	src, err := s.source(name)
	if err != nil {
		return checkpoint.Report{}, err
	}
	reporter := checkpoint.NewReporter(s.redactor())
	r, err := s.read(src, reporter.Builder)
	if err != nil {
		return checkpoint.Report{}, err
	}
	return reporter.Report(r.from, r.skipped), nil
}

// Reference reads a chat from elsewhere, to go with a prompt.
func (s *Service) Reference(chat string) (brief.Reference, error) {
	reference, err := brief.ParseReference(chat, s.redactor())
	if err != nil {
		return reference, Refusal{err}
	}
	if reference.Dropped > 0 {
		s.warnf("%d message(s) of the chat are over the limit of %d, and left out", reference.Dropped, brief.MaxReferenceMessages)
	}
	if reference.Others > 0 {
		s.warnf("of the export's %d conversations, only the newest is used: %s", reference.Others+1, reference.Title)
	}
	return reference, nil
}

// A briefing is a brief for a run, with the checkpoint that it was made from.
type briefing struct {
	brief.Brief
	checkpoint *checkpoint.Checkpoint
}

// brief returns what r, a run on b, is told of a reading. If r resumes its own
// session, that is only what has happened since.
func (s *Service) brief(from *reading, r *store.Run, b Backend, h Handover, o brief.Options, resumes bool) (briefing, error) {
	c, err := s.seal(from, h.header(r.Task, b.Name))
	if err != nil {
		return briefing{}, err
	}
	o.Budget, o.MCP = h.Budget, b.Harness.MCP
	if from.checkpoint != nil || r.Cwd != c.Source.Dir {
		o.Drift = s.Drift(c, r.Cwd)
	}
	if resumes {
		o.Since = b.Name
	}
	if !o.MCP {
		s.warnf("%s cannot be given handoff's MCP server, so the summary is all that it gets", b.Harness.Title)
	}
	rendered, err := brief.Render(c, o)
	return briefing{rendered, c}, err
}

// Drift says how the workspace in dir differs from a checkpoint's.
func (s *Service) Drift(c *checkpoint.Checkpoint, dir string) []string {
	then, now := c.Workspace, s.describe(dir)
	if then == nil || now == nil {
		return nil
	}
	if then.Root == now.Root || now.Root == "" {
		return then.Drift(*now)
	}
	elsewhere := fmt.Sprintf("The work is now in %s. Read and edit the files there, not those in %s.", now.Root, then.Root)
	copied := *then
	copied.Root = now.Root
	return append([]string{elsewhere}, copied.Drift(*now)...)
}

// offerCheckpoint lets a turn read a checkpoint on demand, if its harness can.
func (s *Service) offerCheckpoint(turn *harness.Turn, b Backend, id string) error {
	if id == "" || !b.Harness.MCP {
		return nil
	}
	self, err := os.Executable()
	// Some harnesses give a server none of their environment.
	args := []string{"mcp", "serve", "--checkpoint", id, "--home", string(s.Home)}
	turn.MCP = append(turn.MCP, harness.MCPServer{Name: mcplist.Own, Command: self, Args: args, Trusted: true})
	return err
}
