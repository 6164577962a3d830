// Package faults kills handoff's processes, limits their resources and overloads them.
// After every fault it checks that no run is stuck or duplicated, no stored file is
// half-written, and no process is left. To run the long version:
//
//	go test ./e2e/faults -timeout 30m -long [-seed N]
package faults
