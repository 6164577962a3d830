package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/event"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/proc"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// An action is something that the user can do now, and the keys that trigger it.
type action struct {
	keys  string // separated by spaces
	label string // empty to leave the action out of the key hints
	do    func() tea.Cmd
}

func (a action) matches(key string) bool { return slices.Contains(strings.Fields(a.keys), key) }

// actions returns only what the current run and its harness allow.
func (m *model) actions() (actions []action) {
	r := m.current()
	addIf := func(possible bool, keys, label string, do func(*store.Run) tea.Cmd) {
		if possible {
			actions = append(actions, action{keys, label, func() tea.Cmd { return do(r) }})
		}
	}
	inStatus := m.detail == nil && m.list == &m.status
	addIf(inStatus && slices.ContainsFunc(m.status.rows, func(row task.Status) bool { return row.Stopped }), "R", "retry all", m.retryStopped)
	if r != nil {
		h := all.Lookup(r.Harness)
		hasWork := r.Ended() && atomicfile.Exists(r.Worktree)
		hasFailed := r.Ended() && r.Status != store.Success && r.ContinuedBy == "" && r.ReviewOf == ""
		addIf(r.Pending != nil, "y", "approve", func(r *store.Run) tea.Cmd { return m.decide(r, true) })
		addIf(r.Pending != nil, "n", "deny", func(r *store.Run) tea.Cmd { return m.decide(r, false) })
		addIf(!r.Ended(), "x", "cancel", m.cancel)
		land := func(r *store.Run) tea.Cmd { return m.land(r, false) }
		resolve := func(r *store.Run) tea.Cmd { return m.land(r, true) }
		addIf(hasWork && inStatus && m.status.row().State == task.Conflict, "L", "resolve", resolve)
		addIf(hasFailed, "r", "retry", m.retry)
		addIf(hasWork, "l", "land", land)
		addIf(hasWork, "L", "", resolve)
		addIf(hasWork, "a", "apply", m.apply)
		addIf(hasWork || r.Ended() && inStatus, "X", "discard", m.discard)
		addIf(true, "f", "follow up", m.followUp)
		addIf(r.Ended(), "s", "switch", m.openSwitchDialog)
		addIf(r.Ended() && r.SessionID != "" && h != nil && h.Opener != nil, "o G", "open", m.open)
		addIf(r.SessionID != "", "c C", "copy", m.copySession)
	}
	addIf(true, "d", "", func(*store.Run) tea.Cmd {
		if err := m.theme.toggle(m.service.Home); err != nil {
			m.notice = err.Error()
		}
		return nil
	})
	addIf(true, "?", "help", func(*store.Run) tea.Cmd { m.dialog = new(helpDialog); return nil })
	addIf(true, "q", "quit", m.quit)
	return actions
}

func (m *model) quit(*store.Run) tea.Cmd {
	if m.unfinished == 0 {
		return tea.Quit
	}
	m.dialog = &confirmDialog{title: "Quit before the last action has finished?", body: "A landing stops, and you can land again later. Runs go on.",
		confirm: func(string) tea.Cmd { return tea.Quit }}
	return nil
}

// keyHints returns the bottom line, which lists as many keys as fit.
func (m *model) keyHints() string {
	hints := m.list.hints()
	if m.detail != nil {
		hints = []string{"esc back"}
	}
	var actionHints []string
	for _, a := range m.actions() {
		if a.label != "" {
			actionHints = append(actionHints, strings.Fields(a.keys)[0]+" "+a.label)
		}
	}
	hints = append(hints, actionHints...)
	for len(hints) > 2 && len([]rune(strings.Join(hints, "  "))) > m.width {
		hints = slices.Delete(hints, len(hints)-3, len(hints)-2)
	}
	return strings.Join(hints, "  ")
}

func (m *model) decide(r *store.Run, allow bool) tea.Cmd {
	q := &confirmDialog{title: "Deny this request?", body: r.Pending.FullText(), inputLabel: "Reason, if any"}
	switch {
	case allow && r.Pending.Kind == event.Question:
		q.title, q.inputLabel = "Answer this question", "Answer"
	case allow:
		q.title, q.inputLabel = "Approve this request?", ""
	}
	q.confirm = func(typed string) tea.Cmd {
		return m.runInBackground("Answering…", func(s *service.Service) (string, error) {
			_, err := task.Decide(s, r.ID, r.Pending.ID, event.Answer{Allow: allow, Text: typed})
			return "Answered.", err
		})
	}
	m.dialog = q
	return nil
}

func (m *model) cancel(r *store.Run) tea.Cmd {
	return m.confirm("Stop "+r.ID+", with its agent and commands?", r.Title, "Stopping…", func(s *service.Service) (string, error) {
		last, err := task.Cancel(m.ctx, s, r.ID)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s: %s.", last.ID, last.Status), nil
	})
}

func (m *model) followUp(r *store.Run) tea.Cmd {
	q := &confirmDialog{title: "Follow up " + r.ID, body: r.Title, inputLabel: "Prompt"}
	q.confirm = func(prompt string) tea.Cmd {
		return m.dispatch(q, func(s *service.Service) (*store.Run, error) {
			return task.Resume(m.ctx, s, r.ID, task.Request{Prompt: prompt})
		})
	}
	m.dialog = q
	return nil
}

// dispatch starts a run and shows it. If the run is refused, the dialog opens
// again with the text that the user typed.
func (m *model) dispatch(from dialog, start func(*service.Service) (*store.Run, error)) tea.Cmd {
	var started *store.Run
	do := m.runInBackground("Starting…", func(s *service.Service) (_ string, err error) {
		started, err = start(s)
		return "Started.", err
	})
	return func() tea.Msg {
		then := do().(update)
		return update(func(m *model) tea.Cmd {
			if started == nil {
				m.dialog = from
			} else {
				m.detail = newDetail(started)
			}
			return then(m)
		})
	}
}

func (m *model) open(r *store.Run) tea.Cmd {
	ui, err := task.Open(m.service.Fresh(m.service.Warn), r.ID, task.Request{Backend: r.Backend})
	if err != nil {
		m.notice = event.Explain(err)
		return nil
	}
	return tea.ExecProcess(ui.Cmd, func(err error) tea.Msg {
		ui.Close()
		return update(func(m *model) tea.Cmd {
			if err != nil {
				m.notice = err.Error()
			}
			return nil
		})
	})
}

// copySession copies the session's id in two ways. It asks the terminal, which
// also works over SSH. It also runs a clipboard program, because some terminals
// ignore the request.
func (m *model) copySession(r *store.Run) tea.Cmd {
	m.notice = "Copied " + r.SessionID
	return tea.Batch(tea.SetClipboard(r.SessionID), func() tea.Msg {
		for _, program := range []string{"pbcopy", "wl-copy", "xclip -selection clipboard", "xsel --input --clipboard"} {
			argv := strings.Fields(program)
			cmd := proc.Command(argv[0], argv[1:]...)
			cmd.Stdin = strings.NewReader(r.SessionID)
			if cmd.Run() == nil {
				break
			}
		}
		return nil
	})
}
