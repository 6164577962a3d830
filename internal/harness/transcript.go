package harness

import (
	"context"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// A Session describes a conversation that a harness has stored.
type Session struct {
	Harness   string    `json:"harness"`
	ID        string    `json:"session_id"`
	Path      string    `json:"path"`  // the transcript; a database may hold many
	Dir       string    `json:"cwd"`   // where it last worked
	Title     string    `json:"title"` // the session's name, or else the start of the first prompt
	Model     string    `json:"model"`
	Account   string    `json:"account,omitempty"` // the account whose folder holds it; a reader leaves this empty
	UpdatedAt time.Time `json:"updated_at"`
	// Scripted means that a program ran it, and nobody typed into the harness's own interface.
	// It is false if the transcript does not say.
	Scripted bool `json:"-"`
	// MovedFrom is the folder where it began, if that is not Dir.
	MovedFrom string `json:"-"`
}

// SetDirs records that a session began in the folder first, and last worked in last.
func (s *Session) SetDirs(first, last string) {
	s.Dir, s.MovedFrom = LastDir(first, last), ""
	if s.Dir != first {
		s.MovedFrom = first
	}
}

// Title returns a session's name or first prompt as its title.
func Title(s string) string { return text.Line(s, 80) }

// An Env looks up the variables that locate a harness's folders: HOME and the harness's
// own. It is os.Getenv, or a Launch's Getenv.
type Env func(name string) string

// A TranscriptReader finds and decodes a harness's stored sessions. It never
// writes to them.
//
// When ctx ends, Sessions and Read stop promptly, even in the middle of a transcript, and
// return context.Cause(ctx). Find and Recognize read a bounded part of a transcript.
type TranscriptReader interface {
	TranscriptScanner
	// Sessions lists the main sessions that began or last worked in the folder dir, or those
	// of every folder if dir is empty. It reads only part of each transcript.
	Sessions(ctx context.Context, env Env, dir string) ([]Session, error)
	// Find returns the session with an id, or fs.ErrNotExist.
	Find(env Env, id string) (Session, error)
	// Recognize describes the file at path if its content is a transcript of this
	// harness.
	Recognize(path string) (Session, bool)
	// Read emits the events of a session's live branch, oldest first, with no partial
	// events. It leaves out rewound prompts and replies, but keeps their edits and
	// commands, because those did happen. It fills in the fields of s that need the whole
	// transcript, and returns how many records it could not read.
	Read(ctx context.Context, s *Session, emit func(event.Event)) (skipped int, err error)
}
