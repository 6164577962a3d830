// Package transfer is the file that carries a task to another machine.
//
// An export is a tar archive. Its entries are the manifest, the checkpoint, a git bundle,
// the Git LFS objects that the bundle points to, and last the SHA-256 of all bytes before
// that entry's content. The hash finds damage. It does not say who made the file, so
// whatever is read from one is checked before it is used.
package transfer

import (
	"time"

	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

// Version is the version of the format.
const Version = 1

// Limits, in bytes.
const (
	// MaxSize bounds an export, and also its commits when they are unpacked.
	MaxSize       = 1024 * text.MB
	maxManifest   = text.MB
	maxCheckpoint = 128 * text.MB
)

// The names of the entries.
const (
	manifestEntry   = "handoff-export.json" // an archive begins with this name: see workspace.ExportSignature
	checkpointEntry = "checkpoint.jsonl"
	bundleEntry     = "commits.bundle"
	lfsPrefix       = "lfs/"
	hashEntry       = "sha256"
)

// A Manifest says which task an export is of.
type Manifest struct {
	Version    int       `json:"version"`
	ExportedAt time.Time `json:"exported_at"`
	// Keys identify the task on each machine that has had it, the sender's first. A key is
	// the UUID of the task's first run there, or the id of the session that it took over.
	Keys []string `json:"keys"`
	// Origin is the session outside handoff in which the work began, if it has no task there.
	Origin Origin `json:"origin,omitzero"`
	// Failure says how the task's last run ended, as in "error (check)", unless it succeeded.
	Failure string `json:"failure,omitempty"`
	// Roots are the sender's paths for the top of the project.
	Roots []string `json:"roots,omitempty"`
	// Commits is nil if the work was in no repository.
	Commits *workspace.Commits `json:"commits,omitempty"`
}

// An Origin is a session, and when it was read.
type Origin struct {
	Harness string    `json:"harness"`
	Session string    `json:"session_id"`
	ReadAt  time.Time `json:"read_at"`
}

// An Export is the parts of an export. The large ones are in files.
type Export struct {
	Manifest
	Checkpoint []byte            // as checkpoint.Marshal gives it; nil if there is no history
	Bundle     string            // the path of the git bundle, if there are Commits
	LFS        map[string]string // the paths of the LFS objects, by their ids
	// Hash identifies an export that was read.
	Hash string
}
