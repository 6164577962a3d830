package text

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// A Language is a language for tickets and reminders.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// ParseLanguage reads a language's code, or a locale such as zh_CN.UTF-8.
func ParseLanguage(s string) (Language, error) {
	code := strings.ToLower(s)
	if end := strings.IndexAny(code, "_-.@"); end >= 0 {
		code = code[:end]
	}
	if l := Language(code); l == English || l == Chinese {
		return l, nil
	}
	return English, fmt.Errorf("unknown language %q\nUse en or zh.", s)
}

// Locale returns the language of the user's locale, or else English.
func Locale() Language {
	l, _ := ParseLanguage(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")))
	return l
}

// Pick returns chinese if l is Chinese, and english otherwise.
func (l Language) Pick(english, chinese string) string {
	if l == Chinese {
		return chinese
	}
	return english
}
