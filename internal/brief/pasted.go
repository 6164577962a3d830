package brief

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"handoff/internal/harness/all"
	"handoff/internal/plumbing/text"
)

// maxLabel is the length of the longest speaker's label, with its time and model.
const maxLabel = 120

// A label is the start of a turn in a pasted chat.
type label struct {
	role   string // empty if the line has no label
	marked bool   // it is a heading or is emphasized
	rest   string // of its line
}

// parsePasted splits text at lines such as "You said:", "## User" and "**Assistant:** …".
func parsePasted(s string) (list []Message) {
	var fence text.FenceTracker
	var current label
	start, offset := 0, 0
	endTurn := func() {
		body := strings.TrimSpace(s[start:offset])
		if current.marked { // exports draw a rule between turns
			body = strings.TrimSpace(strings.TrimSuffix(body, "\n---"))
		}
		list = append(list, Message{current.role, body})
	}
	for line := range strings.Lines(s) {
		// In an export that marks its labels, a plain "User:" is quoted.
		if next := parseLabel(line); !fence.InCode(line) && next.role != "" && (next.marked || !current.marked) {
			endTurn()
			current, start = next, offset+len(line)-len(next.rest)
		}
		offset += len(line)
	}
	endTurn()
	if current.marked {
		return joinReplies(list)
	}
	return list
}

// joinReplies joins the steps of one reply, which an agent's export gives as separate messages.
// Otherwise they would fill the limit on messages and leave out the person's.
func joinReplies(list []Message) (joined []Message) {
	for len(list) > 0 {
		role, steps := list[0].Role, []string{list[0].Text}
		for role == "assistant" && len(steps) < len(list) && list[len(steps)].Role == role {
			steps = append(steps, list[len(steps)].Text)
		}
		joined, list = append(joined, Message{role, strings.Join(steps, "\n\n")}), list[len(steps):]
	}
	return joined
}

// parseLabel reads the label at the start of a line. A label ends with a colon, or is marked
// and has the line to itself.
func parseLabel(line string) label {
	marked := line[0] == '#' || strings.HasPrefix(strings.TrimLeft(line, "_> "), "**") || strings.HasPrefix(line, "__")
	if !marked && strings.IndexByte(" \t-*\"'{/`", line[0]) >= 0 { // code, or an item of a list
		return label{}
	}
	if marked && len(line) <= maxLabel {
		if role := roleOfLabel(line, true); role != "" {
			return label{role, true, ""}
		}
	}
	depth := 0
	for i, r := range text.Head(line, maxLabel) {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case depth == 0 && (r == ':' || r == '：'):
			return label{roleOfLabel(line[:i], marked), marked, strings.TrimPrefix(line[i+utf8.RuneLen(r):], "**")}
		}
	}
	return label{}
}

// speaker matches a label such as "_**Agent (model, time)**_" or "[10:02] 🤖 ChatGPT said". Its
// group is the speaker's name.
var speaker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^\pL\d]*(?:\d[^\pL]*[\].] )?(\pL[\pL\d .-]*?)(?i: said| says| asked| responded| replied| wrote| ?[说說])?` +
		`[*_ ]*(?:[(（\[][^:：]*(?:\d[:：]\d[^:：]*)*[)）\]]|(?:[-–—·•|@]|at) \d[\d\s:/.,TZAPMUC+-]*)?[^\pL\d]*$`)
})

func roleOfLabel(s string, marked bool) string {
	match := speaker().FindStringSubmatch(s)
	if match == nil {
		return ""
	}
	name := strings.ToLower(match[1])
	switch {
	case marked && slices.Contains([]string{"prompt", "user input", "user message"}, name):
		return "user"
	case marked && slices.Contains([]string{"response", "planner response", "model"}, name):
		return "assistant"
	case isProduct(name) && (marked || name != match[1]): // in lower case, it is a key such as "cursor:"
		return "assistant"
	}
	return roleOf(name)
}

// roleOf returns "user" or "assistant" for a speaker's name in lower case, or else "".
func roleOf(name string) string {
	switch name {
	case "user", "you", "me", "human", "用户", "用戶", "我", "你", "您", "ユーザー", "あなた", "사용자", "usuario", "utilisateur", "benutzer":
		return "user"
	case "assistant", "agent", "chatgpt", "gpt", "ai", "bot", "助手", "アシスタント", "asistente", "assistent":
		return "assistant"
	}
	return ""
}

// isProduct reports whether name, in lower case, is that of a chat application or a harness,
// with or without its maker and its version.
func isProduct(name string) bool {
	products := strings.Fields("chatgpt gpt deepseek kimi doubao 豆包 通义千问 perplexity mistral bard cline roo windsurf cascade aider droid amp")
	for _, h := range all.Harnesses() {
		products = append(products, h.Type)
	}
	qualifiers := strings.Fields("github google microsoft openai code cli ai agent chat assistant opus sonnet haiku pro flash mini")
	words := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(name, "-", " ")), func(word string) bool {
		return strings.ContainsAny(word, "0123456789") || slices.Contains(qualifiers, word)
	})
	return len(words) == 1 && slices.Contains(products, words[0])
}
