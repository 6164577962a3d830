// Package faults kills handoff's processes, limits their resources and overloads them.
// After every fault it checks that no run is stuck or duplicated, no stored file is
// half-written, and no process is left. It also runs random sequences of edits, git
// commands and worktree commands, and checks that no work is lost. To run the long version:
//
//	go test ./e2e/faults -timeout 60m -long [-seed N]
package faults
