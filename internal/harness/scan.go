package harness

import (
	"context"
	"errors"
	"os"
	"slices"

	"handoff/internal/event"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/plumbing/stamp"
)

// A TranscriptScanner reads stored sessions for an index, which looks at all of them often
// and reads only what has changed.
type TranscriptScanner interface {
	// List returns every transcript, also those of subagents, without reading any.
	List(ctx context.Context, env Env) ([]Transcript, error)
	// Scan emits the events of a transcript that follow a bookmark, or all of them for the
	// zero Bookmark. It returns ErrRescan if what follows changes the meaning of what came
	// before, as a rewind does.
	//
	// It differs from Read in three ways. It leaves out what is in another Transcript of the
	// list. It need not wait for the outcome of a command in the background. And it emits a
	// Usage event for each response, also a rewound one, with the model in its Basis. Copies
	// of a response have the same ID, or else no ID and the same time and tokens.
	Scan(ctx context.Context, t Transcript, from Bookmark, to Sink) (Scanned, error)
}

// A Transcript is the stored form of one session, or of one subagent's part in it.
type Transcript struct {
	Path  string
	ID    string // the session's, if Path holds several
	Title string // the session's, if it is kept elsewhere
	Size  int64
	Stamp stamp.Stamp // changes whenever the result of Scan may
}

// A Bookmark is a place in a transcript's file from which Scan can go on.
type Bookmark struct {
	Offset int64
	// State is what the reader knows there. It holds nothing that anybody said. Scan gives
	// a value that can be encoded as JSON, and takes that JSON as a jsonl.Raw.
	State any
}

// A Sink receives what Scan reads.
type Sink interface {
	Emit(event.Event)
	// Mark says that a scan from b would emit exactly the events that follow, except that it
	// does not know the earlier to-do list. A format that must be read whole never calls it.
	Mark(b Bookmark)
}

// A SubagentSink marks every event as a subagent's. A subagent's own transcript reads like
// a main one, in which its task would pass for the person's words.
type SubagentSink struct{ Sink }

// Emit implements Sink.
func (s SubagentSink) Emit(e event.Event) {
	e.Subagent = !e.Reply
	s.Sink.Emit(e)
}

// Scanned describes the session that a transcript belongs to. Its ID is empty if the file
// is no transcript.
type Scanned struct {
	Session
	Hidden bool // it is a subagent's, or is empty, so it does not make the session exist
	// Unnamed means that Title is only the start of the file's first prompt, which may have been
	// rewound. The true title is the start of the first prompt that a whole scan emits.
	Unnamed bool
}

// ErrRescan reports that a transcript must be scanned from its start.
var ErrRescan = errors.New("the transcript must be read from its start")

// ListFiles returns a Transcript for each path that is a file. related, if not nil, names
// the other files that a scan of it reads.
func ListFiles(ctx context.Context, paths []string, related func(path string) []string) ([]Transcript, error) {
	list := make([]Transcript, len(paths))
	parallel.Each(len(paths), func(i int) {
		info, err := os.Stat(paths[i])
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		list[i] = Transcript{Path: paths[i], Size: info.Size(), Stamp: stamp.New.File(info)}
		if related == nil {
			return
		}
		for _, path := range related(paths[i]) {
			if info, err := os.Stat(path); err == nil {
				list[i].Stamp = list[i].Stamp.File(info)
			}
		}
	})
	return slices.DeleteFunc(list, func(t Transcript) bool { return t.Path == "" }), context.Cause(ctx)
}

// Response returns the Usage event that Scan emits for one response of a model.
func Response(id, model string, tokens event.Tokens) event.Event {
	return event.Event{Kind: event.Usage, ID: id, Usage: &tokens, Basis: event.Basis{Model: model}}
}
