package manage

import (
	"fmt"

	"handoff/internal/store"
	"handoff/internal/workspace"
)

// RemovalWarning says which tasks cannot be followed up once an account is removed. It
// returns "" if there are none.
func (m Manager) RemovalWarning(harnessType, id string) (string, error) {
	runs, err := m.service.Runs().List(store.Filter{})
	var tasks []string
	seen := map[string]bool{}
	for _, r := range runs {
		if r.Harness == harnessType && r.Account == id && !seen[r.Task] {
			seen[r.Task], tasks = true, append(tasks, r.Task)
		}
	}
	if len(tasks) == 0 {
		return "", err
	}
	return fmt.Sprintf("%d task(s) have their session on account %s, and cannot go on there without it: %s\nTo go on with one, switch it to a backend of another harness.",
		len(tasks), id, workspace.NameFiles(tasks)), nil
}
