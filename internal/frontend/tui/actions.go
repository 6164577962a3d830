package tui

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/event"
	"handoff/internal/harness/all"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// An action is something that can be done now, with the keys that do it.
type action struct {
	keys  string
	label string
	do    func() tea.Cmd
}

func (a action) matches(key string) bool { return slices.Contains(strings.Fields(a.keys), key) }

// actions returns only what the current run and its harness allow.
func (m *model) actions() (actions []action) {
	offer := func(possible bool, keys, label string, do func(*store.Run) tea.Cmd) {
		if r := m.current(); possible {
			actions = append(actions, action{keys, label, func() tea.Cmd { return do(r) }})
		}
	}
	if r := m.current(); r != nil {
		h := all.Lookup(r.Harness)
		_, noWorktree := os.Stat(r.Worktree)
		offer(r.Pending != nil, "y", "approve", func(r *store.Run) tea.Cmd { return m.decide(r, true) })
		offer(r.Pending != nil, "n", "deny", func(r *store.Run) tea.Cmd { return m.decide(r, false) })
		offer(!r.Ended(), "x", "cancel", m.cancel)
		offer(r.Ended() && noWorktree == nil, "a", "apply", m.apply)
		offer(true, "f", "follow up", m.followUp)
		offer(r.Ended(), "s", "switch", m.offerSwitch)
		offer(r.Ended() && r.SessionID != "" && h != nil && h.Opener != nil, "o G", "open", m.open)
		offer(r.SessionID != "", "c C", "copy", m.copySession)
	}
	offer(true, "d", "", func(*store.Run) tea.Cmd {
		if err := m.theme.toggle(m.service.Home); err != nil {
			m.notice = err.Error()
		}
		return nil
	})
	offer(true, "?", "help", func(*store.Run) tea.Cmd { m.dialog = new(help); return nil })
	offer(true, "q", "quit", func(*store.Run) tea.Cmd { return tea.Quit })
	return actions
}

// keys returns the line that names the keys, with as many as there is room for.
func (m *model) keys() string {
	names := []string{"⏎ detail", "/ search"}
	if m.detail != nil {
		names = []string{"esc back"}
	}
	var offered []string
	for _, a := range m.actions() {
		if a.label != "" {
			offered = append(offered, strings.Fields(a.keys)[0]+" "+a.label)
		}
	}
	names = append(names, offered...)
	for len(names) > 2 && len([]rune(strings.Join(names, "  "))) > m.width {
		names = slices.Delete(names, len(names)-3, len(names)-2)
	}
	return strings.Join(names, "  ")
}

func (m *model) decide(r *store.Run, allow bool) tea.Cmd {
	q := &question{title: "Deny this request?", body: r.Pending.Whole(), field: "Reason, if any"}
	switch {
	case allow && r.Pending.Kind == event.Question:
		q.title, q.field = "Answer this question", "Answer"
	case allow:
		q.title, q.field = "Approve this request?", ""
	}
	q.confirm = func(typed string) tea.Cmd {
		return m.act("Answering…", func(s *service.Service) (string, error) {
			_, err := task.Decide(s, r.ID, r.Pending.ID, event.Answer{Allow: allow, Text: typed})
			return "Answered.", err
		})
	}
	m.dialog = q
	return nil
}

func (m *model) cancel(r *store.Run) tea.Cmd {
	m.dialog = &question{title: "Stop " + r.ID + ", with its agent and commands?", body: r.Title, confirm: func(string) tea.Cmd {
		return m.act("Stopping…", func(s *service.Service) (string, error) {
			last, err := task.Cancel(m.ctx, s, r.ID)
			if err != nil {
				return "", err
			}
			return fmt.Sprintf("%s: %s.", last.ID, last.Status), nil
		})
	}}
	return nil
}

func (m *model) apply(r *store.Run) tea.Cmd {
	m.dialog = &question{title: "Bring the changes in this task's worktree into your files?", body: r.Worktree, confirm: func(string) tea.Cmd {
		return m.act("Applying…", func(s *service.Service) (string, error) {
			changes, err := task.Apply(m.ctx, s, r.ID)
			return fmt.Sprintf("Applied %d file(s).", len(changes)), err
		})
	}}
	return nil
}

func (m *model) followUp(r *store.Run) tea.Cmd {
	q := &question{title: "Follow up " + r.ID, body: r.Title, field: "Prompt"}
	q.confirm = func(prompt string) tea.Cmd {
		return m.dispatch(q, func(s *service.Service) (*store.Run, error) {
			return task.Resume(m.ctx, s, r.ID, task.Request{Prompt: prompt})
		})
	}
	m.dialog = q
	return nil
}

// dispatch starts a run and shows it. If it is refused, the dialog comes back
// with what was typed.
func (m *model) dispatch(from dialog, start func(*service.Service) (*store.Run, error)) tea.Cmd {
	var started *store.Run
	do := m.act("Starting…", func(s *service.Service) (_ string, err error) {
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

// copySession asks the terminal, which also works over SSH, and the desktop,
// since some terminals do not honour the request.
func (m *model) copySession(r *store.Run) tea.Cmd {
	m.notice = "Copied " + r.SessionID
	return tea.Batch(tea.SetClipboard(r.SessionID), func() tea.Msg {
		for _, program := range []string{"pbcopy", "wl-copy", "xclip -selection clipboard", "xsel --input --clipboard"} {
			argv := strings.Fields(program)
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Stdin = strings.NewReader(r.SessionID)
			if cmd.Run() == nil {
				break
			}
		}
		return nil
	})
}
