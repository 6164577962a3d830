package session

import (
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/service"
	"handoff/internal/store"
)

// UseTaskTitles names each session that a switch began after its task. A harness would name
// it after its first prompt, which is a brief.
func UseTaskTitles(s *service.Service, sessions []harness.Session) {
	if len(sessions) == 0 || !atomicfile.Exists(s.Home.Database()) {
		return
	}
	st, err := s.Store()
	if err != nil {
		return // the harnesses' titles will do
	}
	var ids []string
	for _, found := range sessions {
		ids = append(ids, found.ID)
	}
	runs, _ := st.Briefed(ids)
	briefed := map[string][]*store.Run{}
	for _, r := range runs {
		briefed[r.SessionID] = append(briefed[r.SessionID], r)
	}
	for i, found := range sessions {
		for _, r := range briefed[found.ID] {
			// An interface may have been given the brief as the path of a file.
			if !strings.HasPrefix(found.Title, checkpoint.MarkerPrefix) && (!r.State.Opened || !r.State.NewSession) {
				continue
			}
			if first, err := st.Find(r.Task); err == nil {
				sessions[i].Title = harness.Title(s.Redactor().String(first.Title))
			}
		}
	}
}
