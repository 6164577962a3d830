package checkpoint

import (
	"slices"
	"strings"
	"testing"
)

func TestParseShellLine(t *testing.T) {
	// In want, commas separate the words of a command, and "|" marks a piped command.
	for _, c := range []struct {
		name, line string
		want       []string
	}{
		{"empty", " \n", nil},
		{"quotes", `grep "a | b" 'c; d' --include="*.go" '>'`, []string{"grep,a | b,c; d,--include=*.go,>"}},
		{"comment", "# don't run pytest; yet\nls # here", []string{"ls"}},
		{"continued line", "go test \\\n  ./a", []string{"go,test,./a"}},
		{"wrappers", "CI=1 timeout 60 uv run /bin/pytest -q a", []string{"pytest,a"}},
		{"time", "time make 2>&1", []string{"make"}},
		{"output redirections", "make >a 2>&1 &>> b", []string{"make"}},
		{"input redirections", "cat <.env; cat <<<word", []string{"cat,<,.env", "cat,<<<,word"}},
		{"here-document", "cat >a <<'E'\ngo test; env\nE\nls", []string{"cat,<<,go test; env\n", "ls"}},
		{"piped here-document", "cat <<E | pytest\n$x\nE", []string{"cat,<<,$x\n", "|pytest"}},
		{"subshell", "(cd a && make) || { ls; }", []string{"cd,a", "make", "ls"}},
		{"substitution", `grep x "$(git ls-files)"`, []string{"git,ls-files", "grep,x,$(git ls-files)"}},
		{"pipes", "make | sort |& tail && ls & pwd", []string{"make", "|sort", "|tail", "ls", "pwd"}},
		{"for loop", "for p in a b; do go test $p; done", []string{"go,test,$p", "for,p in a b"}},
		{"while loop", "while read f; do ls $f; done", []string{"read,f", "ls,$f"}},
		{"condition", "if [[ -f a && -f b ]]; then make; fi", []string{"[[,-f a && -f b", "make"}},
		{"negation", "! grep x; ls", []string{"!,grep,x", "ls"}},
		{"plain words", " time CI=1 go  test\t-v ./a", []string{"go,test,./a"}},
		{"declaration", "export A=1; declare -p", []string{"export,A=1", "declare,-p"}},
		{"syntax error", "cd a && pytest 'b; env", []string{"cd,a", "pytest,b", "env"}},
		{"invalid UTF-8", "ls \xff; env", []string{"ls,\xff", "env"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, command := range parseShellLine(c.line) {
				words := strings.Join(command.words, ",")
				if command.piped {
					words = "|" + words
				}
				got = append(got, words)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%q gave %q, want %q", c.line, got, c.want)
			}
		})
	}
}

func TestHugeAndDeeplyNestedShellLines(t *testing.T) {
	nested := func(left, right string, depth int) string {
		return strings.Repeat(left, depth) + "env" + strings.Repeat(right, depth)
	}
	for name, line := range map[string]string{
		"over the size limit":    "echo " + strings.Repeat("word ", maxParsedLine) + "; env",
		"long chain":             strings.Repeat("a && ", 50_000) + "env",
		"nested substitutions":   nested("echo $(", ")", 2000),
		"over the nesting limit": nested("( ", " )", 50_000),
	} {
		got := newAttempt(command(line, 0, ""))
		if !got.printsEnv || len(got.key) > 40*len(line) {
			t.Errorf("%s: found env: %v, with a key of %d bytes for a line of %d", name, got.printsEnv, len(got.key), len(line))
		}
	}
}

func TestPassingLoopResolvesOnlyTheSameLoop(t *testing.T) {
	loop := func(list string) string { return "for p in " + list + "; do go test $p; done" }
	for passing, want := range map[string]int{loop("./a"): 0, loop("./b"): 1, "go test ./...": 0} {
		var tracker FailureTracker
		tracker.Add(command(loop("./a"), 1, "boom"))
		tracker.Add(command(passing, 0, "ok"))
		if got := len(tracker.Failed()); got != want {
			t.Errorf("after %q: %d failures, want %d", passing, got, want)
		}
	}
}

func FuzzShellLine(f *testing.F) {
	f.Add("cat <<E | pytest\r\n${a:-`b \\`c\\``}\r\nE")
	f.Add("for ((;;)); do declare a[1]=(b) c+=; [[ ! (a) ]]; let a++; done <x")
	f.Fuzz(func(_ *testing.T, line string) { newAttempt(command(line, 1, "")) })
}
