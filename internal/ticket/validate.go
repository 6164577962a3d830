package ticket

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/plumbing/text"
)

// maxProblems is how many problems of one kind are reported.
const maxProblems = 20

// templateVariable matches the variables of rpiv-loop's template, and any numbered
// variable such as <STEP_2>. It does not match other words in angle brackets, such as
// <MAC>, because people write those on purpose.
var templateVariable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\B<((?:[A-Z]+_)+\d+|NEXT_STEPS?|PROJECT_PATH|(?:HANDOFF|TICKET)_(?:RELATIVE_)?PATH|PROGRESS_FILES?|MEMORY_KEY)>`)
})

// EscapeTemplateVariables changes text from another source so that validation does not mistake any of it
// for an unfilled template variable.
func EscapeTemplateVariables(s string) string {
	return templateVariable().ReplaceAllString(s, "‹$1›")
}

// Problems is an error that lists the reasons why a ticket is not valid.
type Problems []string

func (p Problems) Error() string { return "\n  - " + strings.Join(p, "\n  - ") }

// Problems validates the ticket and returns all problems that it finds.
func (t *Ticket) Problems() Problems {
	problems := Problems{}
	report := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	if t.frontMatter == nil {
		report("the front matter is missing")
	} else {
		t.checkFrontMatter(report)
	}
	body := ParseBody(t.Body)
	checkPrompt(body, report)
	for _, kind := range []Kind{Summary, Next} {
		name, items := kind.heading(text.English), body.Items(kind)
		placeholders := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !IsPlaceholder(item) })
		for _, item := range placeholders[:min(len(placeholders), maxProblems)] {
			report("%s has the placeholder %q for an item", name, text.Line(trimStatusMark(item), 60))
		}
		if len(items) == 0 {
			report("%s is missing, or has no item", name)
		}
	}
	variables := templateVariable().FindAllString(t.Description()+"\n"+t.Body, maxProblems)
	slices.Sort(variables)
	for _, name := range slices.Compact(variables) {
		report("the slot %s is not filled in", name)
	}
	return problems
}

func (t *Ticket) checkFrontMatter(report func(string, ...any)) {
	for _, key := range []string{"description", "status", "created_at", "updated_at"} {
		switch value := t.frontMatter.get(key); {
		case value == "":
			report("the front matter has no %s", key)
		case key == "status" && t.checkStatus() != nil:
			report("the status %q is neither pending nor archived", text.Line(value, 40))
		case strings.HasSuffix(key, "_at") && t.frontMatter.time(key).IsZero():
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
		line, _ = cutListMarker(oneLine(line))
		cd = cd || strings.HasPrefix(line, "cd ")
		read = read || strings.HasPrefix(line, "read ") || strings.Contains(line, "读")
	}
	if !cd {
		report("Start here has no `cd` line")
	}
	if !read {
		report("Start here has no line that reads the ticket")
	}
	if consumePath(body.Prompt()) == "" {
		report("Start here has no `%s PATH` line", consumeCommand)
	}
}
