package checkpoint

import "strings"

// The markers and headings that identify a brief in a later transcript. They are a stored
// format.
const (
	// MarkerPrefix begins the start and end markers. It must not occur inside a brief.
	MarkerPrefix = "<!-- handoff "
	// PromptsHeading and NoteHeading are each followed by a fenced block of the user's text.
	PromptsHeading = "## What the person said"
	NoteHeading    = "## The person's note for you"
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

var promptLabel = lazyRegexp(`(?m)^\[\d+\] `)

// promptsInBrief returns the user's prompts and note as a brief quotes them.
func promptsInBrief(brief string) []string {
	section := func(heading string) string {
		_, rest, _ := strings.Cut(brief, Fence+"\n\n"+heading+"\n"+Fence+"\n")
		if rest == "" {
			// No fence precedes the first section, so look for its heading just before the first
			// fence.
			head, body, _ := strings.Cut(brief, "\n"+Fence+"\n")
			if strings.HasSuffix(head, heading) {
				rest = body
			}
		}
		quoted, _, _ := strings.Cut(rest, Fence)
		return quoted
	}
	return append(promptLabel().Split(section(PromptsHeading), -1), section(NoteHeading))
}

// IDFromPrompt returns the id of the checkpoint that the first brief in a prompt was
// made from, or "".
func IDFromPrompt(prompt string) string {
	_, id, _, _, _ := cutBrief(prompt)
	return id
}
