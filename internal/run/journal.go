package run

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
	"handoff/internal/store"
)

const (
	// outputKept bounds a command's or tool's output in an event. The log has it all.
	outputKept = 64 << 10
	// progressWidth bounds a line of progress.
	progressWidth = 200
)

// A journal is the files that an attempt appends to.
type journal struct {
	log, events *os.File
	progress    []*os.File // of every attempt so far, since any of their ids follows the dispatch
	unfinished  string     // the last word of streamed text, which may be half of a secret
}

func (j *journal) open(dir home.Dir, r *store.Run) error {
	log, err1 := appendTo(dir.Log(r.ID, r.UUID))
	events, err2 := appendTo(dir.Events(r.ID))
	progress, err3 := appendTo(dir.Progress(r.ID))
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

func appendTo(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (s *Supervisor) write(f *os.File, data []byte) {
	_, err := f.Write(data)
	s.recorded(err)
}

// Say adds a line to the run's progress.
func (s *Supervisor) Say(format string, args ...any) {
	s.progress(text.Line(s.secrets.String(fmt.Sprintf(format, args...)), 2*progressWidth))
}

func (s *Supervisor) progress(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.journal.progress {
		s.write(f, []byte(time.Now().Format(time.TimeOnly)+" "+line+"\n"))
	}
}

// Announce adds the line of progress with which an agent starts.
func (s *Supervisor) Announce(session string) {
	if session == "" {
		s.progress("start\tSESSION=pending")
		return
	}
	s.progress("resume\tSESSION=" + text.Line(session, progressWidth))
}

// Started records the agent's process, so that it can be stopped after a crash.
func (s *Supervisor) Started(process proc.ID, argv []string) {
	s.Update(func(r *store.Run) { r.State.Agent = process })
	s.progress(commandLine + text.Line(s.secrets.String("cd "+text.ShellQuote(s.Run().Cwd)+" && "+text.ShellLine(argv)), 4000))
}

// commandLine starts the line of progress that only --verbose shows.
const commandLine = "CMD: "

// Log appends to the raw log.
func (s *Supervisor) Log(line []byte) {
	line = s.secrets.Bytes(line)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.journal.log, append(line[:len(line):len(line)], '\n'))
}

// Session records the session that the run is in, and the model if the harness chose it.
func (s *Supervisor) Session(id, model string) {
	before := s.Run()
	if before.SessionID == id && (model == "" || before.Model != "") {
		return
	}
	s.Update(func(r *store.Run) { r.SessionID, r.Model = id, cmp.Or(r.Model, model) })
	if before.SessionID != id {
		s.Say("session %s", id)
	}
}

// Emit appends an event, and describes it in the progress.
func (s *Supervisor) Emit(e event.Event) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e = s.wholeWords(e)
	if e.Partial && e.Text == "" && e.ID == "" {
		return
	}
	e.Text, e.Output = s.secrets.String(e.Text), text.CutMiddle(s.secrets.String(e.Output), outputKept)
	line, err := jsonl.Encode(e)
	s.recorded(err)
	s.mu.Lock()
	s.write(s.journal.events, s.secrets.Bytes(line))
	verifying := s.run.Takeover == store.Verifying
	s.mu.Unlock()

	if verifying && e.Kind != event.Prompt && e.Kind != event.Error && e.Kind != event.Usage && e.Kind != event.Compaction {
		s.Update(func(r *store.Run) { r.Takeover = store.Active })
	}
	s.noteAnswer(e)
	if summary := Describe(e); summary != "" {
		s.progress(text.Line(s.secrets.String(summary), progressWidth))
	}
}

// wholeWords holds back the last word of streamed text until the next piece, so
// that no secret is stored in two halves.
func (s *Supervisor) wholeWords(e event.Event) event.Event {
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
