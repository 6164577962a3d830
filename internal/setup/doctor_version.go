package setup

import (
	"handoff/internal/backend"
)

// checkVersion returns a warning, and true, if a backend's harness is older than handoff
// supports.
func checkVersion(check string, b backend.Backend, version string) (Finding, bool) {
	old := b.Harness.CheckVersion(version)
	if old == nil {
		return Finding{}, false
	}
	return Finding{check, Warning, old.Message, old.Next}, true
}
