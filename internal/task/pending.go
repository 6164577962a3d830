package task

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
	"handoff/internal/supervisor"
	"handoff/internal/ticket"
)

// A pendingRun is a request that is being turned into a job.
type pendingRun struct {
	Request
	service    *service.Service
	backend    backend.Backend
	run        *store.Run        // starts with what it keeps from its task
	task       store.Task        // its earlier runs; nil for a new task
	forkedTask store.Task        // the task that it is a fork of, if any
	history    *handover.History // what it is to be briefed on, if anything
	isSwitch   bool              // whether that work becomes the task's own
	// newWorktree is set if the run needs one.
	newWorktree *worktreePlan
	retried     *store.Job // the job that it restarts, if any
	job         *store.Job // set once the request is accepted
}

// dispatch validates the request, and hands its job to a new supervisor.
func (p *pendingRun) dispatch(ctx context.Context) (*store.Run, error) {
	if err := p.accept(ctx); err != nil {
		return nil, err
	}
	defer p.removeUnusedWorktree(ctx)
	if err := p.prepare(ctx); err != nil {
		return nil, err
	}
	return p.start(ctx)
}

// accept validates the request, and changes nothing.
func (p *pendingRun) accept(ctx context.Context) (err error) {
	if err := p.planWorktree(ctx); err != nil {
		return err
	}
	if err := p.validate(); err != nil {
		return err
	}
	if p.job, err = p.newJob(); err != nil {
		return err
	}
	if p.OnValidated != nil {
		p.OnValidated()
	}
	return nil
}

// prepare gives the run its id, its worktree and its prompt.
func (p *pendingRun) prepare(ctx context.Context) error {
	st, err := p.service.Store()
	if err != nil {
		return err
	}
	p.run.Backend, p.run.Harness = p.backend.Name, p.backend.Harness.Type
	if err := st.AssignID(p.run, p.Slug); err != nil {
		return err
	}
	note, err := p.createWorktree(ctx)
	if err != nil {
		return err
	}
	w := cmp.Or(p.run.State.Worktree, p.task.Worktree())
	if w != nil && w.IsPending() {
		p.run.WaitingFor = p.task.With(p.run)[0].After
	}
	if p.retried != nil {
		p.keepRetriedJob()
		return nil
	}
	sandboxedWriter := p.run.Access != access.ReadOnly && p.backend.Harness.Access[p.run.Access].Sandboxed
	p.Prompt = ticket.StartInWorktree(ctx, p.Prompt, w, sandboxedWriter, p.service.Warn)
	if err := p.buildPrompt(ctx, p.job); err != nil {
		return err
	}
	if _, _, isCommand := p.backend.Harness.SlashCommand(p.job.Prompt); note != "" && !isCommand {
		note = "\n\n(From handoff: " + note + ")"
		p.job.Prompt, p.job.Request = p.job.Prompt+note, p.job.Request+note
	}
	return nil
}

// start hands the job to a new supervisor, and returns its run once that is stored.
func (p *pendingRun) start(ctx context.Context) (*store.Run, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	p.job.Run, p.job.State, p.job.EditorServers = p.run, p.run.State, p.EditorServers
	if err := supervisor.Start(ctx, p.service, *p.job, p.Background); err != nil {
		return nil, err
	}
	_, r, err := p.service.Runs().Find(p.run.ID)
	if err != nil || r.Host == "" {
		return r, err
	}
	return waitUntilSent(ctx, p.service, r)
}

// validate completes the run's options, and refuses a request that must not run.
func (p *pendingRun) validate() error {
	caller := access.CurrentCaller()
	switch {
	case caller.Depth >= access.MaxDepth:
		return refusal.Errorf("agents may dispatch agents only %d deep\nDo this part of the work yourself.", access.MaxDepth)
	case p.task.Newest(func(r *store.Run) bool { return r.ID == caller.Run }) != nil:
		return refusal.Errorf("a run cannot follow up its own task: each would wait for the other\nEnd your turn instead.")
	}
	p.run.Parent, p.run.Beside, p.run.State.Attended = caller.Run, p.Beside, p.Attended
	p.run.State.CallerSessions = session.CallerIDs()
	if err := p.resolveOptions(); err != nil {
		return err
	}
	if p.retried != nil { // its prompt has been accepted before
		return nil
	}
	if p.Prompt != "" || p.history == nil && p.task.Unsent() == nil {
		if err := checkPrompt(p.Prompt, p.backend); err != nil {
			return err
		}
	}
	return p.validateSlashCommand()
}

// accountHistory returns the runs that decide which account this one uses.
func (p *pendingRun) accountHistory() store.Task {
	return slices.Concat(p.forkedTask, p.task, store.Task{p.run})
}

func (p *pendingRun) target() (handover.Target, error) {
	return handover.FindTarget(p.service, p.task, p.run, p.backend)
}

// buildPrompt puts what the agent is sent in the job, and gives the run its title.
func (p *pendingRun) buildPrompt(ctx context.Context, job *store.Job) error {
	job.Request, job.Attachment = p.Reference.Attach(p.Prompt), p.Reference.Text()
	p.run.State.MessageID = p.MessageID
	if p.history == nil {
		job.Prompt, job.Typed, p.run.Title = job.Request, p.Prompt, p.Prompt
		return p.addUnsentPrompts(job)
	}
	req, err := p.briefRequest()
	if err != nil {
		return err
	}
	prompt, c, err := p.history.BriefRun(ctx, p.service, req)
	if err != nil {
		return err
	}
	job.Prompt, job.Typed = prompt, strings.TrimSpace(p.From.Note+"\n\n"+p.Prompt)
	job.Omit, job.Budget = p.From.Omit, p.From.Budget
	p.run.Title = cmp.Or(job.Typed, string(p.run.Mode)+": "+c.Title)
	if p.run.Host != "" { // the host writes the brief, with its own paths
		job.Prompt = job.Request
		return nil
	}
	return checkPrompt(job.Prompt, p.backend)
}

func (p *pendingRun) briefRequest() (handover.Request, error) {
	target, err := p.target()
	return handover.Request{Options: *p.From, Run: p.run, Target: target, Prompt: p.Prompt, Reference: p.Reference}, err
}
