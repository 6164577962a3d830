package codex

import (
	"context"
	"strings"
	"time"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

const (
	// The flag --no-daemon was added after the first of these versions, and the second has it.
	lastWithoutDaemonFlag, knownWithDaemonFlag = "0.155.0", "0.165.0"
	helpTimeout                                = 20 * time.Second
)

func versions() *harness.Versions {
	return &harness.Versions{Oldest: "0.142.2", Reported: reportedVersion}
}

// reportedVersion reads the version from the answer to initialize, whose user agent begins
// with "CLIENT/VERSION ".
func reportedVersion(line []byte) string {
	var response struct {
		Result struct {
			UserAgent string `json:"userAgent"`
		} `json:"result"`
	}
	_ = jsonl.Decode(line, &response) // any other line has no version
	_, rest, _ := strings.Cut(response.Result.UserAgent, "/")
	version, _, _ := strings.Cut(rest, " ")
	return version
}

// daemonFlags returns the flag that keeps the interface off the shared daemon, if this
// version has it. That daemon has its own environment, and keeps the thread open. Leaving
// the flag out could thus use the wrong login, so a version in doubt is asked.
func daemonFlags(turn harness.Turn) []string {
	const flag = "--no-daemon"
	if !harness.IsOlder(turn.Version, knownWithDaemonFlag) {
		return []string{flag}
	}
	if !harness.IsOlder(lastWithoutDaemonFlag, turn.Version) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), helpTimeout)
	defer cancel()
	var help strings.Builder
	if err := turn.Run(ctx, harness.Streams{Out: &help}, "--help"); err == nil && !strings.Contains(help.String(), flag) {
		return nil
	}
	return []string{flag}
}
