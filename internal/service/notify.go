package service

import (
	"handoff/internal/config"
	"handoff/internal/harness/all"
	"handoff/internal/notify"
	"handoff/internal/redact"
	"handoff/internal/store"
)

// notify is the store's Notify. It reads the config anew, as a run may last for hours.
func (s *Service) notify(st *store.Store, r *store.Run, occasions []store.Occasion) {
	// If this fails, an open terminal interface only misses one bell.
	_ = notify.Record(s.Home, notify.Notice{Event: string(occasions[0]), Task: r.Task, Status: string(r.Status)})
	c, err := config.Load(s.Home.Config(), all.Defaults())
	if err != nil || c.Notify == "" {
		return
	}
	title := r.Title
	if first, err := st.Find(r.Task); err == nil {
		title = first.Title
	}
	title = redact.New(c.Secrets()).String(title)
	var notices []notify.Notice
	for _, occasion := range occasions {
		notices = append(notices, notify.Notice{Event: string(occasion), ID: r.First(), Task: r.Task, Title: title,
			Status: string(r.Status), ResultPath: s.Home.Result(r.First())})
	}
	if err := notify.Send(s.Home, c.Notify, notices); err != nil {
		s.Warnf("no notice was sent: %v", err)
	}
}
