package task

import (
	"fmt"

	"handoff/internal/notify"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
)

// StatusNotes returns the lines that go under the rows of a status: the backends that are
// spent, the work that a restart stopped, and a notify command that has failed.
func StatusNotes(s *service.Service, rows []Status) (notes []string, err error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	limits, err := st.Limits()
	if err != nil {
		return nil, err
	}
	for _, limit := range limits {
		notes = append(notes, fmt.Sprintf("%s is spent until %s.", limit.Quota, limit.Until.Local().Format("2006-01-02 15:04")))
	}
	stopped := 0
	for _, row := range rows {
		if row.Stopped {
			stopped++
		}
	}
	if stopped > 0 {
		notes = append(notes, fmt.Sprintf("A restart or a crash stopped %d task(s). `handoff retry --all` takes them up.", stopped))
	}
	if reason := notify.LastFailure(s.Home); reason != "" {
		notes = append(notes, "The notify command failed the last time: "+text.Line(reason, 200))
	}
	return notes, nil
}
