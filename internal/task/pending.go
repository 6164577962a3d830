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
	"handoff/internal/run"
	"handoff/internal/service"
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
}

// dispatch validates the request, and hands its job to a new supervisor.
func (p *pendingRun) dispatch(ctx context.Context) (*store.Run, error) {
	if err := p.planWorktree(ctx); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	job, err := p.newJob()
	if err != nil {
		return nil, err
	}
	if p.OnValidated != nil {
		p.OnValidated()
	}
	st, err := p.service.Store()
	if err != nil {
		return nil, err
	}
	p.run.Backend, p.run.Harness = p.backend.Name, p.backend.Harness.Type
	if err := st.AssignID(p.run, p.Slug); err != nil {
		return nil, err
	}
	if err := p.start(ctx, job); err != nil {
		p.removeUnusedWorktree(ctx)
		return nil, err
	}
	return run.Find(st, p.run.ID)
}

func (p *pendingRun) start(ctx context.Context, job *store.Job) error {
	note, err := p.createWorktree(ctx)
	if err != nil {
		return err
	}
	sandboxedWriter := p.run.Access != access.ReadOnly && p.backend.Harness.Access[p.run.Access].Sandboxed
	p.Prompt = ticket.StartInWorktree(ctx, p.Prompt, cmp.Or(p.run.State.Worktree, p.task.Worktree()), sandboxedWriter, p.service.Warn)
	if err := p.buildPrompt(ctx, job); err != nil {
		return err
	}
	if _, _, isCommand := p.backend.Harness.SlashCommand(job.Prompt); note != "" && !isCommand {
		note = "\n\n(From handoff: " + note + ")"
		job.Prompt, job.Request = job.Prompt+note, job.Request+note
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	job.Run, job.State, job.EditorServers = p.run, p.run.State, p.EditorServers
	return supervisor.Start(p.service, *job, p.Background)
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
	if err := p.resolveOptions(); err != nil {
		return err
	}
	if p.history == nil || p.Prompt != "" {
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
	job.Request = p.Reference.Attach(p.Prompt)
	if p.history == nil {
		job.Prompt, job.Typed, p.run.Title = job.Request, p.Prompt, p.Prompt
		return nil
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
	return checkPrompt(job.Prompt, p.backend)
}

func (p *pendingRun) briefRequest() (handover.Request, error) {
	target, err := p.target()
	return handover.Request{Options: *p.From, Run: p.run, Target: target, Prompt: p.Prompt, Reference: p.Reference}, err
}
