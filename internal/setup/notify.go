package setup

import (
	"context"
	"fmt"
	"strings"

	"handoff/internal/config"
	"handoff/internal/harness/all"
	"handoff/internal/notify"
)

// offerNotices turns on the desktop's notifications if that was requested, and otherwise
// says how to. It never replaces a command of the user's.
func (p *Plan) offerNotices(c *config.Config, requested bool) {
	step := Step{Action: Edit, Path: c.Path, What: "notify: " + notify.Desktop, do: func(context.Context) error {
		return config.Editor{Path: c.Path, Defaults: all.Defaults()}.SetNotify(notify.Desktop)
	}}
	usesDesktop := strings.EqualFold(c.Notify, notify.Desktop)
	switch {
	case requested && c.Notify == "":
		p.add(step)
		usesDesktop = true
	case requested && !usesDesktop:
		p.add(Step{Path: c.Path, What: "notify"}.keep("you have a command of your own"))
	case c.Notify == "":
		p.Hints = append(p.Hints, "To get a desktop notification when a task ends or needs you, run `handoff init --notify`.")
	}
	if err := notify.CheckDesktop(); usesDesktop && err != nil {
		p.Hints = append(p.Hints, fmt.Sprintf("Desktop notifications cannot be shown yet (%v). Install that program, or set `notify:` to a command.", err))
	}
}
