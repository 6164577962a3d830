// Package faults kills, starves and overloads handoff, and after every fault
// checks that no run is stranded or duplicated, no stored file is half-written,
// and no process is left. The long form is
//
//	go test ./e2e/faults -timeout 30m -long [-seed N]
package faults
