package store

import "encoding/json"

// Openers returns the runs that began any of the sessions in a harness's own interface.
func (s *Store) Openers(sessions []string) ([]*Run, error) {
	list, err := json.Marshal(sessions)
	if err != nil {
		return nil, err
	}
	return s.runs(s.db, `session_id IN (SELECT value FROM json_each(?)) AND state ->> 'opened' AND state ->> 'new_session'`, string(list))
}
