package handover

import (
	"cmp"
	"context"
	"fmt"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

// Options say what the next agent is told of a source.
type Options struct {
	Source string // as for FindSource
	Mode   checkpoint.Mode
	Omit   []checkpoint.Part
	Note   string
	Budget int // in bytes; zero for the default
}

func (o Options) header(task, target string) checkpoint.Header {
	return checkpoint.Header{Task: task, Target: target, Mode: o.Mode, Omit: o.Omit, Note: o.Note}
}

// Checkpoint returns a checkpoint of a source as it is now, without saving it. If
// the source is a checkpoint, that one supplies the options that o leaves out.
func Checkpoint(ctx context.Context, s *service.Service, o Options) (*checkpoint.Checkpoint, error) {
	h, err := ReadNamed(ctx, s, o.Source)
	if err != nil {
		return nil, err
	}
	header := o.header("", "")
	if c := h.Checkpoint; c != nil {
		header.Task, header.Target = c.Task, c.Target
		header.Mode, header.Note = cmp.Or(o.Mode, c.Mode), cmp.Or(o.Note, c.Note)
		if o.Omit == nil {
			header.Omit = c.Omit
		}
	}
	return h.newCheckpoint(ctx, s, header)
}

// Brief returns the brief of a source for a reader that does not have handoff's MCP server.
func Brief(ctx context.Context, s *service.Service, o Options) (brief.Brief, error) {
	c, err := Checkpoint(ctx, s, o)
	if err != nil {
		return brief.Brief{}, err
	}
	name := cmp.Or(o.Source, c.Source.Run, c.Source.SessionID)
	return brief.Render(c, brief.Options{Budget: o.Budget, Source: name, Drift: Drift(ctx, s, c, c.Source.Dir)})
}

// Report returns all that can be read from a source, redacted but not shortened.
func Report(ctx context.Context, s *service.Service, name string) (checkpoint.Report, error) {
	src, err := FindSource(ctx, s, name)
	if err != nil {
		return checkpoint.Report{}, err
	}
	reporter := checkpoint.NewReporter(s.Redactor())
	h, err := readInto(ctx, s, src, reporter.Builder)
	if err != nil {
		return checkpoint.Report{}, err
	}
	return reporter.Report(h.Latest, h.skipped), nil
}

// ParseReference reads a chat from elsewhere, to be sent with a prompt.
func ParseReference(s *service.Service, chat string) (brief.Reference, error) {
	reference, err := brief.ParseReference(chat, s.Redactor())
	if err != nil {
		return reference, refusal.Error{Err: err}
	}
	if reference.Dropped > 0 {
		s.Warnf("%d message(s) of the chat are over the limit of %d, and left out", reference.Dropped, brief.MaxReferenceMessages)
	}
	if reference.Others > 0 {
		s.Warnf("of the export's %d conversations, only the newest is used: %s", reference.Others+1, reference.Title)
	}
	return reference, nil
}

// A Request is a run that is to be briefed.
type Request struct {
	Options
	Run       *store.Run
	Target    Target
	Prompt    string // follows the brief
	Reference brief.Reference
}

// Preview returns a run's brief and the checkpoint behind it, and saves nothing. A
// run that resumes a session is told only what has happened since.
func (h *History) Preview(ctx context.Context, s *service.Service, req Request) (brief.Brief, *checkpoint.Checkpoint, error) {
	b := req.Target.Backend
	c, err := h.newCheckpoint(ctx, s, req.header(req.Run.Task, b.Name))
	if err != nil {
		return brief.Brief{}, nil, err
	}
	o := brief.Options{Prompt: req.Prompt, Reference: req.Reference, Budget: req.Budget, MCP: b.Harness.MCP}
	if h.Checkpoint != nil || !paths.Same(req.Run.Cwd, c.Source.Dir) {
		o.Drift = Drift(ctx, s, c, req.Run.Cwd)
	}
	// A backend with the same name may have worked on another machine, unseen by this session.
	if req.Target.Session != "" && !h.Task.WorkedElsewhereSince(req.Target.Session) {
		o.Since = b.Name
	}
	if !o.MCP {
		s.Warnf("%s cannot be given handoff's MCP server, so the summary is all that it gets", b.Harness.Title)
	}
	rendered, err := brief.Render(c, o)
	return rendered, c, err
}

// BriefRun returns the text that a run's agent is sent. It saves the checkpoint,
// returns it too, and records its id in the run.
func (h *History) BriefRun(ctx context.Context, s *service.Service, req Request) (string, *checkpoint.Checkpoint, error) {
	rendered, c, err := h.Preview(ctx, s, req)
	if err != nil {
		return "", nil, err
	}
	if err := s.Checkpoints().Save(c); err != nil {
		return "", nil, err
	}
	req.Run.Checkpoint, req.Run.Takeover = c.ID, store.Created
	return rendered.Text, c, nil
}

// Drift says how the repository in dir differs from the one in a checkpoint.
func Drift(ctx context.Context, s *service.Service, c *checkpoint.Checkpoint, dir string) []string {
	then, now := c.Workspace, workspaceState(ctx, s, dir)
	if then == nil || now == nil {
		return nil
	}
	if then.Root == now.Root || now.Root == "" {
		return then.Drift(*now)
	}
	moved := fmt.Sprintf("The work is now in %s. Read and edit the files there, not those in %s.", now.Root, then.Root)
	relocated := *then
	relocated.Root = now.Root
	return append([]string{moved}, relocated.Drift(*now)...)
}
