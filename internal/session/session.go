// Package session finds and reads the sessions that the harnesses store
// themselves, whether or not handoff began them.
package session

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/account"
	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/service"
)

// A sessionDir is one place where a harness keeps its sessions.
type sessionDir struct {
	harness *harness.Harness
	env     harness.Env
	account string // empty if it belongs to no account
}

// sessionDirs returns each harness's default folder, its accounts' folders, and
// the folders that backends set. A broken config hides only the last kind.
func sessionDirs(s *service.Service) []sessionDir {
	var dirs []sessionDir
	for _, h := range all.Harnesses() {
		switch {
		case h.Transcripts == nil:
		case h.Accounts == nil:
			dirs = append(dirs, sessionDir{h, backend.UserGetenv, ""})
		default:
			dirs = append(dirs, sessionDir{h, backend.UserGetenv, account.Default})
			for _, id := range s.Accounts().HomeIDs(h.Type) {
				launch := harness.Launch{Env: append(os.Environ(), h.Accounts.HomeVar+"="+s.Accounts().Home(h.Type, id))}
				dirs = append(dirs, sessionDir{h, launch.Getenv, id})
			}
		}
	}
	backends, _ := backend.List(s)
	for _, b := range backends {
		setsFolder := false
		for name := range b.Env {
			setsFolder = setsFolder || strings.HasSuffix(name, "HOME") || strings.HasSuffix(name, "_DIR")
		}
		if setsFolder && b.Harness.Transcripts != nil {
			launch, _ := backend.Launch(s, b, ".") // its environment is set even if it is not installed
			dirs = append(dirs, sessionDir{b.Harness, launch.Getenv, ""})
		}
	}
	return dirs
}

// Find returns the session with an id, of one harness or, for "", of any.
func Find(s *service.Service, harnessType, id string) (harness.Session, bool) {
	for _, dir := range sessionDirs(s) {
		if harnessType != "" && harnessType != dir.harness.Type {
			continue
		}
		if found, err := dir.harness.Transcripts.Find(dir.env, id); err == nil {
			found.Account = dir.account
			return found, true
		}
	}
	return harness.Session{}, false
}

// FromFile returns the session whose transcript is the file at path.
func FromFile(path string) (harness.Session, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return harness.Session{}, err
	}
	for _, h := range all.Harnesses() {
		if h.Transcripts == nil {
			continue
		}
		if found, ok := h.Transcripts.Recognize(absolute); ok {
			return found, nil
		}
	}
	f, err := jsonl.Open(absolute) // its error explains why no reader could look inside
	if err != nil {
		return harness.Session{}, err
	}
	f.Close()
	return harness.Session{}, fmt.Errorf("%s yields nothing: it is no transcript of a harness that handoff can read\nFor a pasted chat, use --context.", path)
}

// Read emits the events of a session, as harness.TranscriptReader's Read does.
func Read(ctx context.Context, session *harness.Session, emit func(event.Event)) (skipped int, err error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return all.Lookup(session.Harness).Transcripts.Read(ctx, session, emit)
}

// CallerIDs returns, by harness, the ids of the sessions whose agents started this process. An
// agent that was started from another has the variables of both.
func CallerIDs() map[string]string {
	ids := map[string]string{}
	for _, h := range all.Harnesses() {
		if id := os.Getenv(h.SessionVar); id != "" && h.Transcripts != nil {
			ids[h.Type] = id
		}
	}
	return ids
}

// Newest returns the session that was written last, of those whose ids are given by harness.
func Newest(s *service.Service, ids map[string]string) (harness.Session, bool) {
	var sessions []harness.Session
	for harnessType, id := range ids {
		if found, ok := Find(s, harnessType, id); ok {
			sessions = append(sessions, found)
		}
	}
	if sessions == nil {
		return harness.Session{}, false
	}
	return slices.MinFunc(sessions, NewestFirst), true
}

// firstWrite is how long an agent may take to write a new session's transcript.
const firstWrite = time.Second

// Calling returns the session of the agent that runs this command.
func Calling(ctx context.Context, s *service.Service) (harness.Session, bool) {
	ids, deadline := CallerIDs(), time.Now().Add(firstWrite)
	for len(ids) > 0 && ctx.Err() == nil {
		if found, ok := Newest(s, ids); ok {
			return found, true
		}
		if time.Now().After(deadline) {
			s.Warnf("the session that runs this command, %s, has no transcript, so it is not the source", strings.Join(slices.Sorted(maps.Values(ids)), " or "))
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(firstWrite / 20):
		}
	}
	return harness.Session{}, false
}
