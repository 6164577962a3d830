package task

import (
	"cmp"
	"context"
	"os"
	"strings"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/config"
	"handoff/internal/handover"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

// Switch moves the source in req.From to req.Backend, as a run of its task. A
// session that was begun outside handoff becomes a new task.
func Switch(ctx context.Context, s *service.Service, req Request) (*store.Run, error) {
	p, err := newSwitch(ctx, s, req)
	if err != nil {
		return nil, err
	}
	r, err := p.dispatch(ctx)
	if err != nil {
		return nil, err
	}
	p.announceMove(r) // the supervisor marks the sessions only when the run's turn has come
	return r, nil
}

// announceMove tells the task's sessions that r has their work, and the person too if nobody asked for that.
func (p *pendingRun) announceMove(r *store.Run) {
	handover.MarkMoved(p.service, p.task.With(r))
	st, err := p.service.Store()
	if err == nil && p.Unasked {
		st.Announce(r, store.Failover)
	}
}

// A Preview is what a switch would send, and the options that its run would have.
type Preview struct {
	brief.Brief
	store.Options
}

// PreviewSwitch returns what Switch would do, and changes nothing.
func PreviewSwitch(ctx context.Context, s *service.Service, req Request) (Preview, error) {
	p, err := newSwitch(ctx, s, req)
	if err != nil {
		return Preview{}, err
	}
	if err := p.planWorktree(ctx); err != nil {
		return Preview{}, err
	}
	if p.run.Cwd, err = run.Folder(cmp.Or(p.Dir, p.run.Cwd)); err != nil {
		return Preview{}, err
	}
	p.mergeOptions()
	p.run.Account, _ = backend.ChooseAccount(s, p.accountHistory(), p.backend, req.Account) // the switch itself refuses a wrong one
	briefRequest, err := p.briefRequest()
	if err != nil {
		return Preview{}, err
	}
	rendered, _, err := p.history.Preview(ctx, s, briefRequest)
	return Preview{rendered, p.run.Options}, err
}

func newSwitch(ctx context.Context, s *service.Service, req Request) (*pendingRun, error) {
	history, b, hostName, err := findSwitch(ctx, s, req)
	if err != nil {
		return nil, err
	}
	t := history.Task
	p := &pendingRun{Request: req, service: s, backend: b, run: new(store.Run), task: t, history: history, isSwitch: true}
	if t != nil {
		p.run = nextRun(t, b.Name)
		p.run.Cwd = history.WorkDir()
	} else if _, err := os.Stat(history.Latest.Dir); err == nil {
		p.run.Cwd = history.Latest.Dir
	} else {
		s.Warnf("the session's folder %q is not here, so the work goes on in this one", history.Latest.Dir)
	}
	if t == nil || history.Session != nil {
		history.SetOrigins(s, p.run)
		if origin, ok := (store.Task{p.run}).OriginOn(b.Name); ok {
			p.run.Model = origin.Model
		}
	}
	p.run.Host = hostName
	p.setMode()
	return p, nil
}

// findSwitch returns the source of a switch, its backend, and the host that has that.
func findSwitch(ctx context.Context, s *service.Service, req Request) (history *handover.History, b backend.Backend, hostName string, err error) {
	source, isHomeward := req.From.Source, strings.EqualFold(req.Host, config.LocalHost)
	if source == "" && isHomeward && len(session.CallerIDs()) == 0 {
		if source, err = newestOnHost(s); err != nil {
			return nil, b, "", err
		}
	}
	history, readErr := handover.ReadForSwitch(ctx, s, source)
	var t store.Task
	name := req.Backend
	if readErr == nil {
		t, name = history.Task, cmp.Or(name, history.Latest.Backend)
	}
	hostName, b, err = findBackend(s, req, t, name)
	if err != nil && req.Backend == "" && isHomeward { // this machine lacks the backend that worked last
		hostName, b, err = findBackend(s, req, t, "")
	}
	return history, b, hostName, cmp.Or(err, readErr)
}

// setMode gives the run the mode of its brief.
func (p *pendingRun) setMode() {
	p.run.Mode = cmp.Or(p.From.Mode, checkpoint.Continue)
	switch p.run.Mode {
	case checkpoint.Review:
		p.run.Access, p.run.State.OwnAccess = access.ReadOnly, p.task == nil && p.Access != ""
	case checkpoint.Reanalyze:
		p.run.State.NewSession = true // the old session holds the conclusions
	}
}
