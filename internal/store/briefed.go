package store

import "encoding/json"

// Briefed returns the runs that sent a brief to any of the sessions.
func (s *Store) Briefed(sessions []string) ([]*Run, error) {
	list, err := json.Marshal(sessions)
	if err != nil {
		return nil, err
	}
	return s.runs(s.db, `session_id IN (SELECT value FROM json_each(?)) AND run ->> 'checkpoint' != ''`, string(list))
}
