package ticket

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/plumbing/text"
)

// maxProblems is how many problems of one sort are named.
const maxProblems = 20

// slot matches the slots of rpiv-loop's template, and any numbered one. Other
// words in angle brackets, such as <MAC>, are what people write on purpose.
var slot = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\B<((?:[A-Z]+_)+\d+|NEXT_STEPS?|PROJECT_PATH|(?:HANDOFF|TICKET)_(?:RELATIVE_)?PATH|PROGRESS_FILES?|MEMORY_KEY)>`)
})

// Quoted returns text from elsewhere in a form that the gate takes for no slot.
func Quoted(s string) string { return slot().ReplaceAllString(s, "‹$1›") }

// Problems is an error that lists what keeps a ticket from passing the gate.
type Problems []string

func (p Problems) Error() string { return "\n  - " + strings.Join(p, "\n  - ") }

// Problems names all that keeps the ticket from passing the gate.
func (t *Ticket) Problems() Problems {
	problems := Problems{}
	report := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	if t.front == nil {
		report("the front matter is missing")
	} else {
		t.checkFront(report)
	}
	body := ParseBody(t.Body)
	checkPrompt(body, report)
	for _, kind := range []Kind{Summary, Next} {
		name, items := kind.heading(text.English), body.Items(kind)
		placeholders := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !IsPlaceholder(item) })
		for _, item := range placeholders[:min(len(placeholders), maxProblems)] {
			report("%s has the placeholder %q for an item", name, text.Line(unmarked(item), 60))
		}
		if len(items) == 0 {
			report("%s is missing, or has no item", name)
		}
	}
	slots := slot().FindAllString(t.Description()+"\n"+t.Body, maxProblems)
	slices.Sort(slots)
	for _, name := range slices.Compact(slots) {
		report("the slot %s is not filled in", name)
	}
	return problems
}

func (t *Ticket) checkFront(report func(string, ...any)) {
	for _, key := range []string{"description", "status", "created_at", "updated_at"} {
		switch value := t.front.get(key); {
		case value == "":
			report("the front matter has no %s", key)
		case key == "status" && t.checkStatus() != nil:
			report("the status %q is neither pending nor archived", text.Line(value, 40))
		case strings.HasSuffix(key, "_at") && t.front.time(key).IsZero():
			report("%s %q is not a time such as 2026-05-26T23:10:00", key, text.Line(value, 40))
		}
	}
}

func checkPrompt(body Body, report func(string, ...any)) {
	if body.index(Start) < 0 {
		report("Start here is missing")
		return
	}
	var cd, read bool
	for line := range strings.Lines(strings.ToLower(body.Prompt())) {
		line, _ = listItem(oneLine(line))
		cd = cd || strings.HasPrefix(line, "cd ")
		read = read || strings.HasPrefix(line, "read ") || strings.Contains(line, "读")
	}
	if !cd {
		report("Start here has no `cd` line")
	}
	if !read {
		report("Start here has no line that reads the ticket")
	}
	if consumed(body.Prompt()) == "" {
		report("Start here has no `%s PATH` line", consumeCommand)
	}
}
