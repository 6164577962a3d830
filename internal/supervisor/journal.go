package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
)

const (
	// maxOutput bounds a command's or tool's output in an event. The raw log has all of it.
	maxOutput = 64 << 10
	// progressWidth bounds a line of progress.
	progressWidth = 200
)

// A journal is the files that an attempt appends to.
type journal struct {
	log, events *os.File
	progress    []*os.File // of every attempt so far, so that any of their ids can be used to follow the job
	unfinished  string     // the last word of streamed text, which may be half of a secret
}

func (j *journal) open(dir home.Dir, r *store.Run) error {
	log, err1 := run.OpenForAppend(dir.Log(r.ID, r.UUID))
	events, err2 := run.OpenForAppend(dir.Events(r.ID))
	progress, err3 := run.OpenForAppend(dir.Progress(r.ID))
	j.log.Close()
	j.events.Close()
	j.log, j.events, j.progress = log, events, append(j.progress, progress)
	return errors.Join(err1, err2, err3)
}

func (j *journal) close() {
	for _, f := range append(j.progress, j.log, j.events) {
		f.Close()
	}
}

func (s *supervisor) write(f *os.File, data []byte) {
	_, err := f.Write(data)
	s.abortIfUnrecorded(err)
}

// progressf adds a line to the run's progress.
func (s *supervisor) progressf(format string, args ...any) {
	s.progress(text.Line(s.secrets.String(fmt.Sprintf(format, args...)), 2*progressWidth))
}

func (s *supervisor) progress(line string) { s.progressAt(time.Now(), line) }

func (s *supervisor) progressAt(at time.Time, line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.journal.progress {
		s.write(f, []byte(at.Format(time.TimeOnly)+" "+line+"\n"))
	}
}

// announce adds the line of progress with which an agent starts.
func (s *supervisor) announce(session string) {
	if session == "" {
		s.progress("start\tSESSION=pending")
		return
	}
	s.progress("resume\tSESSION=" + text.Line(session, progressWidth))
}

// Started records the agent's process, so that it can be stopped after a crash.
func (s *supervisor) Started(process proc.ID, argv []string) {
	s.update(func(r *store.Run) { r.State.Agent = process })
	s.progress(run.CommandLinePrefix + text.Line(s.secrets.String("cd "+text.ShellQuote(s.current().Cwd)+" && "+text.ShellLine(argv)), 4000))
}

// Log appends to the raw log.
func (s *supervisor) Log(line []byte) {
	line = s.secrets.Bytes(line)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.journal.log, append(line[:len(line):len(line)], '\n'))
}

// Session records the session that the run is in, and the model if the harness chose it.
func (s *supervisor) Session(id, model string) {
	before := s.current()
	if before.SessionID == id && (model == "" || before.Model != "") {
		return
	}
	s.update(func(r *store.Run) { r.SessionID, r.Model = id, cmp.Or(r.Model, model) })
	if before.SessionID != id {
		s.progressf("session %s", id)
	}
}

// Emit appends an event, and describes it in the progress.
func (s *supervisor) Emit(e event.Event) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e = s.holdBackLastWord(e)
	if e.Partial && e.Text == "" && e.ID == "" {
		return
	}
	e.Text, e.Output = s.secrets.String(e.Text), text.CutMiddle(s.secrets.String(e.Output), maxOutput)
	line, err := jsonl.Encode(e)
	s.abortIfUnrecorded(err)
	s.mu.Lock()
	s.write(s.journal.events, s.secrets.Bytes(line))
	verifying := s.run.Takeover == store.Verifying
	s.mu.Unlock()

	if verifying && e.Kind != event.Prompt && e.Kind != event.Error && e.Kind != event.Usage && e.Kind != event.Compaction {
		s.update(func(r *store.Run) { r.Takeover = store.Active })
	}
	s.noteConnectedServer(e)
	if summary := run.Describe(e); summary != "" {
		s.progress(text.Line(s.secrets.String(summary), progressWidth))
	}
}

// holdBackLastWord keeps the last word of streamed text until the next piece comes, so
// that no secret is stored in two halves.
func (s *supervisor) holdBackLastWord(e event.Event) event.Event {
	if e.Kind != event.Message && e.Kind != event.Reasoning {
		return e
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !e.Partial {
		s.journal.unfinished = ""
		return e
	}
	all := s.journal.unfinished + e.Text
	e.Text = strings.TrimRightFunc(all, func(r rune) bool { return r > ' ' && r <= '~' })
	s.journal.unfinished = all[len(e.Text):]
	return e
}
