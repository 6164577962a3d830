package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"handoff/internal/event"
	"handoff/internal/plumbing/parallel"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
)

// The limits on evidence. The newest records and all unresolved records are kept.
const (
	maxRecords               = 1000
	maxCommandBytes          = 4 << 10
	maxOutputBytes           = 64 << 10 // for one failure; other records get a quarter of this
	maxTotalOutput           = 1 << 20  // for all records that are not unresolved
	maxTotalUnresolvedOutput = 4 << 20  // for all unresolved records
)

// A record is evidence that may not have been redacted yet.
type record struct {
	Evidence
	finalized bool // Command, Lines and Output are redacted and within their limits
}

// An evidenceLog collects evidence within the limits.
type evidenceLog struct {
	redactor   *redact.Redactor
	records    []*record
	failures   failures[*record]
	stopError  *record // the latest error, if the agent has done nothing since
	count      int
	dropped    int
	addedBytes int // bytes added since the last trim
}

func (l *evidenceLog) add(segment int, e event.Event) {
	r := &record{Evidence: Evidence{Segment: segment, Kind: Error, Outcome: e.Outcome, ExitCode: e.ExitCode, Subagent: e.Subagent, Output: e.Output}}
	switch e.Kind {
	case event.Command:
		a := newAttempt(e)
		r.Kind, r.Command, r.Failed = a.kind, e.Text, a.failed
		if a.printsEnv {
			r.Output = ""
		}
		l.failures.add(a, r)
	case event.Error:
		r.Outcome, r.Failed, r.Output = event.Failed, true, e.Text
		if !e.Subagent {
			l.stopError = r
		}
	default: // a tool call is recorded only if it fails; a later success resolves it
		r.Command, r.Failed = e.Tool, e.Outcome == event.Failed
		if e.Kind == event.Edit {
			r.Command = "edit " + e.Path
		}
		l.failures.add(attempt{key: "\x00" + r.Command, failed: r.Failed, passed: e.Outcome == event.OK}, r)
		if !r.Failed {
			return
		}
	}
	l.appendRecord(r)
}

// inherit adds a record of an earlier checkpoint.
func (l *evidenceLog) inherit(e Evidence) {
	r := &record{Evidence: e, finalized: true}
	a := attempt{key: "\x00" + e.Command}
	if e.Kind != Error {
		a = newAttempt(event.Event{Text: e.Command})
	}
	a.failed, a.passed = e.Unresolved, !e.Failed && e.Outcome == event.OK
	if e.Command != "" {
		l.failures.add(a, r)
	} else if e.Unresolved {
		l.stopError = r
	}
	l.appendRecord(r)
}

func (l *evidenceLog) appendRecord(r *record) {
	l.count++
	r.ID = "e" + strconv.Itoa(l.count)
	l.records = append(l.records, r)
	l.addedBytes += len(r.Command) + len(r.Output)
	if l.addedBytes > maxTotalUnresolvedOutput || len(l.records) > 2*maxRecords {
		l.trim()
	}
}

// trim marks the unresolved records, and drops or shortens records to fit the limits.
func (l *evidenceLog) trim() {
	for _, r := range l.records {
		r.Unresolved = r == l.stopError
	}
	for _, f := range l.failures {
		f.value.Unresolved = true
	}
	var kept []*record
	commands, outputs, failedOutputs := 0, 0, 0
	for _, r := range slices.Backward(l.records) {
		commands += len(r.Command)
		if !r.Unresolved && len(kept) > 0 && (len(kept) >= maxRecords || commands > maxTotalUnresolvedOutput) {
			l.dropped++
			continue
		}
		kept = append(kept, r)
		if r.Unresolved {
			failedOutputs += len(r.Output)
			if failedOutputs > maxTotalUnresolvedOutput {
				l.finalize(r, maxOutputBytes/8)
			}
			continue
		}
		outputs += min(len(r.Output), maxTotalOutput/8)
		if outputs > maxTotalOutput {
			r.Output = ""
		} else if len(r.Output) > maxTotalOutput {
			l.finalize(r, maxOutputBytes)
		}
	}
	slices.Reverse(kept)
	l.records, l.addedBytes = kept, 0
}

// finalize redacts a record, and then cuts its output to limit.
func (l *evidenceLog) finalize(r *record, limit int) {
	if r.finalized {
		return
	}
	output := stripEscapes(r.Output)
	fits := len(output) <= limit
	r.Command, r.Output, r.finalized = sanitize(l.redactor, r.Command, maxCommandBytes), sanitize(l.redactor, output, limit), true
	if fits {
		output = r.Output
	}
	if r.Failed {
		for _, line := range importantLines(output) {
			s := output[line.from:line.to]
			if !fits {
				s = stripCallIDs(l.redactor.Substring(output, line.from, line.from+len(text.Head(s, maxOutputBytes))))
			}
			r.Lines = append(r.Lines, strings.Clone(text.CutMiddle(strings.TrimSpace(s), maxLineLength)))
		}
	} else if trimmed := strings.TrimSpace(r.Output); r.Kind != Command && trimmed != "" {
		r.Lines = []string{text.CutMiddle(strings.TrimSpace(trimmed[strings.LastIndexByte(trimmed, '\n')+1:]), maxLineLength)}
	}
}

func (l *evidenceLog) evidence() (list []Evidence) {
	l.trim()
	parallel.Each(len(l.records), func(i int) {
		r := l.records[i]
		if r.Failed {
			l.finalize(r, maxOutputBytes)
		} else {
			l.finalize(r, maxOutputBytes/4)
		}
		r.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(r.Command+"\n"+strings.Join(r.Lines, "\n")+"\n"+r.Output)))
	})
	for _, r := range l.records {
		list = append(list, r.Evidence)
	}
	return list
}

// sanitize makes s safe to store. The result is valid UTF-8 of at most limit bytes, with
// no secrets, terminal escapes or tool call ids.
func sanitize(r *redact.Redactor, s string, limit int) string {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\ufffd")
	}
	return stripCallIDs(r.Truncate(stripEscapes(s), limit))
}
