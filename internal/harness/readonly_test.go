package harness

import "testing"

func TestOnlyReads(t *testing.T) {
	for _, line := range []string{"git diff HEAD~1 -- a.go", `grep -rn "a b" . 2>/dev/null | head -5`, "find . -name '*.go' && ls; pwd", "git log 2>&1|wc -l"} {
		if !IsReadOnlyCommand(line) {
			t.Errorf("%q was refused", line)
		}
	}
	for _, line := range []string{
		"", "touch x", "cat a > b", "cat a; rm a", "cat a & rm a", "ls\nrm a", "echo $(rm a)", "echo \"`rm a`\"", "cat <(rm a)", "X=1 ls", "ls *", "ls 2>&1x",
		"git commit", "git -c a=b log", "git diff --output=x", `git diff --"out"put x`, "find . -delete", "find . '-exec' rm", "rg --pre rm x", "ls 'a", `echo \' ; rm a \'`,
	} {
		if IsReadOnlyCommand(line) {
			t.Errorf("%q was allowed", line)
		}
	}
}
