package reminder

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
)

// runSteps applies steps to a new state. In said, a number is a reminder and "!" is a
// retry.
func runSteps(steps string) (said string, s State) {
	for step := range strings.FieldsSeq(steps) {
		verb, rest, _ := strings.Cut(step, ":")
		trigger, name, _ := strings.Cut(rest, ":")
		switch verb {
		case "fork":
			s.Fork = true
		case "begin":
			s.Compacting(event.Trigger(trigger))
		case "end":
			s.Compacted(event.Trigger(trigger), name)
		case "ask":
			if s.TakeReminder() {
				said += fmt.Sprint(s.RemindedCount)
			}
		default:
			replies := map[string]*string{"pass": new(userNotice(s.RemindedCount, text.English)), "miss": new("Done.")}
			if s.Replied(replies[verb], true) {
				said += "!"
			}
		}
	}
	return said, s
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		steps, said string
		status      ReplyStatus
	}{
		{"ask miss", "", ""},
		{"begin:auto end ask ask pass ask miss", "1", Repeated},
		{"begin:auto end end:auto ask end ask", "1", Waiting},
		{"begin:auto end:auto begin:manual end:manual end ask", "1", Waiting},
		{"begin:manual end ask begin end ask end:auto ask", "", ""},
		{"begin:auto ask begin:manual end ask", "", ""},
		{"begin:auto miss end ask", "", ""},
		{"fork begin:auto end end:auto:a ask", "", ""},
		{"end:auto:a ask end:auto:b end:auto:a ask end:auto:b ask", "12", Waiting},
		{"end::a end:manual:b end:unknown:c ask", "", ""},
		{"end:auto:a ask miss miss miss", "1!", Missed},
		{"end:auto:a ask miss pass", "1!", Repeated},
		{"end:auto:a ask miss end:auto:b ask miss", "1!2", Missed},
		{"end:auto:a ask miss miss end:auto:b ask miss", "1!2!", Missed},
		{"end:auto:a ask hidden", "1", Unknown},
	} {
		if said, s := runSteps(c.steps); said != c.said || s.ReplyStatus != c.status {
			t.Errorf("%s: said %q with status %q, want %q and %q", c.steps, said, s.ReplyStatus, c.said, c.status)
		}
	}
}

func TestStateStaysSmall(t *testing.T) {
	var s State
	for i := range 1000 {
		s.Compacted(event.Auto, fmt.Sprint(i))
	}
	if s.Count != 1000 || len(s.Seen) != maxSeen {
		t.Errorf("count %d, with %d remembered", s.Count, len(s.Seen))
	}
}

func TestContainsReminder(t *testing.T) {
	const said = "handoff: this session has been compacted automatically 2 time(s)."
	for reply, want := range map[string]bool{
		said: true,
		"\r\n> quoted\r\n\r\n```\ncode\n\nmore\n```\n    indented\nNote:\n" + said:  true,
		"**Handoff: This session has been compacted automatically 2 times.** Done.": true,
		"handoff：本会话已自动压缩2次。":                                                       true,
		"Done.\n\n" + said:                  false,
		"> " + said + "\n\nDone.":           false,
		"~~~\n" + said + "\n~~~\nDone.":     false,
		strings.Replace(said, "2", "21", 1): false,
		"":                                  false,
	} {
		if containsReminder(reply, 2) != want {
			t.Errorf("carries(%q) is not %v", reply, want)
		}
	}
}

func TestText(t *testing.T) {
	for _, lang := range []text.Language{text.English, text.Chinese} {
		got := Text(12, lang)
		if utf8.RuneCountInString(got) > 1000 || !strings.HasPrefix(got, userNotice(12, lang)) || !strings.Contains(got, "`handoff brief`") {
			t.Error(got)
		}
	}
}
