package supervisor

import (
	"strings"
	"testing"

	"handoff/internal/redact"
)

func TestFindEnvironmentFault(t *testing.T) {
	for output, want := range map[string]bool{
		"sh: 1: jest: not found":                                             true,
		"> test\n/bin/bash: line 1: pytest: command not found\n":             true,
		"sh: 1: ./node_modules/.bin/jest: not found":                         true,
		"make[1]: cargo: No such file or directory":                          true,
		"/usr/bin/env: ‘node’: No such file or directory":                    true,
		"'npm' is not recognized as an internal or external command,":        true,
		`exec: "gcc": executable file not found in $PATH`:                    true,
		"\x1b[31mError: Cannot find module 'left-pad'\x1b[0m":                true,
		"Cannot find package '@scope/name' imported from /app/test.js":       true,
		"/usr/bin/python3: No module named pytest":                           true,
		"Error: Cannot find module './tax'":                                  false,
		"Error: Cannot find module '/app/src/tax.js'":                        false,
		"ModuleNotFoundError: No module named 'shop.tax'":                    false,
		"sh: 1: ./scripts/new.sh: not found":                                 false,
		"user_test.go:12: alice: not found":                                  false,
		"grep: report.txt: No such file or directory\nFAIL: 2 tests failed.": false,
	} {
		if got := findEnvironmentFault(output); (got != "") != want {
			t.Errorf("in %q it found %q", output, got)
		}
	}
}

func TestCommitSubject(t *testing.T) {
	const title = "# Add the tax rules\n\nIn detail…"
	for answer, want := range map[string]string{
		"Added a parser for CRLF files. All tests pass.": "Added a parser for CRLF files",
		"\n**Fixed the rounding of taxes.**\n\nDetails":  "Fixed the rounding of taxes",
		"已经修复了登录页面的错误。测试通过。":                             "已经修复了登录页面的错误",
		"Done.":                                  "Add the tax rules",
		"## Summary\nMuch was done to the files": "Add the tax rules",
		"Here is what I changed today:\n- a":     "Add the tax rules",
		strings.Repeat("long ", 30):              "Add the tax rules",
		"":                                       "Add the tax rules",
	} {
		if got := CommitSubject(redact.New(nil), answer, title); got != want {
			t.Errorf("%q gives %q, want %q", answer, got, want)
		}
	}
}
