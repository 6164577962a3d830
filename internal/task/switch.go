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

// A Preview is what a switch would send, and the options that its run would have.
type Preview struct {
	brief.Brief
	store.Options
}

// PreviewSwitch returns what Switch would do, and changes nothing.
func (s *Service) PreviewSwitch(req Request) (Preview, error) {
	d, err := s.draftSwitch(req)
	if err != nil {
		return Preview{}, err
	}
	if d.run.Cwd, err = folder(cmp.Or(req.Dir, d.run.Cwd)); err != nil {
		return Preview{}, err
	}
	choose(d.run, d.backend, req)
	d.run.Account, _ = s.account(d.run, d.backend, req.Account) // the switch itself refuses a wrong one
	briefing, err := s.briefDraft(d)
	return Preview{briefing.Brief, d.run.Options}, err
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
	if err != nil {
		return nil, err
	}
	src, briefed, err := s.join(src)
	if err == nil {
		err = src.task.idle()
	}
	if err != nil {
		return nil, err
	}
	d := &draft{Request: req, backend: b, task: src.task, run: new(store.Run)}
	if d.from, err = s.readJoined(src); err != nil {
		return nil, err
	}
	if src.task != nil {
		d.run = src.task.next(b)
		if d.run.Mode == checkpoint.Review || src.task.lastOn(b.Name) == nil {
			d.run.Access = src.task.workingAccess()
		}
	}
	if src.task == nil || src.session != nil {
		s.takeOver(d.run, d.from, briefed)
		if origin, ok := (history{d.run}).originOn(b.Name); ok {
			d.run.Model = origin.Model
		}
	}
	if src.task == nil {
		d.run.Cwd = s.folderOf(d.from)
	}
	d.setMode()
	return d, nil
}

// setMode makes the draft's run one in the mode that was asked for.
func (d *draft) setMode() {
	d.run.Mode = cmp.Or(d.From.Mode, checkpoint.Continue)
	switch d.run.Mode {
	case checkpoint.Review:
		d.run.Access = access.ReadOnly
	case checkpoint.Reanalyze:
		d.run.State.NewSession = true // the old one holds the conclusions
	}
}

// folderOf returns the folder of a session outside handoff, or "" if it is gone.
func (s *Service) folderOf(r *reading) string {
	if _, err := os.Stat(r.from.Dir); err != nil {
		s.warnf("the session's folder %q is not here, so the work goes on in this one", r.from.Dir)
		return ""
	}
	return r.from.Dir
}
