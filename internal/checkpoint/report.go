package checkpoint

import (
	"cmp"
	"slices"

	"handoff/internal/event"
	"handoff/internal/redact"
)

// A Report is everything that was read from a source, redacted but not shortened. It
// covers the main agent, without its subagents.
type Report struct {
	Harness     string            `json:"harness"`
	SessionID   string            `json:"session_id"`
	Dir         string            `json:"cwd"`
	Skipped     int               `json:"skipped_records"`
	Prompts     []ReportedPrompt  `json:"prompts"`
	FilesEdited []string          `json:"files_edited"`
	Todos       []event.Todo      `json:"todos"`
	Commands    []ReportedCommand `json:"commands"`
	Compactions struct {
		Auto    int `json:"auto"`
		Manual  int `json:"manual"`
		Unknown int `json:"unknown"`
	} `json:"compactions"`
}

// A ReportedPrompt is something that the user typed.
type ReportedPrompt struct {
	Text string `json:"text"`
}

// A ReportedCommand is a shell command and how it ended.
type ReportedCommand struct {
	Command  string        `json:"command"`
	Outcome  event.Outcome `json:"outcome"`
	ExitCode *int          `json:"exit_code"`
}

// A Reporter is a Builder that also keeps the data for a Report. That data has no size
// limit.
type Reporter struct {
	*Builder
}

// NewReporter returns a Reporter that redacts with r.
func NewReporter(r *redact.Redactor) Reporter {
	b := NewBuilder(r)
	b.report = new(Report)
	return Reporter{b}
}

// Report returns everything that was added. skipped is the number of records in source
// that were skipped.
func (r Reporter) Report(source Source, skipped int) Report {
	redactAll := func(s string) string { return stripCallIDs(r.redactor.String(stripEscapes(s))) }
	report := Report{
		Harness: source.Harness, SessionID: source.SessionID, Dir: source.Dir, Skipped: skipped, Compactions: r.report.Compactions,
		Prompts: []ReportedPrompt{}, FilesEdited: []string{}, Todos: append([]event.Todo{}, sanitizeTodos(r.redactor, r.report.Todos)...), Commands: []ReportedCommand{},
	}
	for _, p := range r.report.Prompts {
		report.Prompts = append(report.Prompts, ReportedPrompt{redactAll(p.Text)})
	}
	for _, c := range r.report.Commands {
		c.Command = redactAll(c.Command)
		report.Commands = append(report.Commands, c)
	}
	for _, file := range r.report.FilesEdited {
		report.FilesEdited = append(report.FilesEdited, redactAll(absolutePath(source.Dir, file)))
	}
	slices.Sort(report.FilesEdited)
	report.FilesEdited = slices.Compact(report.FilesEdited)
	return report
}

// addPrompt records s if it is a prompt. A reply starts no turn, so it is not listed.
func (r *Report) addPrompt(s Step) {
	if r != nil && s.Role() == Person && !s.Reply {
		r.Prompts = append(r.Prompts, ReportedPrompt{s.Text})
	}
}

// add records any event except a prompt. It does nothing if r is nil.
func (r *Report) add(e event.Event) {
	switch {
	case r == nil || e.Subagent:
	case e.Kind == event.Command:
		r.Commands = append(r.Commands, ReportedCommand{e.Text, cmp.Or(e.Outcome, event.Unknown), e.ExitCode})
	case e.Kind == event.Edit && e.Outcome == event.OK && e.Path != "":
		r.FilesEdited = append(r.FilesEdited, e.Path)
	case e.Kind == event.Plan && e.Text == "":
		r.Todos = slices.Clone(e.Todos)
	case e.Kind == event.Compaction && e.Trigger == event.Auto:
		r.Compactions.Auto++
	case e.Kind == event.Compaction && e.Trigger == event.Manual:
		r.Compactions.Manual++
	case e.Kind == event.Compaction:
		r.Compactions.Unknown++
	}
}
