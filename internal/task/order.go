package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

// SuperviseCommand is the hidden command that calls Supervise.
const SuperviseCommand = "supervise"

// An order is what a supervisor reads on its standard input.
type order struct {
	Run    *store.Run
	State  store.State
	Prompt string // what the agent is sent
	Asked  string // the part of it that is no brief
	Said   string // the part of that which the person wrote
	Omit   []checkpoint.Part

	Policy
	Line      []string  // the backends that may do the work, in order
	NotBefore time.Time // when the run's backend is free again
}

// A receipt is what a supervisor answers, once the run is stored or cannot be.
type receipt struct{ Error string }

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

func (n *newSupervisor) hand(o *order) error {
	var answer receipt
	if err := cmp.Or(n.orders.Encode(o), n.receipts.Decode(&answer)); err != nil {
		return fmt.Errorf("the supervisor died before it took the run: %w\nSee whether `handoff list` has the run before you try again.", err)
	}
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	return nil
}
