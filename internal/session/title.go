package session

import (
	"cmp"

	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/service"
)

// UseTaskTitles names each session that `switch --open` began after its task. A harness
// would name it after its first prompt, which is a brief.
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
	runs, _ := st.Openers(ids)
	titles := map[string]string{}
	for _, r := range runs {
		titles[r.SessionID] = s.Redactor().String(harness.Title(r.Title))
	}
	for i, found := range sessions {
		sessions[i].Title = cmp.Or(titles[found.ID], found.Title)
	}
}
