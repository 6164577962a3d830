// Package walkthrough runs the commands of docs/walkthrough.md with the real Claude Code and
// Codex, and compares their output with what the page shows.
//
// To write the current output into the page:
//
//	go test ./e2e/walkthrough -update
package walkthrough
