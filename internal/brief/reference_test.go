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
		"**User**\r\n\r\nWhy?\r\n\r\n---\r\n\r\n**Cursor**\r\n\r\nBecause.\r\n",
		"_**User (2031-01-02 10:00Z)**_\n\nWhy?\n\n---\n\n_**Agent (model gpt-5, mode Agent)**_\n\nBecause.",
		"You said:\nWhy?\nClaude said:\nBecause.",
		"### 👤 User\nWhy?\n### 💬 Copilot\nBecause.",
		"## USER 🧑‍💻\nWhy?\n## MODEL ✨\nBecause.",
		"## Prompt:\nWhy?\n## Response:\nBecause.",
		"**You (10:01):** Why?\n**Gemini 2.5 Pro (10:02):** Because.",
		"## User — 10:01 AM\nWhy?\n## Assistant (Build · m · 3.1s)\nBecause.",
		"[10:01] Me: Why?\n[10:02] GitHub Copilot: Because.",
		`{"type":"start"}` + "\n" + `{"type":"message","message":{"role":"user","content":"Why?"}}` + "\n{cut\n" + `{"role":"assistant","content":"Because."}`,
		`{"role":"user","message":{"content":[{"text":"<files>x</files><user_query>Why?</user_query>"}]}}` + "\r\n" + `{"role":"model","parts":[{"text":"Because."}]}`,
		`[{"updated_at":"2031","chat_messages":[{"sender":"human","text":"Why?"},{"sender":"assistant","text":"Because."}]},{"updated_at":"2030"}]`,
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

func TestAnyOtherTextIsOneMessage(t *testing.T) {
	for _, s := range []string{
		`{"role":"admin","id":1}`, `{"level":"info"}` + "\n" + `{"role":7}`, `{"role": not JSON`, "[{}]",
		"cursor: pointer;\n  user: root\n- User: a list\n## User stories\n## Claude is slow\n```\nUser: quoted\n```",
	} {
		if got, err := ParseReference(s, redact.New(nil)); err != nil || !slices.Equal(got.Messages, []Message{{"", s}}) {
			t.Errorf("%s gave %+v, %v", s, got, err)
		}
	}
}

func TestAnExportsTitleAndStepsDoNotDisplaceThePerson(t *testing.T) {
	turn := func(prompt string) string {
		return "**User**\n" + prompt + "\n" + strings.Repeat("**Agent**\nUser: quoted\n", 20)
	}
	got, err := ParseReference("# Title\n"+turn("first")+strings.Repeat(turn("more"), 6), redact.New(nil))
	if err != nil || got.Messages[0] != (Message{"user", "first"}) || got.Messages[10] != (Message{"user", "more"}) || got.Dropped != 3 {
		t.Errorf("%.300v, %v", got, err)
	}
}
