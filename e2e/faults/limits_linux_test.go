package faults

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

const mb = 1 << 20

// withLimits returns a handoff command that is limited to 1 GB of memory and one minute
// of CPU time. Its child processes have the same limits.
func withLimits(args ...string) []string {
	return append([]string{"sh", "-c", `ulimit -d 1048576 && ulimit -t 60 && exec handoff "$@" 2>&1`, "sh"}, args...)
}

func (env testEnv) runWithLimits(args ...string) string {
	env.t.Helper()
	return env.Run("sh", withLimits(args...)[1:]...)
}

// padded returns text of the given size: before, then line repeated, then after.
func padded(before, line, after string, size int) string {
	room := size - len(before) - len(after)
	return before + strings.Repeat(line, room/len(line)) + strings.Repeat(" ", room%len(line)) + after
}

func prompt(id, parent, text string) string {
	return fmt.Sprintf(`{"type":"user","uuid":%q,"parentUuid":%q,"sessionId":"s","cwd":"/app","message":{"role":"user","content":%q}}`, id, parent, text)
}

func TestLimitsThatRefuse(t *testing.T) {
	const skill = "---\nname: big\ndescription: Large.\n---\n"
	for name, c := range map[string]struct {
		limit int
		named string
		make  func(env testEnv, size int) (args []string)
	}{
		"prompt": {8 * mb, "8 MB", func(env testEnv, size int) []string {
			env.Write("../prompt.md", padded("", "some words\n", "", size))
			return []string{"run", "--backend", "agent", "../prompt.md"}
		}},
		"config": {mb, "1 MB", func(env testEnv, size int) []string {
			env.Config(padded("backends:\n  a: {type: scripted}\n", "# a comment\n", "\n", size))
			return []string{"run", "--text", "x"}
		}},
		"includes": {16, "16", func(env testEnv, depth int) []string {
			env.Config("include: 1.yaml\n")
			for i := 1; i < depth; i++ {
				env.Write(env.state().Join(fmt.Sprint(i, ".yaml")), fmt.Sprintf("include: %d.yaml\n", i+1))
			}
			env.Write(env.state().Join(fmt.Sprint(depth, ".yaml")), "backends:\n  a: {type: scripted}\n")
			return []string{"run", "--text", "x"}
		}},
		"settings": {mb, "1 MB", func(env testEnv, size int) []string {
			must(0, os.WriteFile(env.Bin+"/claude", []byte("#!/bin/sh\n"), 0o700))
			// Leave room for the entries that handoff adds.
			env.Write(env.Home+"/.claude/settings.json", padded(`{"allow": [`, `"Bash(ls)",`+"\n", `"x"]}`, size-(mb+1-size)*4096))
			return []string{"init", "--yes"}
		}},
		"ticket": {mb, "1 MB", func(env testEnv, size int) []string {
			env.Run("handoff", "ticket", "create", "--summary", "Large", "--next", "Go on", "--new-file")
			path := strings.TrimSpace(env.Run("sh", "-c", "ls handoff/*.md | tail -n 1"))
			env.Write(path, padded(env.Read(path)+"\n## Notes\n", "- a note\n", "", size))
			return []string{"ticket", "consume", path}
		}},
		"skill": {10 * mb, "10 MB", func(env testEnv, size int) []string {
			env.Write("../skill/SKILL.md", skill)
			env.Write("../skill/data", strings.Repeat("x", size-len(skill)))
			return []string{"skills", "add", "../skill", "--harness", "claude"}
		}},
		"files of a skill": {500, "500", func(env testEnv, files int) []string {
			must(0, os.RemoveAll(env.Path("../skill")))
			env.Write("../skill/SKILL.md", skill)
			for i := 1; i < files; i++ {
				env.Write(fmt.Sprint("../skill/", i), "x")
			}
			return []string{"skills", "add", "../skill", "--harness", "claude"}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t)
			env.expectFailure(withLimits(c.make(env, c.limit+1)...), c.named)
			env.runWithLimits(c.make(env, c.limit)...)
			env.waitAndVerify()
		})
	}
}

func TestTheLimitOfATranscript(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.Write("../s.jsonl", prompt("1", "", "Keep the old name")+"\n")
	must(0, os.Truncate(env.Path("../s.jsonl"), 4<<30+1)) // a sparse file, which uses no disk space
	env.expectFailure(withLimits("brief", "../s.jsonl"), "4 GB")
	must(0, os.Truncate(env.Path("../s.jsonl"), 4<<30))
	if *long && !strings.Contains(env.runWithLimits("brief", "../s.jsonl"), "Keep the old name") {
		t.Error("the prompt was lost")
	}
}

func TestALineOverTheLimitIsSkippedWithAWarning(t *testing.T) {
	t.Parallel()
	for size, kept := range map[int]bool{64*mb - 1: true, 64*mb + 1: false} {
		env := newTestEnv(t)
		text := padded("Very long: ", "word ", "", size-len(prompt("2", "1", "")))
		env.Write("../s.jsonl", prompt("1", "", "First")+"\n"+prompt("2", "1", text)+"\n"+prompt("3", "2", "Third")+"\n")
		brief := env.runWithLimits("brief", "../s.jsonl")
		if !strings.Contains(brief, "First") || !strings.Contains(brief, "Third") || strings.Contains(brief, "Very long") != kept || strings.Contains(brief, "skipped 1") == kept {
			t.Errorf("with a line of %d bytes the brief is\n%.3000s", size, brief)
		}
		env.Env["LONG_LINE"] = fmt.Sprint(size)
		if out := env.runWithLimits("run", "--backend", "agent", "--text", "x"); !strings.Contains(out, answer) || strings.Contains(out, "64 MB") == kept {
			t.Errorf("with a line of %d bytes the run printed\n%s", size, out)
		}
		env.waitAndVerify()
	}
}

func TestTheLimitOfAHooksOutput(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	for i := range 25 {
		env.Run("handoff", "ticket", "create", "--new-file", "--summary", fmt.Sprint(i, strings.Repeat(` "很长" `, 500)), "--next", "Go on")
	}
	told := env.Run("sh", "-c", `echo '{"hook_event_name":"SessionStart","source":"startup"}' | handoff hook claude | jq -j .hookSpecificOutput.additionalContext`)
	if n := utf8.RuneCountInString(told); n > 8000 || !strings.Contains(told, "25 pending") {
		t.Errorf("the hook said %d characters:\n%s", n, told)
	}
}
