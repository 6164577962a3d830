package task

import (
	"cmp"
	"strings"
	"time"

	"github.com/google/uuid"

	"handoff/internal/brief"
	"handoff/internal/store"
)

// A draft is a run on its way to a supervisor.
type draft struct {
	Request
	backend Backend
	run     *store.Run // with what it keeps of its task
	task    history    // nil for a new task
	from    *reading   // what it is to be briefed on, if anything
}

// dispatch settles the rest of a draft, and hands it to a new supervisor.
func (s *Service) dispatch(d *draft) (*store.Run, error) {
	o, err := s.vet(d)
	if err != nil {
		return nil, err
	}
	d.run.State.Attended = d.Attended
	if d.Vetted != nil {
		d.Vetted()
	}
	supervisor, err := s.spawn()
	if err != nil {
		return nil, err
	}
	defer supervisor.close()
	if err := s.name(d.run, d.backend, d.Slug); err != nil {
		return nil, err
	}
	if err := s.isolate(d); err != nil {
		return nil, err
	}
	if err = s.word(d, o); err == nil {
		o.State = d.run.State
		err = supervisor.hand(o)
	}
	if err != nil {
		s.abandonWorktree(d.run)
		return nil, err
	}
	_, r, err := s.Find(d.run.ID)
	return r, err
}

// vet refuses a draft that must not run, and else begins its order.
func (s *Service) vet(d *draft) (*order, error) {
	caller := callerFromEnv()
	switch {
	case caller.depth >= maxDepth:
		return nil, Refuse("agents may dispatch agents only %d deep\nDo this part of the work yourself.", maxDepth)
	case d.task.newest(func(r *store.Run) bool { return r.ID == caller.run }) != nil:
		return nil, Refuse("a run cannot follow up its own task: each would wait for the other\nEnd your turn instead.")
	case d.Dir != "" && d.task.worktree() != nil:
		return nil, Refuse("task %s works in its worktree\nLeave --cwd out, or `handoff apply` and `handoff discard` it first.", d.run.Task)
	}
	d.run.Parent, d.run.Beside = caller.run, d.beside
	if err := s.settle(d.run, d.backend, d.Request); err != nil {
		return nil, err
	}
	if d.from == nil || d.Prompt != "" {
		if err := checkPrompt(d.Prompt, d.backend); err != nil {
			return nil, err
		}
	}
	if err := s.vetSlash(d); err != nil {
		return nil, err
	}
	o := &order{Run: d.run, Policy: d.Policy}
	return o, s.plan(d, o)
}

// name gives r its identity, as a run on b.
func (s *Service) name(r *store.Run, b Backend, slug string) error {
	st, err := s.Store()
	if err == nil && r.ID == "" {
		r.ID, err = st.NewID(time.Now(), slug)
	}
	r.Task, r.Number, r.UUID = cmp.Or(r.Task, r.ID), store.Number(r.ID), uuid.NewString()
	r.Backend, r.Harness = b.Name, b.Harness.Type
	return err
}

// word completes an order with what the agent is sent, and saves the checkpoint
// that it is briefed from.
func (s *Service) word(d *draft, o *order) error {
	o.Asked = d.Reference.Attach(d.Prompt)
	o.Prompt, o.Said, d.run.Title = o.Asked, d.Prompt, d.Prompt
	if d.from == nil {
		return nil
	}
	briefing, err := s.briefDraft(d)
	if err == nil {
		err = s.Checkpoints().Save(briefing.checkpoint)
	}
	if err != nil {
		return err
	}
	o.Prompt, o.Said, o.Omit = briefing.Text, strings.TrimSpace(d.From.Note+"\n\n"+d.Prompt), d.From.Omit
	d.run.Checkpoint, d.run.Takeover = briefing.checkpoint.ID, store.Created
	d.run.Title = cmp.Or(o.Said, string(d.run.Mode)+": "+briefing.checkpoint.Title)
	return checkPrompt(o.Prompt, d.backend)
}

func (s *Service) briefDraft(d *draft) (briefing, error) {
	o := brief.Options{Prompt: d.Prompt, Reference: d.Reference}
	return s.brief(d.from, d.run, d.backend, *d.From, o, s.seatOfDraft(d).session != "")
}
