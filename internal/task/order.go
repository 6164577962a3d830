package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/google/uuid"

	"handoff/internal/proc"
	"handoff/internal/store"
)

// SuperviseCommand is the hidden command that calls Supervise.
const SuperviseCommand = "supervise"

// An order is what a supervisor reads on its standard input.
type order struct {
	Run    *store.Run
	State  store.State
	Prompt string // what the agent is sent
	Said   string // the part of it that the person wrote
	Policy
}

// A receipt is what a supervisor answers, once the run is stored or cannot be.
type receipt struct{ Error string }

// dispatch settles the rest of r from req, and hands it to a new supervisor.
func (s *Service) dispatch(b Backend, r *store.Run, req Request) (*store.Run, error) {
	caller := callerFromEnv()
	if caller.depth >= maxDepth {
		return nil, Refuse("agents may dispatch agents only %d deep\nDo this part of the work yourself.", maxDepth)
	}
	if err := cmp.Or(s.settle(r, b, req), checkPrompt(req.Prompt, b)); err != nil {
		return nil, err
	}
	if caller.run != "" && r.Task != "" {
		if _, parent, err := s.Find(caller.run); err == nil && parent.Task == r.Task {
			return nil, Refuse("a run cannot follow up its own task: each would wait for the other\nEnd your turn instead.")
		}
	}
	r.Parent, r.Title = caller.run, req.Prompt

	supervisor, err := s.spawn()
	if err != nil {
		return nil, err
	}
	defer supervisor.close()
	if err := s.name(r, b, req.Slug); err != nil {
		return nil, err
	}
	if err := supervisor.hand(order{Run: r, State: r.State, Prompt: req.Prompt, Said: req.Prompt, Policy: req.Policy}); err != nil {
		return nil, err
	}
	_, r, err = s.Find(r.ID)
	return r, err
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

// A newSupervisor is a supervisor that waits for its order. It is started before
// the order is ready, so that the two processes open the history side by side.
type newSupervisor struct {
	orders   *json.Encoder
	receipts *json.Decoder
	close    func()
}

func (s *Service) spawn() (*newSupervisor, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, SuperviseCommand)
	cmd.Env = append(os.Environ(), "HANDOFF_HOME="+string(s.Home))
	proc.Detach(cmd)
	in, err1 := cmd.StdinPipe()
	out, err2 := cmd.StdoutPipe()
	if err := cmp.Or(err1, err2, cmd.Start()); err != nil {
		return nil, fmt.Errorf("start the supervisor: %w", err)
	}
	return &newSupervisor{json.NewEncoder(in), json.NewDecoder(out), func() {
		in.Close()
		go cmd.Wait() //nolint:errcheck // only to leave no zombie
	}}, nil
}

func (n *newSupervisor) hand(o order) error {
	var answer receipt
	if err := cmp.Or(n.orders.Encode(o), n.receipts.Decode(&answer)); err != nil {
		return fmt.Errorf("the supervisor died before it took the run: %w\nSee whether `handoff list` has the run before you try again.", err)
	}
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	return nil
}
