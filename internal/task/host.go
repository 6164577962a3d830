package task

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/host"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// findBackend returns the host on which req works, or "" for this machine, and the backend
// with a name there. t is the task that req goes on with, if any.
func findBackend(s *service.Service, req Request, t store.Task, name string) (string, backend.Backend, error) {
	hostName := cmp.Or(strings.TrimSpace(req.Host), t.Host(), config.LocalHost)
	if strings.EqualFold(hostName, config.LocalHost) {
		b, err := backend.Find(s, name)
		return "", b, err
	}
	h, err := host.Find(s, hostName)
	return h.Name, backend.OnHost(name), err
}

// resolveHostOptions is resolveOptions for a run on a host, which completes and checks its
// options itself.
func (p *pendingRun) resolveHostOptions() (err error) {
	r := p.run
	if !callerMayRunCommands() {
		return refusal.Errorf("sending work to a host is more than this run's access allows\nLeave --host out.")
	}
	if p.EditorServers != nil {
		p.service.Warnf("the editor's MCP servers are on this machine, so host %s does not get them", r.Host)
	}
	if p.retried == nil {
		r.Model, r.Pro, r.Effort, r.Account = p.Model, p.Pro, p.Effort, p.Account
	}
	r.Access = cmp.Or(p.Access, r.Access)
	if r.Access == "" && access.Workspace.Exceeds(cmp.Or(p.MaxAccess, access.Full)) {
		r.Access = p.MaxAccess
	}
	if err := p.limitAccess(); err != nil || p.task.Worktree() != nil {
		return err
	}
	r.Cwd, err = run.Folder(cmp.Or(p.Dir, r.Cwd))
	return err
}

// waitUntilSent returns r once its host has it, so that this machine may then be turned
// off. It warns if the run has to wait here first.
func waitUntilSent(ctx context.Context, s *service.Service, r *store.Run) (*store.Run, error) {
	t, err := s.Runs().Task(r.ID)
	if err != nil {
		return nil, err
	}
	waitsHere := t.Before(r.ID).Live() != nil || slices.ContainsFunc(r.WaitingFor, func(id string) bool {
		dependency, _ := s.Runs().TaskOfRun(id) // the supervisor reports one that is gone
		return dependency.Live() != nil
	})
	for !waitsHere && r.HostRun == "" && r.HostError == "" && !r.Ended() && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
		if _, r, err = s.Runs().Find(r.ID); err != nil {
			return nil, err
		}
	}
	switch {
	case r.HostRun != "":
	case r.Status == store.Error:
		s.Warnf("%s did not reach host %s: %s", r.ID, r.Host, r.Error)
	case !r.Ended():
		s.Warnf("%s is not on host %s yet, and is sent only while this machine is on", r.ID, r.Host)
	}
	return r, nil
}

// newestOnHost returns the id of this project's newest open task that is on a host, or "".
func newestOnHost(s *service.Service) (string, error) {
	st, err := s.Store()
	if err != nil {
		return "", err
	}
	open, err := st.OpenTasks()
	for _, t := range slices.Backward(inProject(open, workspace.Project("."))) {
		if t.Host() != "" && t.Worktree() != nil {
			return t.ID(), nil
		}
	}
	return "", err
}

// previewFromHost returns t's worktree as it would be if the work that its run r has done
// on a host so far came back now, and sets r's files after that work.
func previewFromHost(ctx context.Context, s *service.Service, t store.Task, r *store.Run) (*workspace.Checkout, error) {
	if r.HostIsAway() {
		return nil, &host.AwayError{Host: r.Host, Reason: cmp.Or(r.HostError, "it is silent")}
	}
	temp, err := run.Acquire(s.Home, uuid.NewString())
	if err != nil {
		return nil, err
	}
	defer temp.Release()
	conn, err := host.Dial(ctx, s, r.Host)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	in, _, err := conn.Fetch(ctx, r, t.LastWorktree(), true, temp.Dir)
	if err != nil {
		return nil, err
	}
	c, err := t.LastWorktree().View(ctx, s.Home.Objects(t.ID()))
	if err != nil {
		return nil, err
	}
	if err := in.Preview(c); err != nil {
		return nil, err
	}
	r.State.After = c.TipSnapshot()
	return c, nil
}

// cancelOnHost waits until a host has stopped r's job and its work is back. It gives up if
// the host stays away.
func cancelOnHost(ctx context.Context, st *store.Store, r *store.Run) (*store.Run, error) {
	const patience = 3 * time.Second
	for {
		limited, cancel := context.WithTimeout(ctx, patience)
		last, err := run.Wait(limited, st, r)
		cancel()
		if err == nil || limited.Err() == nil || ctx.Err() != nil {
			return last, err
		}
		if last, err = run.Latest(st, r); err != nil {
			return nil, err
		}
		if last.HostIsAway() {
			return nil, &host.AwayError{Host: r.Host, Reason: "it is away, and " + r.ID + " is cancelled when it is back",
				Next: "If it is gone for good, end the run here with `handoff cancel --force " + r.ID + "`."}
		}
	}
}

// abandonTimeout is how long Abandon lets a host take to stop a job and send its work.
const abandonTimeout = 5 * time.Second

// Abandon is Cancel that does not wait for a host that is away or stuck. The run may then go on there.
func Abandon(ctx context.Context, s *service.Service, selector string) (*store.Run, error) {
	st, r, err := s.Runs().Latest(selector)
	if err != nil || r.Host == "" {
		return Cancel(ctx, s, selector)
	}
	limited, cancel := context.WithTimeout(ctx, abandonTimeout)
	defer cancel()
	if last, err := Cancel(limited, s, r.ID); !host.IsAway(err) && !errors.Is(err, context.DeadlineExceeded) {
		return last, err
	}
	if r, err = run.Latest(st, r); err != nil || r.Ended() {
		return r, err
	}
	if err := run.Abandon(st, r); err != nil {
		return nil, err
	}
	return run.Wait(ctx, st, r)
}
