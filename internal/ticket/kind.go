package ticket

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/plumbing/text"
)

// A Kind identifies a standard section. It is empty for any other section.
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

// A sectionFormat holds the headings and table columns of one kind of section.
type sectionFormat struct {
	kind             Kind
	english, chinese string
	// The columns, if it is a table.
	englishColumns, chineseColumns string
}

// sectionFormats lists the sections in the order in which a ticket has them.
var sectionFormats = []sectionFormat{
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

// sortOrder returns a kind's position in a ticket. Non-standard sections come last.
func (k Kind) sortOrder() int {
	if i := slices.IndexFunc(sectionFormats, func(f sectionFormat) bool { return f.kind == k }); i >= 0 {
		return i
	}
	return len(sectionFormats)
}

func (k Kind) heading(lang text.Language) string {
	return lang.Pick(sectionFormats[k.sortOrder()].english, sectionFormats[k.sortOrder()].chinese)
}

// KindNames lists the kinds, for help and errors.
func KindNames() string {
	var names []string
	for _, f := range sectionFormats {
		names = append(names, string(f.kind))
	}
	return strings.Join(names, ", ")
}

// ParseKind reads a kind's name, or its heading in either language.
func ParseKind(name string) (Kind, error) {
	if kind := Kind(normalizeHeading(name)); kind.sortOrder() < len(sectionFormats) {
		return kind, nil
	}
	if kind, exact := classifyHeading(name); exact {
		return kind, nil
	}
	return "", fmt.Errorf("unknown section %q\nUse one of: %s.", text.Line(name, 40), KindNames())
}

// classifyHeading returns the kind of a heading. exact is false if more words follow the
// standard heading.
func classifyHeading(heading string) (kind Kind, exact bool) {
	s := normalizeHeading(heading)
	if strings.HasPrefix(s, "当前") && strings.Contains(s, "状态") { // the subject comes between these two words
		return State, true
	}
	for _, f := range sectionFormats {
		for _, known := range []string{normalizeHeading(f.english), normalizeHeading(f.chinese)} {
			if strings.HasPrefix(s, known) {
				return f.kind, s == known
			}
		}
	}
	return "", false
}

// normalizeHeading returns the letters of a heading before any bracket, in lower case.
func normalizeHeading(heading string) string {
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
