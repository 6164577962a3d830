// Package tui is the terminal interface: a live table of runs, and one run in detail.
//
// It only shows state and calls the packages below it. Reads and actions run in a
// tea.Cmd, outside the UI loop, and return an update to the model. Control
// characters in text from an agent or a user are escaped before it is styled.
package tui

import (
	"context"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
)

// The detail screen is reloaded on every tick, and the table once in ticksPerTableLoad ticks.
const (
	tickInterval      = 100 * time.Millisecond
	ticksPerTableLoad = 10
)

// Options say where the interface starts.
type Options struct {
	Words  string // the search that the table starts with
	Filter store.Filter
	Run    *store.Run // the run to show in detail, if any
}

// Run shows the interface until the user quits.
func Run(ctx context.Context, svc *service.Service, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err := tea.NewProgram(newModel(ctx, svc, o)).Run()
	return err
}

type model struct {
	ctx           context.Context // cancelled when the interface exits
	service       *service.Service
	width, height int
	theme         theme
	table         table
	detail        *detail // nil while the table is shown
	dialog        dialog  // if not nil, shown instead of the table or the detail
	notice        string  // the outcome of the last action
	ticks         int
}

// An update is a message that changes the model. The UI loop calls it.
type update func(*model) tea.Cmd

type tick struct{}

func newModel(ctx context.Context, svc *service.Service, o Options) *model {
	m := &model{ctx: ctx, service: svc.Fresh(func(string) {}), width: 80, height: 24, theme: savedTheme(svc.Home)}
	m.table = table{filter: o.Filter, words: o.Words}
	m.table.filter.Limit = pageRows
	if o.Run != nil {
		m.detail = newDetail(o.Run)
	}
	return m
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, func() tea.Msg { return tick{} })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case update:
		cmd = msg(m)
	case tick:
		cmd = tea.Batch(m.refresh(m.ticks%ticksPerTableLoad == 0), tea.Tick(tickInterval, func(time.Time) tea.Msg { return tick{} }))
		m.ticks++
	case tea.WindowSizeMsg:
		m.width, m.height = max(msg.Width, 20), max(msg.Height, 6)
		cmd = m.refresh(false)
	case tea.BackgroundColorMsg:
		if !m.theme.chosen {
			m.theme.dark = msg.IsDark()
		}
	case tea.PasteMsg:
		if m.dialog != nil {
			cmd = m.dialog.press(m, "", msg.Content)
		}
	case tea.KeyPressMsg:
		cmd = m.press(msg.String(), msg.Text)
	}
	return m, cmd
}

func (m *model) refresh(tableToo bool) tea.Cmd {
	switch {
	case m.detail != nil:
		return m.detail.load(m)
	case tableToo:
		return m.table.load(m)
	}
	return nil
}

func (m *model) press(key, typed string) tea.Cmd {
	m.notice = ""
	if key == "ctrl+c" {
		return tea.Quit
	}
	if m.dialog != nil {
		return m.dialog.press(m, key, typed)
	}
	for _, a := range m.actions() {
		if a.matches(key) {
			return a.do()
		}
	}
	if m.detail != nil {
		return m.detail.press(m, key)
	}
	return m.table.press(m, key)
}

// current returns the run that actions apply to, or nil.
func (m *model) current() *store.Run {
	if m.detail != nil {
		return m.detail.run
	}
	return m.table.current()
}

// runInBackground closes the dialog and runs a slow action outside the UI loop.
// The notice shows doing at first, and then the outcome and any warnings.
func (m *model) runInBackground(doing string, do func(*service.Service) (done string, err error)) tea.Cmd {
	m.notice, m.dialog = doing, nil
	return func() tea.Msg {
		var warnings []string
		done, err := do(m.service.Fresh(func(warning string) { warnings = append(warnings, warning) }))
		if err != nil {
			done = event.Explain(err)
		}
		return update(func(m *model) tea.Cmd {
			m.notice = strings.Join(append([]string{done}, warnings...), "\n")
			return m.refresh(true)
		})
	}
}

// bodyHeight is the screen's height without the two heading lines and the key hints.
func (m *model) bodyHeight() int { return m.height - 3 }

func (m *model) View() tea.View {
	var lines []string
	keys := m.keyHints()
	switch {
	case m.dialog != nil:
		lines, keys = m.dialog.view(m)
	case m.detail != nil:
		lines = m.detail.view(m)
	default:
		lines = m.table.view(m)
	}
	var footer []string
	if m.notice != "" {
		footer = paint(m.theme.warn(), wrap(text.EscapeControls(m.notice), m.width))
		footer = footer[:min(len(footer), m.height/3)]
	}
	footer = append(footer, m.theme.faint().Render(keys))
	lines = append(lines, make([]string, m.height)...)
	lines = append(lines[:m.height-len(footer)], footer...)
	for i, line := range lines {
		lines[i] = truncate(line, m.width)
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen, view.WindowTitle = true, "handoff"
	return view
}
