package checkpoint

import "strings"

// The marks and headings by which a brief is known again in a later transcript.
// They are a stored format.
const (
	// MarkPrefix begins both marks. It must not occur inside a brief.
	MarkPrefix = "<!-- handoff "
	// WordsHeading and NoteHeading each stand over a Fence of the person's words.
	WordsHeading = "## What the person said"
	NoteHeading  = "## The person's note for you"
	// Fence opens and closes quoted history. It must not occur inside it.
	Fence = "`````"

	opening = MarkPrefix + "brief "
	closing = MarkPrefix + "end -->"
)

// Enclose marks a brief as handoff's, and as being of the checkpoint id, which
// may be empty. A Builder that meets it in a prompt keeps only the text around it.
func Enclose(id, brief string) string {
	return opening + id + " -->\n" + brief + closing + "\n"
}

// cutBrief splits a prompt around the first brief in it.
func cutBrief(prompt string) (before, id, brief, after string, found bool) {
	before, rest, opened := strings.Cut(prompt, opening)
	id, rest, named := strings.Cut(rest, "-->")
	brief, after, closed := strings.Cut(rest, closing)
	if !opened || !named || !closed || strings.Contains(id, "\n") {
		return prompt, "", "", "", false
	}
	return before, strings.TrimSpace(id), strings.ReplaceAll(brief, "\r\n", "\n"), after, true
}

var promptLabel = lazy(`(?m)^\[\d+\] `)

// wordsIn returns the person's words as a brief quotes them.
func wordsIn(brief string) []string {
	section := func(heading string) string {
		_, rest, _ := strings.Cut(brief, Fence+"\n\n"+heading+"\n"+Fence+"\n")
		if rest == "" {
			// The first section follows no fence, and so can only be sought before one.
			head, body, _ := strings.Cut(brief, "\n"+Fence+"\n")
			if strings.HasSuffix(head, heading) {
				rest = body
			}
		}
		quoted, _, _ := strings.Cut(rest, Fence)
		return quoted
	}
	return append(promptLabel().Split(section(WordsHeading), -1), section(NoteHeading))
}

// BriefIn returns the id of the checkpoint that the first brief in a prompt was
// made from, or "".
func BriefIn(prompt string) string {
	_, id, _, _, _ := cutBrief(prompt)
	return id
}
