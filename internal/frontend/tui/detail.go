package tui

import (
	"fmt"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

// A detail is the screen that shows one run, in tabs.
type detail struct {
	run       *store.Run
	tab       tab
	navigated bool // whether the user has picked a tab or scrolled
	pager     pager
	page      page // what the pager shows
	loading   bool
}

func newDetail(r *store.Run) *detail {
	d := &detail{run: r}
	d.show(streamTab)
	if r.Ended() {
		d.show(resultTab)
	}
	return d
}

func (d *detail) show(t tab) {
	d.tab, d.page, d.pager = t, page{from: -1}, pager{follow: t.isLog()}
}

func (d *detail) load(m *model) tea.Cmd {
	if d.loading {
		return nil
	}
	d.loading = true
	id, old := d.run.ID, d.page
	r := reader{ctx: m.ctx, service: m.service, theme: m.theme, width: m.width, tab: d.tab, follow: d.pager.follow}
	return func() tea.Msg {
		fresh := old
		_, found, err := r.service.Runs().Find(id)
		if err == nil {
			r.run = found
			fresh = r.read(old)
		}
		return update(func(m *model) tea.Cmd {
			d.loading = false
			if err != nil {
				m.notice = event.Explain(err)
				return nil
			}
			return d.applyPage(m, r, old, fresh)
		})
	}
}

// applyPage shows a page that was read in the background. If the run has just
// ended, or the user has moved on since the read began, it reads again instead.
func (d *detail) applyPage(m *model, r reader, old, fresh page) tea.Cmd {
	justEnded := r.run.Ended() && !d.run.Ended()
	d.run = r.run
	switch {
	case justEnded && !d.navigated && r.run.ContinuedBy != "":
		// Another attempt continues the work, so show its stream.
		d.run = &store.Run{ID: r.run.ContinuedBy}
		d.show(streamTab)
	case justEnded && !d.navigated:
		d.show(resultTab)
	case r.tab == d.tab && old.from == d.page.from && r.follow == d.pager.follow:
		if fresh.loadEarlier {
			d.pager.top += len(fresh.lines) - len(d.pager.lines)
		}
		fresh.loadEarlier = false
		d.page, d.pager.lines = fresh, fresh.lines
		return nil
	}
	return d.load(m)
}

func (d *detail) press(m *model, key string) tea.Cmd {
	number, _ := strconv.Atoi(key)
	d.navigated = true
	switch {
	case key == "esc" || key == "left":
		m.detail, m.table.selected = nil, d.run.ID
		return m.list.load(m)
	case key == "tab":
		d.show((d.tab + 1) % tabCount)
	case key == "shift+tab":
		d.show((d.tab + tabCount - 1) % tabCount)
	case number >= 1 && number <= int(tabCount):
		d.show(tab(number - 1))
	default:
		d.pager.scroll(key, m.bodyHeight())
		d.page.loadEarlier = d.pager.top == 0 && !d.pager.follow && d.page.from > 0
	}
	return d.load(m)
}

func (d *detail) view(m *model) []string {
	r := d.run
	heading := fmt.Sprintf("%s  %s  %s  %s", m.theme.title().Render(r.ID), m.theme.status(r.Status).Render(string(r.Status)),
		text.Line(backendLabel(r.Backend, r.Host), 40), m.theme.faint().Render(usageSummary(r)))
	bar := ""
	for t := range tabCount {
		style := m.theme.faint()
		if t == d.tab {
			style = m.theme.title().Reverse(true)
		}
		bar += style.Render(fmt.Sprintf(" %d %v ", t+1, t))
	}
	return slices.Concat([]string{heading, bar}, d.pager.view(m.bodyHeight()))
}
