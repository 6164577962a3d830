package brief

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"handoff/internal/checkpoint"
	"handoff/internal/redact"
)

func TestReferenceFormats(t *testing.T) {
	node := func(id, parent, role, s string) string {
		return fmt.Sprintf(`%q:{"parent":%q,"message":{"author":{"role":%q},"content":{"parts":[%q]}}}`, id, parent, role, s)
	}
	mapping := strings.Join([]string{
		`"0":{"parent":null,"message":null}`, node("s", "0", "system", "hidden"), node("q", "s", "user", "Why?"),
		node("old", "q", "assistant", "regenerated"), node("a", "q", "assistant", "Because."),
	}, ",")
	for _, s := range []string{
		"You said:\nWhy?\nChatGPT said:\nBecause.\n",
		"**User:** Why?\n\n**Assistant:** Because.",
		"## User\nWhy?\n## Assistant\nBecause.",
		"用户：Why?\n助手：Because.",
		`[{"role":"user","content":"Why?"},{"role":"assistant","content":[{"type":"text","text":"Because."}]}]`,
		`[{"update_time":1,"mapping":{` + node("x", "x", "user", "older") + `}},{"update_time":2,"current_node":"a","mapping":{` + mapping + `}}]`,
	} {
		got, err := ParseReference(s, redact.New(nil))
		if want := []Message{{"user", "Why?"}, {"assistant", "Because."}}; err != nil || !slices.Equal(got.Messages, want) {
			t.Errorf("%s gave %+v, %v", s, got, err)
		}
	}
	for _, s := range []string{" \n", "[]", `[{"mapping":{"a":`} {
		if _, err := ParseReference(s, redact.New(nil)); err == nil {
			t.Errorf("%q was accepted", s)
		}
	}
}

func TestReferenceIsLimitedRedactedAndNotAPrompt(t *testing.T) {
	secret := "sk-" + strings.Repeat("a1B2", 8)
	chat := "User: first " + secret + "\n" + strings.Repeat("Assistant: "+strings.Repeat("界", 9000)+"\n", 30) + "User: last"
	r, err := ParseReference(chat, redact.New(nil))
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, m := range r.Messages {
		total += utf8.RuneCountInString(m.Text)
	}
	if len(r.Messages) != MaxReferenceMessages || total > MaxReferenceCharacters || total < MaxReferenceCharacters-100 ||
		r.Messages[0].Text != "first "+redact.Marker || r.Messages[11].Text != "last" {
		t.Errorf("%d messages of %d characters, the first %q", len(r.Messages), total, r.Messages[0].Text)
	}
	c := buildCheckpoint(t, "", "a", "", prompt(r.Attach("the prompt")))
	if want := []checkpoint.Entry{{Role: checkpoint.Person, Text: "the prompt"}}; !slices.Equal(c.Conversation, want) {
		t.Errorf("the conversation is %.200v", c.Conversation)
	}
}
