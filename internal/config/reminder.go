package config

import (
	"path/filepath"
	"strings"
)

// Reminder holds the settings of the reminder after a compaction.
type Reminder struct {
	Steer bool   // whether to ask the agent again if its reply omits the reminder
	Dir   string // where its state is kept; empty for the default
}

func (l *loader) decodeReminder(r *Reminder, entry *node) error {
	if entry.kind != mapping && entry.kind != null {
		return entry.errorf("reminder must hold settings such as `steer: true`")
	}
	for _, n := range entry.children {
		var err error
		switch n.key {
		case "steer":
			err = n.parseBool(func(on bool) { r.Steer = on })
		case "dir":
			err = n.checkScalar()
			r.Dir = strings.TrimSpace(l.template(n).expand(nil))
			if r.Dir != "" && !filepath.IsAbs(r.Dir) {
				r.Dir = filepath.Join(filepath.Dir(n.file), r.Dir)
			}
		default:
			l.warn(n.errorf("unknown key %q in reminder", n.key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
