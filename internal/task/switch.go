package task

import (
	"cmp"
	"os"

	"handoff/internal/access"
	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/store"
)

// Switch moves the source in req.From to req.Backend, as a run of its task. A
// session begun outside handoff becomes a new task.
func (s *Service) Switch(req Request) (*store.Run, error) {
	d, err := s.draftSwitch(req)
	if err != nil {
		return nil, err
	}
	return s.dispatch(d)
}

// PreviewSwitch returns what Switch would send, and changes nothing.
func (s *Service) PreviewSwitch(req Request) (brief.Brief, error) {
	d, err := s.draftSwitch(req)
	if err != nil {
		return brief.Brief{}, err
	}
	if d.run.Cwd, err = folder(cmp.Or(req.Dir, d.run.Cwd)); err != nil {
		return brief.Brief{}, err
	}
	briefing, err := s.briefDraft(d)
	return briefing.Brief, err
}

// OpenSwitch returns the target's own interface, started on the brief. That is
// no run, but a later switch finds the brief in the session and loses nothing.
func (s *Service) OpenSwitch(req Request) (*Interactive, error) {
	d, err := s.draftSwitch(req)
	if err != nil {
		return nil, err
	}
	if err := s.settle(d.run, d.backend, d.Request); err != nil {
		return nil, err
	}
	briefing, err := s.briefDraft(d)
	if err == nil {
		err = s.Checkpoints().Save(briefing.checkpoint)
	}
	if err != nil {
		return nil, err
	}
	d.run.Checkpoint = briefing.checkpoint.ID
	return s.interactive(d.backend, d.run, s.seatOfDraft(d), briefing.Text)
}

func (s *Service) draftSwitch(req Request) (*draft, error) {
	b, err := s.Backend(req.Backend)
	if err != nil {
		return nil, err
	}
	src, err := s.source(req.From.Source)
	if err == nil {
		err = src.task.idle()
	}
	if err != nil {
		return nil, err
	}
	if src.task != nil {
		src.session = nil // the task holds all of the session, and more
	}
	d := &draft{Request: req, backend: b, task: src.task}
	if d.from, err = s.read(src, nil); err != nil {
		return nil, err
	}
	if src.task != nil {
		d.run = src.task.next(b)
		if d.run.Mode == checkpoint.Review || src.task.lastOn(b.Name) == nil {
			d.run.Access = src.task.workingAccess()
		}
	} else {
		d.run = s.firstAfter(d.from, b)
	}
	d.setMode()
	return d, nil
}

// setMode makes the draft's run one in the mode that was asked for.
func (d *draft) setMode() {
	switch d.run.Mode = cmp.Or(d.From.Mode, checkpoint.Continue); d.run.Mode {
	case checkpoint.Review:
		d.run.Access = access.ReadOnly
	case checkpoint.Reanalyze:
		d.run.State.NewSession = true // the old one holds the conclusions
	}
}

// firstAfter returns the first run of a task that takes over an outside session.
func (s *Service) firstAfter(from *reading, b Backend) *store.Run {
	r := &store.Run{Cwd: from.from.Dir}
	if _, err := os.Stat(r.Cwd); err != nil {
		s.warnf("the session's folder %q is not here, so the work goes on in this one", r.Cwd)
		r.Cwd = ""
	}
	r.State.Origin = store.Origin{Harness: from.from.Harness, Session: from.from.SessionID, Backend: from.from.Backend, Model: from.from.Model, ReadAt: from.at}
	if session, ok := s.findSession(from.from.Harness, from.from.SessionID); ok {
		r.State.Origin.Account = session.Account
	}
	if from.checkpoint != nil {
		r.State.Origin.ReadAt = from.checkpoint.CreatedAt
	}
	if b.Name == from.from.Backend {
		r.Model = from.from.Model
	}
	return r
}
