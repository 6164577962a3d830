package claude

import (
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// snapshotFlagVersion is the oldest version that is known to have --system-prompt-snapshot.
const snapshotFlagVersion = "2.1.265"

func versions() *harness.Versions {
	return &harness.Versions{Oldest: "2.1.195", Reported: reportedVersion}
}

// reportedVersion reads the version from the record that begins a turn.
func reportedVersion(line []byte) string {
	var record struct {
		Version string `json:"claude_code_version"`
	}
	_ = jsonl.Decode(line, &record) // any other line has no version
	return record.Version
}
