package claude

import (
	"cmp"
	"context"
	"io"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

type transcripts struct{}

// Read implements harness.TranscriptReader.
func (transcripts) Read(ctx context.Context, s *harness.Session, emit func(event.Event)) (int, error) {
	r := newReader(ctx, emit)
	r.subagents = findSubagents(s.Path)
	if err := r.read(s.Path); err != nil {
		return r.skipped, err
	}
	r.readOtherSubagents()
	r.info.fill(s)
	return r.skipped, context.Cause(ctx) // an interrupted subagent file only counts as skipped
}

// A reader decodes one transcript file.
type reader struct {
	*decoder
	ctx       context.Context
	out       func(event.Event)
	branches  *branchTracker
	info      sessionInfo
	subagents subagentFiles
	skipped   int
	// gitBranch is the latest that the entries name, and reportedBranch the latest in an event.
	gitBranch, reportedBranch string

	live       bool         // whether the current entry is on the live branch
	compaction *event.Event // a compaction whose summary has not been read yet
	retried    *event.Event // the error of a request that is being retried
}

func newReader(ctx context.Context, emit func(event.Event)) *reader {
	r := &reader{ctx: ctx, out: emit, branches: newBranchTracker()}
	r.decoder = newDecoder(r.filterAndEmit)
	return r
}

// filterAndEmit emits e unless it is partial. On a rewound branch, it emits only actions
// (commands, edits, compactions and to-do lists), not text.
func (r *reader) filterAndEmit(e event.Event) {
	isAction := e.Kind == event.Command || e.Kind == event.Edit || e.Kind == event.Compaction || e.Kind == event.Plan && e.Text == ""
	if !e.Partial && (r.live || isAction) {
		e.ID = ""
		if r.gitBranch != r.reportedBranch {
			e.Branch, r.reportedBranch = r.gitBranch, r.gitBranch
		}
		r.out(e)
	}
}

func (r *reader) read(path string) error {
	f, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := r.branches.scan(jsonl.WithContext(r.ctx, f)); err != nil {
		return err
	}
	// The file may be growing: both passes read the same bytes.
	size, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	skipped, err := jsonl.ParseParallel(jsonl.WithContext(r.ctx, io.NewSectionReader(f, 0, size)), (*entry).parse, r.handleEntry)
	r.skipped += skipped
	r.finish()
	return err
}

// finish emits everything that is still waiting for a later entry.
func (r *reader) finish() {
	r.flushCompaction("")
	r.flush(true)
	if r.retried != nil { // the session ended before the retries did
		r.out(*r.retried)
	}
}

func (r *reader) handleEntry(e *entry) {
	replayed, live := r.branches.classify(e)
	if replayed {
		return
	}
	if live {
		r.info.add(e)
		r.trackRetry(e)
	}
	if e.Type != "user" && e.Type != "assistant" && e.Subtype != "compact_boundary" && e.userContent() == nil {
		return
	}
	// In a subagent's own file every entry is a sidechain entry. Such a file is read like a
	// main session.
	r.live, r.now, r.dir, r.subagent = live, cmp.Or(e.time(), r.now), cmp.Or(e.Dir, r.dir), e.IsSidechain && r.info.isMain
	if !e.IsSidechain {
		r.gitBranch = cmp.Or(e.Branch, r.gitBranch)
	}
	m := &e.Message
	if summary := m.Content; e.Type == "user" && (e.IsSummary || len(summary) > 0 && isSummary(summary[0].Text)) {
		r.flushCompaction(summary.text())
		return
	}
	if !e.IsMeta {
		r.flushCompaction("")
	}
	switch {
	case e.Subtype == "compact_boundary":
		if !r.subagent {
			r.compaction = &event.Event{Kind: event.Compaction, Trigger: parseTrigger(e.Trigger), Time: r.now}
		}
	case e.IsAPIError:
		r.emitText(event.Error, m.Content.text())
	case e.Type == "assistant" && m.Model != syntheticModel:
		r.handleAssistant(m.Content)
	case e.Type != "assistant":
		r.handleUser(e)
	}
}

// trackRetry keeps the error of a request until the request is answered or given up.
func (r *reader) trackRetry(e *entry) {
	switch {
	case e.IsSidechain:
	case e.Subtype == "api_error" && e.Failure != "":
		r.retried = &event.Event{Kind: event.Error, Time: cmp.Or(e.time(), r.now), Text: e.Failure}
	case e.Type == "assistant":
		r.retried = nil
	}
}

// flushCompaction emits the pending compaction, if there is one.
func (r *reader) flushCompaction(summary string) {
	if c := r.compaction; c != nil {
		r.compaction = nil
		if r.live {
			c.Text = summary
		}
		r.out(*c)
	}
}

func (r *reader) handleUser(e *entry) {
	blocks := e.userContent()
	for _, b := range blocks {
		if b.Type == "tool_result" {
			r.readToolResult(b, &e.Detail)
		} else if hasAnyPrefix(strings.TrimSpace(b.Text), "<task-notification>", "<system-reminder>\n<task-notification>") {
			r.handleNotification(b.Text)
		}
	}
	if prompt := e.prompt(); prompt != "" {
		reply := blocks.has("tool_result")
		if e.Type == "user" && !reply {
			r.flush(false)
		}
		r.emit(event.Event{Kind: event.Prompt, Text: prompt, Reply: reply})
		r.emitText(event.Plan, e.Plan)
	} else if e.IsSidechain && e.Parent == "" && !r.info.isMain && !e.IsMeta && blocks.text() != "" {
		// A subagent's own file begins with what it was asked to do.
		r.filterAndEmit(event.Event{Kind: event.Prompt, Time: r.now, Subagent: true, Text: blocks.text()})
	}
}

func (r *reader) readToolResult(b block, d *resultDetail) {
	c := r.calls[b.ToolUseID].call
	if c == nil {
		return
	}
	if isSubagentReport(c.tool, d) {
		r.readSubagent(jsonl.As[string](d.AgentID))
	}
	r.handleToolResult(b, d, false)
	// The user's reply belongs to the main session, even when a subagent asked for it.
	if words := userReply(c, b, d); words != "" {
		r.filterAndEmit(event.Event{Kind: event.Prompt, Time: r.now, Text: words, Reply: true})
	}
}

// userReply returns the user's text in a call's result: the answers to its questions, or
// the feedback given when refusing it.
func userReply(c *call, b block, d *resultDetail) string {
	if b.IsError {
		output := b.Content.text()
		for _, marker := range []string{userFeedbackMarker, "reason for the rejection:"} {
			if before, words, ok := strings.Cut(output, marker); ok && isNotRunError(before) && !strings.HasPrefix(before, "Exit code") {
				words, _, _ = strings.Cut(words, "\n\nNote: The user's next message")
				words, _, _ = strings.Cut(words, "<system-reminder>")
				return userFeedback(strings.TrimSpace(words))
			}
		}
		return ""
	}
	if c.tool != "AskUserQuestion" {
		return ""
	}
	var lines []string
	answers := jsonl.As[map[string]string](d.Answers)
	for _, q := range c.input.Questions {
		if answer := answers[q.Question]; answer != "" {
			lines = append(lines, q.Question+" → "+answer)
		}
	}
	if lines != nil {
		return strings.Join(lines, "\n")
	}
	// Older versions have the answers only in the sentence that the model is told.
	told, _, _ := strings.Cut(b.Content.text(), ". You can now continue")
	return strings.TrimPrefix(strings.TrimPrefix(told, "User has answered your questions: "), "Your questions have been answered: ")
}

// handleNotification decodes the notification that a background command or subagent has
// ended.
func (r *reader) handleNotification(s string) {
	task := elementText(s, "task-id")
	r.finishBackgroundTask(task, elementText(s, "status"), elementText(s, "summary"))
	r.readSubagent(task)
	if _, rest, ok := strings.Cut(s, "<result>"); ok {
		r.emitSubagentReport(rest[:max(strings.LastIndex(rest, "</result>"), 0)])
	}
}
