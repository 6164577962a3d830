package checkpoint

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/event"
)

// The markers and headings that identify a brief in a later transcript. They are a stored
// format.
const (
	// MarkerPrefix begins the start and end markers. It must not occur inside a brief.
	MarkerPrefix = "<!-- handoff "
	// StatusHeading and HistoryHeading are each followed by a fenced block of entries that begin
	// with labels. NoteHeading is followed by a fenced block with the note of the switch.
	StatusHeading  = "## Where the work stands"
	HistoryHeading = "## What the person said and the agent did, in order"
	NoteHeading    = "## The note for you"
	// Moved stands in the history for a text that the brief has given earlier.
	Moved = "(given above)"
	// Fence opens and closes quoted history. It must not occur inside it.
	Fence = "`````"

	startMarker = MarkerPrefix + "brief "
	endMarker   = MarkerPrefix + "end -->"
)

// WrapBrief puts the start and end markers around a brief. id names the brief's checkpoint,
// and may be empty. A Builder that finds a marked brief in a prompt does not record the
// brief as the user's text.
func WrapBrief(id, brief string) string {
	return startMarker + id + " -->\n" + brief + endMarker + "\n"
}

// cutBrief splits a prompt around the first brief in it.
func cutBrief(prompt string) (before, id, brief, after string, found bool) {
	before, rest, opened := strings.Cut(prompt, startMarker)
	id, rest, hasID := strings.Cut(rest, "-->")
	brief, after, closed := strings.Cut(rest, endMarker)
	if !opened || !hasID || !closed || strings.Contains(id, "\n") {
		return prompt, "", "", "", false
	}
	return before, strings.TrimSpace(id), strings.ReplaceAll(brief, "\r\n", "\n"), after, true
}

// label matches the start of an entry in a brief's fences, such as "[person 3] " or "[agent] ".
var label = lazyRegexp(`(?m)^\[(person|note|request|agent|subagent|summary|plan|todo|ran|check|running|edit|tool|error|progress|folder|git|files)(?: (\d+))?(?:[ ,][^\]\n]*)?\]`)

// EscapeLabels indents each line of s that would look like the start of an entry. Then no
// text can pass for the person's words.
func EscapeLabels(s string) string {
	if !strings.HasPrefix(s, "[") && !strings.Contains(s, "\n[") {
		return s
	}
	return label().ReplaceAllString(s, " $0")
}

// promptsInBrief returns the prompts and notes that a brief quotes, in the order of their
// numbers.
func promptsInBrief(brief string) (prompts []Step) {
	parts := strings.Split(brief, "\n"+Fence+"\n")
	numbered := map[int]Step{}
	var note []Step
	for i := 1; i < len(parts); i += 2 {
		heading, quoted := parts[i-1], parts[i]
		switch {
		case strings.HasSuffix(heading, NoteHeading) || strings.HasSuffix(heading, v1NoteHeading):
			note = []Step{{Kind: event.Prompt, Note: true, Text: quoted}}
		case strings.HasSuffix(heading, v1PromptsHeading):
			for _, prompt := range v1PromptLabel().Split(quoted, -1) {
				prompts = append(prompts, Step{Kind: event.Prompt, Text: prompt})
			}
		case strings.HasSuffix(heading, StatusHeading) || strings.HasSuffix(heading, HistoryHeading):
			readEntries(quoted, numbered)
		}
	}
	for _, n := range slices.Sorted(maps.Keys(numbered)) {
		prompts = append(prompts, numbered[n])
	}
	return append(prompts, note...)
}

// readEntries adds the prompts and notes among the entries of a fence to numbered.
func readEntries(quoted string, numbered map[int]Step) {
	labels := append(label().FindAllStringSubmatchIndex(quoted, -1), []int{len(quoted)})
	for i, at := range labels[:len(labels)-1] {
		kind, body := quoted[at[2]:at[3]], strings.TrimSpace(quoted[at[1]:labels[i+1][0]])
		if oneOf(kind, "person", "note") && at[4] >= 0 && body != Moved {
			n, _ := strconv.Atoi(quoted[at[4]:at[5]])
			numbered[n] = Step{Kind: event.Prompt, Note: kind == "note", Text: body}
		}
	}
}

// IDFromPrompt returns the id of the checkpoint that the first brief in a prompt was
// made from, or "".
func IDFromPrompt(prompt string) string {
	_, id, _, _, _ := cutBrief(prompt)
	return id
}
