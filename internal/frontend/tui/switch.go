package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

// A switchDialog lets the user choose a task's next backend and mode. It shows the
// brief that the backend would receive.
type switchDialog struct {
	run           *store.Run
	backends      []string
	backend, mode int
	note          input
	preview       string
	pager         pager
}

func (m *model) openSwitchDialog(r *store.Run) tea.Cmd {
	backends, err := backend.List(m.service.Fresh(m.service.Warn))
	s := &switchDialog{run: r}
	for _, b := range backends {
		if b.Usable() == nil {
			s.backends = append(s.backends, b.Name)
		}
	}
	if len(s.backends) == 0 {
		m.notice = "No backend is usable. See `handoff doctor`."
		if err != nil {
			m.notice = err.Error()
		}
		return nil
	}
	s.backend = max(0, slices.IndexFunc(s.backends, func(name string) bool { return name != r.Backend }))
	m.dialog = s
	return s.load(m)
}

func (s *switchDialog) request() task.Request {
	return task.Request{Backend: s.backends[s.backend], From: &handover.Options{Source: s.run.ID, Mode: checkpoint.Modes()[s.mode], Note: s.note.value()}}
}

func (s *switchDialog) load(m *model) tea.Cmd {
	req, backend, mode := s.request(), s.backend, s.mode
	return func() tea.Msg {
		b, err := task.PreviewSwitch(m.ctx, m.service.Fresh(m.service.Warn), req)
		if err != nil {
			b.Text = event.Explain(err)
		}
		return update(func(*model) tea.Cmd {
			if backend == s.backend && mode == s.mode {
				s.preview = b.Text
			}
			return nil
		})
	}
}

// switchHeaderHeight is the number of lines above the preview.
const switchHeaderHeight = 5

func (s *switchDialog) press(m *model, key, typed string) tea.Cmd {
	switch key {
	case "esc":
		m.dialog = nil
		return nil
	case "enter":
		req := s.request()
		return m.dispatch(s, func(svc *service.Service) (*store.Run, error) { return task.Switch(m.ctx, svc, req) })
	case "right":
		s.backend = (s.backend + 1) % len(s.backends)
	case "left":
		s.backend = (s.backend + len(s.backends) - 1) % len(s.backends)
	case "tab":
		s.mode = (s.mode + 1) % len(checkpoint.Modes())
	default:
		if !s.note.press(key, typed) {
			s.pager.scroll(key, m.height-switchHeaderHeight-1)
		}
		return nil
	}
	return s.load(m)
}

func (s *switchDialog) view(m *model) ([]string, string) {
	s.pager.lines = wrap(text.EscapeControls(s.preview), m.width)
	return append([]string{
		m.theme.title().Render("Switch " + s.run.ID + " from " + text.Line(s.run.Backend, 30)),
		renderChoices(m, "To", s.backends, s.backend),
		renderChoices(m, "Mode", checkpoint.Modes(), s.mode),
		s.note.view(m, "Note"),
		m.theme.faint().Render(fmt.Sprintf("── what it is sent, besides the note: %s bytes", text.FormatCount(int64(len(s.preview))))),
	}, s.pager.view(m.height-switchHeaderHeight-1)...), "⏎ switch  ←→ backend  tab mode  ↑↓ scroll  esc back"
}

// renderChoices draws the options on one line and highlights the chosen one.
// At most three options come before it.
func renderChoices[T ~string](m *model, label string, options []T, chosen int) string {
	line := m.theme.title().Render(label + ": ")
	for i := max(0, chosen-3); i < len(options); i++ {
		name := text.Line(string(options[i]), 30)
		if i == chosen {
			line += m.theme.accent().Reverse(true).Render("[" + name + "]")
		} else {
			line += " " + name + " "
		}
	}
	return line
}
