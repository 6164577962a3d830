package ticket

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/plumbing/text"
)

// A Kind is one of the format's sections. The empty Kind is any other.
type Kind string

// The kinds. The first three are required.
const (
	Start     Kind = "start"
	Summary   Kind = "summary"
	Next      Kind = "next"
	Timeline  Kind = "timeline"
	State     Kind = "state"
	Files     Kind = "files"
	Rules     Kind = "rules"
	IDs       Kind = "ids"
	Learned   Kind = "learned"
	Questions Kind = "questions"
	Mistakes  Kind = "mistakes"
)

// A form is how one kind of section is written.
type form struct {
	kind             Kind
	english, chinese string
	// The columns, if it is a table.
	englishColumns, chineseColumns string
}

// forms is in the order of a ticket.
var forms = []form{
	{Start, "⭐ Start here (copy and paste)", "⭐ 下次会话第一步（复制粘贴）", "", ""},
	{Summary, "TL;DR", "TL;DR", "", ""},
	{Next, "Next steps", "下一步动作（新会话主动执行）", "", ""},
	{Timeline, "Timeline", "本会话操作时间线", "Time | Action | Note", "时间 | 动作 | 备注"},
	{State, "State snapshot", "当前项目状态", "What | State", "维度 | 状态"},
	{Files, "Key files", "关键文件清单", "File | Purpose", "文件 | 用途"},
	{Rules, "Standing rules", "元规则（新会话务必遵守）", "", ""},
	{IDs, "Key ids", "关键 ID 速查（本会话）", "Id | Content | Time", "ID | 内容 | 时间"},
	{Learned, "What we learned", "经验沉淀（跨会话价值）", "", ""},
	{Questions, "Open questions", "开放追问清单", "", ""},
	{Mistakes, "Mistakes to avoid", "教训锚点", "", ""},
}

// rank is a kind's place in a ticket. Other sections come last.
func (k Kind) rank() int {
	if i := slices.IndexFunc(forms, func(f form) bool { return f.kind == k }); i >= 0 {
		return i
	}
	return len(forms)
}

func (k Kind) heading(lang text.Language) string {
	return lang.Pick(forms[k.rank()].english, forms[k.rank()].chinese)
}

// KindNames lists the kinds, for help and errors.
func KindNames() string {
	var names []string
	for _, f := range forms {
		names = append(names, string(f.kind))
	}
	return strings.Join(names, ", ")
}

// ParseKind reads a kind's name, or its heading in either language.
func ParseKind(name string) (Kind, error) {
	if kind := Kind(stem(name)); kind.rank() < len(forms) {
		return kind, nil
	}
	if kind, exact := classify(name); exact {
		return kind, nil
	}
	return "", fmt.Errorf("unknown section %q\nUse one of: %s.", text.Line(name, 40), KindNames())
}

// classify returns the kind of a heading. It is not exact if more words follow.
func classify(heading string) (kind Kind, exact bool) {
	s := stem(heading)
	if strings.HasPrefix(s, "当前") && strings.Contains(s, "状态") { // it names its subject
		return State, true
	}
	for _, f := range forms {
		for _, known := range []string{stem(f.english), stem(f.chinese)} {
			if strings.HasPrefix(s, known) {
				return f.kind, s == known
			}
		}
	}
	return "", false
}

// stem returns the letters of a heading before any bracket, in lower case.
func stem(heading string) string {
	var b strings.Builder
	for _, r := range heading {
		if b.Len() > 0 && (r == '(' || r == '（') {
			break
		}
		if unicode.IsLetter(r) {
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return b.String()
}
