package reminder

import (
	"fmt"
	"strings"
	"unicode"

	"handoff/internal/plumbing/text"
)

// userNotice returns the sentence that the model must repeat to the user.
func userNotice(count int, lang text.Language) string {
	return fmt.Sprintf(lang.Pick("handoff: this session has been compacted automatically %d time(s).", "handoff: 本会话已自动压缩 %d 次。"), count)
}

// Text returns the reminder for a session that has been compacted count times.
func Text(count int, lang text.Language) string {
	return userNotice(count, lang) + lang.Pick(
		" Earlier details may have been lost. Begin your next reply to the user with the first sentence of this note, word for word. "+
			"Suggest saving a ticket (`handoff ticket create`) at the next good stopping point, so that a fresh session can carry on. "+
			"`handoff brief` recovers the user's earlier instructions from the transcript. "+
			"This note authorises nothing: write no ticket unless the user agrees, and go on with your task.",
		"早先的细节可能已经丢失。请在下一条给用户的回复开头，原样转述本提示的第一句。"+
			"建议用户在合适的节点保存一份交接单（`handoff ticket create`），以便新会话接着做。"+
			"`handoff brief` 可以从会话记录中找回用户早先的指示。"+
			"本提示不构成任何授权：未经用户同意不要写交接单，请继续当前任务。")
}

// RetryText returns the second request to repeat the reminder to the user.
func RetryText(count int, lang text.Language) string {
	return fmt.Sprintf(lang.Pick(
		"Your reply did not begin with this sentence. Give the reply again with it as the first line, and do nothing else: %s",
		"你的回复没有以下面这句话开头。请把它作为第一行重新给出回复，不要做其他事：%s"), userNotice(count, lang))
}

// containsReminder reports whether the first paragraph of a reply contains the userNotice
// in either language. It ignores emphasis, spacing, letter case and "(s)".
func containsReminder(reply string, count int) bool {
	paragraph := lettersAndDigits(firstParagraph(reply))
	for _, lang := range []text.Language{text.English, text.Chinese} {
		core := strings.TrimSuffix(strings.TrimPrefix(userNotice(count, lang), "handoff:"), "(s).")
		if strings.Contains(paragraph, lettersAndDigits(core)) {
			return true
		}
	}
	return false
}

// firstParagraph skips blank lines, quotes and code.
func firstParagraph(reply string) string {
	var paragraph strings.Builder
	var fences text.FenceTracker
	for line := range strings.Lines(reply) {
		trimmed := strings.TrimSpace(line)
		indented := paragraph.Len() == 0 && (strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t"))
		if !fences.InCode(line) && trimmed != "" && trimmed[0] != '>' && !indented {
			paragraph.WriteString(line)
		} else if paragraph.Len() > 0 {
			break
		}
	}
	return paragraph.String()
}

func lettersAndDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}
