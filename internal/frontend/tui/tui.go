// Package tui is the terminal interface: a live table of runs, the status of the open
// tasks, and one run in detail.
//
// It only shows state and calls the packages below it. Reads and actions run in a
// tea.Cmd, outside the UI loop, and return an update to the model. Control
// characters in text from an agent or a user are escaped before it is styled.
package tui

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/event"
	"handoff/internal/notify"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/store"
)

// The detail screen is reloaded on every tick. A list and the latest notice are read once
// in ticksPerListLoad ticks.
const (
	tickInterval     = 100 * time.Millisecond
	ticksPerListLoad = 10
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
	m := newModel(ctx, svc, o)
	program := tea.NewProgram(m)
	m.send = program.Send
	_, err := program.Run()
	cancel()
	m.acting.Lock() // so that a landing has stopped its check, and put its worktree back
	defer m.acting.Unlock()
	return err
}

type model struct {
	ctx           context.Context // cancelled when the interface exits
	service       *service.Service
	send          func(tea.Msg) // for an action that has something to say before it ends
	width, height int
	theme         theme
	table         table
	status        statusView
	list          list    // the table or the status
	detail        *detail // if not nil, shown instead of the list
	dialog        dialog  // if not nil, shown instead of either
	notice        string  // the outcome of the last action, or the latest headline
	headline      notify.Headline
	ticks         int

	unfinished int          // the actions whose outcome has not been shown yet
	acting     sync.RWMutex // each action holds it for reading
}

// A list is a screen whose rows lead to runs.
type list interface {
	// load reads the rows again. refresh does too, unless they are being read.
	load(*model) tea.Cmd
	refresh(*model) tea.Cmd
	// current returns the selected row's run, or nil.
	current() *store.Run
	press(m *model, key string) tea.Cmd
	view(*model) []string
	hints() []string
}

// An update is a message that changes the model. The UI loop calls it.
type update func(*model) tea.Cmd

type tick struct{}

func newModel(ctx context.Context, svc *service.Service, o Options) *model {
	m := &model{ctx: ctx, service: svc.Fresh(func(string) {}), width: 80, height: 24, theme: savedTheme(svc.Home)}
	m.send, m.headline = func(tea.Msg) {}, notify.Latest(svc.Home)
	m.table, m.list = table{filter: o.Filter, words: o.Words}, &m.table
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
		isListDue := m.ticks%ticksPerListLoad == 0
		cmd = tea.Batch(m.refresh(isListDue), tea.Tick(tickInterval, func(time.Time) tea.Msg { return tick{} }))
		if isListDue {
			cmd = tea.Batch(cmd, m.ring())
		}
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

func (m *model) refresh(listToo bool) tea.Cmd {
	switch {
	case m.detail != nil:
		return m.detail.load(m)
	case listToo:
		return m.list.refresh(m)
	}
	return nil
}

// ring rings the terminal's bell if there has been a notice since it last looked. The
// headline never replaces the outcome of an action.
func (m *model) ring() tea.Cmd {
	return func() tea.Msg {
		latest := notify.Latest(m.service.Home)
		return update(func(m *model) tea.Cmd {
			if latest.Text == "" || latest.At.Equal(m.headline.At) {
				return nil
			}
			if m.notice == "" || m.notice == m.headline.Text {
				m.notice = latest.Text
			}
			m.headline = latest
			return tea.Raw("\a")
		})
	}
}

func (m *model) show(l list) tea.Cmd {
	m.list = l
	return l.load(m)
}

// quietService returns the service for a read. A warning on standard error would spoil the screen.
func (m *model) quietService() *service.Service { return m.service.Fresh(func(string) {}) }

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
	switch {
	case m.detail != nil:
		return m.detail.press(m, key)
	case key == "tab" && m.list == &m.table:
		return m.show(&m.status)
	case key == "tab":
		return m.show(&m.table)
	case slices.Contains([]string{"enter", "right", "space"}, key) && m.current() != nil:
		m.detail = newDetail(m.current())
		return m.detail.load(m)
	}
	return m.list.press(m, key)
}

// current returns the run that actions apply to, or nil.
func (m *model) current() *store.Run {
	if m.detail != nil {
		return m.detail.run
	}
	return m.list.current()
}

// runInBackground closes the dialog and runs a slow action outside the UI loop.
// The notice shows doing at first, and then the outcome and any warnings.
func (m *model) runInBackground(doing string, do func(*service.Service) (done string, err error)) tea.Cmd {
	m.notice, m.dialog = doing, nil
	m.unfinished++
	return func() tea.Msg {
		m.acting.RLock()
		defer m.acting.RUnlock()
		var warnings []string
		done, err := do(m.service.Fresh(func(warning string) { warnings = append(warnings, warning) }))
		if err != nil {
			done = event.Explain(err)
		}
		return update(func(m *model) tea.Cmd {
			m.unfinished--
			m.notice = strings.Join(append([]string{done}, warnings...), "\n")
			return m.refresh(true)
		})
	}
}

// bodyHeight is the screen's height without the two heading lines, the notice and the key hints.
func (m *model) bodyHeight() int { return m.height - 3 - len(m.noticeLines()) }

func (m *model) noticeLines() []string {
	if m.notice == "" {
		return nil
	}
	lines := wrap(text.EscapeControls(m.notice), m.width)
	return lines[:min(len(lines), m.height/3)]
}

func (m *model) View() tea.View {
	var lines []string
	keys := m.keyHints()
	switch {
	case m.dialog != nil:
		lines, keys = m.dialog.view(m)
	case m.detail != nil:
		lines = m.detail.view(m)
	default:
		lines = m.list.view(m)
	}
	footer := append(paint(m.theme.warn(), m.noticeLines()), m.theme.faint().Render(keys))
	lines = append(lines, make([]string, m.height)...)
	lines = append(lines[:m.height-len(footer)], footer...)
	for i, line := range lines {
		lines[i] = truncate(line, m.width)
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen, view.WindowTitle = true, "handoff"
	return view
}
