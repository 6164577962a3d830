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

// The bounds on evidence. The newest is kept, and whatever is unresolved.
const (
	maxRecords       = 1000
	maxCommand       = 4 << 10
	maxOutput        = 64 << 10 // of a failure; a quarter of it otherwise
	maxOutputs       = 1 << 20  // of all that is not unresolved
	maxFailedOutputs = 4 << 20  // of all that is
)

// A record is evidence that may not have been redacted yet.
type record struct {
	Evidence
	sealed bool // Command, Lines and Output are redacted and bounded
}

// A ledger collects evidence within the bounds.
type ledger struct {
	redactor *redact.Redactor
	records  []*record
	failures failures[*record]
	stopped  *record // an error that the agent has not worked past
	count    int
	dropped  int
	grown    int // bytes added since the last trim
}

func (l *ledger) add(leg int, e event.Event) {
	r := &record{Evidence: Evidence{Leg: leg, Kind: Error, Outcome: e.Outcome, ExitCode: e.ExitCode, Subagent: e.Subagent, Output: e.Output}}
	switch e.Kind {
	case event.Command:
		a := judge(e)
		r.Kind, r.Command, r.Failed = a.kind, e.Text, a.failed
		if a.private {
			r.Output = ""
		}
		l.failures.add(a, r)
	case event.Error:
		r.Outcome, r.Failed, r.Output = event.Failed, true, e.Text
		if !e.Subagent {
			l.stopped = r
		}
	default: // a tool is evidence only when it fails, and until it works
		r.Command, r.Failed = e.Tool, e.Outcome == event.Failed
		if e.Kind == event.Edit {
			r.Command = "edit " + e.Path
		}
		l.failures.add(attempt{key: "\x00" + r.Command, failed: r.Failed, passed: e.Outcome == event.OK}, r)
		if !r.Failed {
			return
		}
	}
	l.keep(r)
}

// inherit adds a record of an earlier checkpoint.
func (l *ledger) inherit(e Evidence) {
	r := &record{Evidence: e, sealed: true}
	a := attempt{key: "\x00" + e.Command}
	if e.Kind != Error {
		a = judge(event.Event{Text: e.Command})
	}
	a.failed, a.passed = e.Unresolved, !e.Failed && e.Outcome == event.OK
	if e.Command != "" {
		l.failures.add(a, r)
	} else if e.Unresolved {
		l.stopped = r
	}
	l.keep(r)
}

func (l *ledger) keep(r *record) {
	l.count++
	r.ID = "e" + strconv.Itoa(l.count)
	l.records = append(l.records, r)
	l.grown += len(r.Command) + len(r.Output)
	if l.grown > maxFailedOutputs || len(l.records) > 2*maxRecords {
		l.trim()
	}
}

// trim marks what is unresolved, and brings the records back within bounds.
func (l *ledger) trim() {
	for _, r := range l.records {
		r.Unresolved = r == l.stopped
	}
	for _, f := range l.failures {
		f.value.Unresolved = true
	}
	var kept []*record
	commands, outputs, failedOutputs := 0, 0, 0
	for _, r := range slices.Backward(l.records) {
		commands += len(r.Command)
		if !r.Unresolved && len(kept) > 0 && (len(kept) >= maxRecords || commands > maxFailedOutputs) {
			l.dropped++
			continue
		}
		kept = append(kept, r)
		if r.Unresolved {
			failedOutputs += len(r.Output)
			if failedOutputs > maxFailedOutputs {
				l.seal(r, maxOutput/8)
			}
			continue
		}
		outputs += min(len(r.Output), maxOutputs/8)
		if outputs > maxOutputs {
			r.Output = ""
		} else if len(r.Output) > maxOutputs {
			l.seal(r, maxOutput)
		}
	}
	slices.Reverse(kept)
	l.records, l.grown = kept, 0
}

// seal redacts a record, and then cuts its output to limit.
func (l *ledger) seal(r *record, limit int) {
	if r.sealed {
		return
	}
	output := stripEscapes(r.Output)
	whole := len(output) <= limit
	r.Command, r.Output, r.sealed = clean(l.redactor, r.Command, maxCommand), clean(l.redactor, output, limit), true
	if whole {
		output = r.Output
	}
	if r.Failed {
		for _, at := range telling(output) {
			s := output[at.from:at.to]
			if !whole {
				s = stripCallIDs(l.redactor.Part(output, at.from, at.from+len(text.Head(s, maxOutput))))
			}
			r.Lines = append(r.Lines, strings.Clone(text.CutMiddle(strings.TrimSpace(s), maxLineLength)))
		}
	} else if verdict := strings.TrimSpace(r.Output); r.Kind != Command && verdict != "" {
		r.Lines = []string{text.CutMiddle(strings.TrimSpace(verdict[strings.LastIndexByte(verdict, '\n')+1:]), maxLineLength)}
	}
}

func (l *ledger) evidence() (list []Evidence) {
	l.trim()
	parallel.Each(len(l.records), func(i int) {
		r := l.records[i]
		if r.Failed {
			l.seal(r, maxOutput)
		} else {
			l.seal(r, maxOutput/4)
		}
		r.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(r.Command+"\n"+strings.Join(r.Lines, "\n")+"\n"+r.Output)))
	})
	for _, r := range l.records {
		list = append(list, r.Evidence)
	}
	return list
}

// clean returns at most limit bytes of s, fit to be stored.
func clean(r *redact.Redactor, s string, limit int) string {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\ufffd")
	}
	return stripCallIDs(r.Cut(stripEscapes(s), limit))
}
