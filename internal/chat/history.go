package chat

import (
	"slices"

	"handoff/internal/event"
	"handoff/internal/service"
	"handoff/internal/store"
)

// Turns returns the conversation's turns, oldest first. They include the first turn
// of each side task, placed after the turn that it followed.
func (c *Conversation) Turns(s *service.Service) ([]*Turn, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	var own, side []*Turn
	sideTasks := slices.Clone(c.EarlySideTasks)
	if c.Task != "" {
		t, err := s.Runs().Task(c.Task)
		if err != nil {
			return nil, err
		}
		own = groupTurns(t)
		delegated, err := st.Delegated(c.Task)
		if err != nil {
			return nil, err
		}
		for _, r := range delegated {
			if r.Beside != "" && r.ID == r.Task {
				sideTasks = append(sideTasks, r.Task)
			}
		}
	}
	for _, id := range sideTasks {
		t, err := st.Task(id)
		if err != nil {
			return nil, err
		}
		if len(t) > 0 { // otherwise it was pruned
			side = append(side, groupTurns(t)[0])
		}
	}
	turns := mergeTurns(own, side)
	for _, turn := range turns {
		turn.service, turn.store = s, st
	}
	return turns, nil
}

// groupTurns groups a task's runs into turns. A retry or a failover belongs to the
// turn that it continues.
func groupTurns(t store.Task) (turns []*Turn) {
	var previous *store.Run
	for _, r := range t {
		if r.Lead == "" || previous == nil {
			turns = append(turns, &Turn{Run: r, previous: previous})
		}
		turn := turns[len(turns)-1]
		turn.Last, turn.attempts = r, append(turn.attempts, r)
		previous = r
	}
	return turns
}

// mergeTurns puts each side turn after the turn that it followed, or first if it
// followed none. It also sets each turn's Side and Before.
func mergeTurns(own, side []*Turn) []*Turn {
	after := map[string][]*Turn{} // by run id
	for _, turn := range side {
		turn.Side = true
		after[turn.Beside] = append(after[turn.Beside], turn)
	}
	turns := after[""]
	for _, turn := range own {
		turns = append(turns, turn)
		for _, r := range turn.attempts {
			turns = append(turns, after[r.ID]...)
		}
	}
	var used event.Tokens
	for _, turn := range turns {
		turn.Before = used
		for _, r := range turn.attempts {
			used.Add(r.Usage)
		}
	}
	return turns
}

// AnyShows reports whether a task is the task, or a side task, of one of the
// conversations.
func AnyShows(s *service.Service, conversations []*Conversation, t store.Task) bool {
	parent, _ := s.Runs().TaskOfRun(t[0].Beside) // if it cannot be read, t counts as a separate task
	return slices.ContainsFunc(conversations, func(c *Conversation) bool {
		return c.Task == t.ID() || len(parent) > 0 && c.Task == parent.ID() || slices.Contains(c.EarlySideTasks, t.ID())
	})
}
