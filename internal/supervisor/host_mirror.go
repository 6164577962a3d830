package supervisor

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/host"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/transfer"
)

// A mirror copies a host's job into the supervisor's, over one connection. Each of the
// host's attempts becomes a run here. Events are copied line for line, so the files
// themselves say where to go on after a cut or a crash.
type mirror struct {
	*supervisor
	cursor   host.Cursor
	ids      map[string]string   // the id here of each of the host's runs
	relocate func(string) string // from the host's worktree to the one here
}

func (s *supervisor) newMirror() (*mirror, error) {
	r := s.current()
	remote := r.State.Remote
	m := &mirror{supervisor: s, ids: map[string]string{}, relocate: transfer.Relocator([]string{remote.Worktree}, r.Worktree),
		cursor: host.Cursor{Run: r.HostRun}}
	t, err := s.store.Task(r.Task)
	if err != nil {
		return nil, err
	}
	for _, attempt := range t {
		if attempt.Host == r.Host {
			m.ids[attempt.HostRun] = attempt.ID
		}
	}
	if m.cursor.Events, err = run.CountWholeLines(s.store.Home.Events(r.ID)); err != nil {
		return nil, err
	}
	lines, err := run.CountWholeLines(s.store.Home.Progress(remote.Sender))
	m.cursor.Progress = max(0, lines-remote.OwnLines)
	return m, err
}

// watch copies the job until it has ended there.
func (m *mirror) watch(ctx context.Context) (host.Ending, error) {
	ctx, stop := context.WithCancel(ctx)
	var forwarding sync.WaitGroup
	defer forwarding.Wait()
	defer stop()
	forwarding.Go(func() { m.forwardMessages(ctx) })
	return m.conn.Watch(ctx, m.cursor, m.apply)
}

// forwardMessages passes on a cancel and the person's answers. Each stays in its file here,
// and the host ignores a repeat, so one that is lost goes with the next connection.
func (m *mirror) forwardMessages(ctx context.Context) {
	for {
		r := m.current()
		if m.lock.CancelRequested() {
			_ = m.conn.Call(ctx, host.Cancel, host.RunRef{Run: r.State.Remote.Lead}, nil)
		} else if r.Pending != nil {
			if answer, err := m.lock.ReadAnswer(r.Pending.ID); err == nil {
				answer.Text = m.secrets.String(answer.Text)
				_ = m.conn.Call(ctx, host.Decide, host.Decision{Run: r.HostRun, Request: r.Pending.ID, Answer: answer}, nil)
			}
		}
		if m.sleep(ctx) != nil {
			return
		}
	}
}

func (m *mirror) apply(u host.Update) error {
	m.copyEvents(u.Events)
	m.copyProgress(u.Progress, u.ZoneOffset)
	if u.Run == nil {
		return nil
	}
	theirs, err := m.asText(u.Run)
	if err != nil {
		return err
	}
	if previous := m.current().HostError; previous != "" && previous != store.Reconnecting {
		m.hostProgressf("host %s is back", m.conn.Name)
		m.update(func(r *store.Run) { r.HostError = "" })
	}
	m.ids[theirs.Task] = m.current().Task
	m.copyRun(theirs, u.Began)
	if u.Next == nil {
		return nil
	}
	next, err := m.asText(u.Next)
	if err != nil {
		return err
	}
	return m.continueAs(theirs, next, u.NextPrompt)
}

func (m *mirror) copyEvents(lines []string) {
	var data []byte
	for _, line := range lines {
		copied, err := transfer.RewriteStrings([]byte(strings.ReplaceAll(line, "\n", " ")), m.relocate)
		if err != nil {
			copied = nil // a line that a crash cut short still counts
		}
		data = append(append(data, copied...), '\n')
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.write(m.journal.events, m.secrets.Bytes(data))
}

// copyProgress adds lines of progress, with their times in this machine's zone.
func (m *mirror) copyProgress(lines []string, zoneOffset int) {
	_, ownOffset := time.Now().Zone()
	for _, line := range lines {
		clock, message, _ := strings.Cut(line, " ")
		at, _ := time.Parse(time.TimeOnly, clock) // any other text shows as midnight
		message = strings.ReplaceAll(text.EscapeControls(text.Head(m.withOwnIDs(message), 4000)), "\n", " ")
		m.progressAt(at.Add(time.Duration(ownOffset-zoneOffset)*time.Second), m.secrets.String(message))
	}
}

// asText returns a host's run with each of its strings made safe to show.
func (m *mirror) asText(theirs *store.Run) (*store.Run, error) {
	data, err := json.Marshal(theirs)
	if err != nil {
		return nil, err
	}
	if data, err = transfer.RewriteStrings(data, m.text); err != nil {
		return nil, err
	}
	safe := new(store.Run)
	return safe, json.Unmarshal(data, safe)
}

func (m *mirror) text(s string) string { return text.EscapeControls(m.secrets.String(m.relocate(s))) }

// hostName returns a name that a host gave as one word.
func hostName(s string) string { return strings.ReplaceAll(text.Line(s, 100), " ", "_") }

func (m *mirror) withOwnIDs(s string) string { return m.conn.ReplaceIDs(s, m.ids) }

// copyRun makes the current attempt like the host's. It does not end it.
func (m *mirror) copyRun(theirs *store.Run, began bool) {
	before, status := m.current(), store.Running
	if theirs.Status == store.Queued || theirs.Status == store.Waiting {
		status = theirs.Status
	}
	if theirs.Pending != nil && (status != store.Waiting || uuid.Validate(theirs.Pending.ID) != nil) { // the id names a file here
		theirs.Pending = nil
	}
	change := func(r *store.Run) {
		r.Backend, r.Harness, r.HostSeenAt = hostName(theirs.Backend), hostName(theirs.Harness), time.Now()
		r.Model, r.Pro, r.Effort, r.Account = hostName(theirs.Model), theirs.Pro, hostName(theirs.Effort), hostName(theirs.Account)
		if slices.Contains(access.Levels, theirs.Access) && !theirs.Access.Exceeds(accessLimit(r)) {
			r.Access = theirs.Access
		}
		r.Pending, r.WaitingUntil, r.Usage, r.Label, r.Servers = theirs.Pending, theirs.WaitingUntil, theirs.Usage, theirs.Label, theirs.Servers
		r.Check, r.Review = store.CheckResult(hostName(string(theirs.Check))), store.Verdict(hostName(string(theirs.Review)))
		r.ChangedFiles = slices.DeleteFunc(theirs.ChangedFiles, func(name string) bool { return !filepath.IsLocal(name) })
		r.IgnoredFiles, r.Warnings = theirs.IgnoredFiles, theirs.Warnings
		if r.Checkpoint != "" && theirs.Takeover != "" {
			r.Takeover = store.Takeover(hostName(string(theirs.Takeover)))
		}
		if began && r.State.Began.IsZero() {
			r.State.Began = time.Now()
		}
		if theirs.Ended() {
			r.State.Remote.EndedAt = *theirs.EndedAt
		} else {
			r.HostError = ""
		}
	}
	asksAnew := theirs.Pending != nil && (before.Pending == nil || before.Pending.ID != theirs.Pending.ID)
	if status != before.Status || asksAnew {
		m.setStatus(status, change)
	} else {
		m.update(change)
	}
}

// continueAs ends the current attempt as the host's has ended, and begins a copy of the next.
func (m *mirror) continueAs(theirs, theirNext *store.Run, prompt string) error {
	ended := m.current()
	next, err := m.nextOnHost(ended, theirNext.Title)
	if err != nil {
		return err
	}
	next.Backend, next.Harness, next.HostRun, next.HostError = hostName(theirNext.Backend), hostName(theirNext.Harness), hostName(theirNext.ID), ended.HostError
	next.State.Remote, next.State.Before = ended.State.Remote, ended.State.Before
	next.State.Remote.EndedAt, next.StartedAt = time.Time{}, run.EndTime(ended)
	m.ids[next.HostRun], m.job.Prompt = next.ID, m.text(prompt)
	if !slices.Contains(transient, theirs.ErrorKind) {
		m.job.Retry.FailedChecks++
	}
	if err := m.continueWith(next, "", m.failure(event.Failure{Kind: theirs.ErrorKind, Message: theirs.Error, Next: theirs.NextStep})); err != nil {
		return err
	}
	if slices.Contains(transient, theirs.ErrorKind) && next.Backend != ended.Backend {
		m.store.Announce(m.current(), store.Failover)
	}
	return nil
}

// outcome returns the job's answer, and the error that it ended with.
func (m *mirror) outcome(ending host.Ending) (string, error) {
	answer := m.secrets.String(m.relocate(ending.Answer))
	switch ending.Status {
	case store.Success:
		return answer, nil
	case store.Interrupted:
		return answer, hostFailure{run.ErrInterrupted}
	}
	return answer, hostFailure{m.failure(ending.Failure)}
}

func (m *mirror) failure(theirs event.Failure) error {
	f := &event.Failure{Kind: event.ErrorKind(hostName(string(theirs.Kind))), Message: m.withOwnIDs(m.text(theirs.Message)), Next: m.withOwnIDs(m.text(theirs.Next))}
	if slices.Contains([]event.ErrorKind{event.Auth, event.Model, event.NotInstalled, event.Network}, f.Kind) {
		f.Next = "The backend is that of host " + m.conn.Name + ", so mend it there. " + f.Next
	}
	return f
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
