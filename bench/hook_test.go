package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"handoff/e2e/rig"
)

// BenchmarkPromptHook alternately times an empty Go program and a prompt hook in a
// compacted session. It reports the ratio of their medians.
func BenchmarkPromptHook(b *testing.B) {
	r := rig.New(b, nil).Handoff()
	r.Write("empty.go", "package main\n\nfunc main() {}\n")
	empty := filepath.Join(r.Bin, "empty")
	if out, err := exec.Command("go", "build", "-o", empty, r.Path("empty.go")).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	replaceWithCopy(r, "empty")
	replaceWithCopy(r, "handoff")
	hook := func(fields, program string, args ...string) string {
		cmd := r.Command(program, args...)
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"s","cwd":%q,"transcript_path":%q,%s}`, r.Dir, r.Path("transcript.jsonl"), fields))
		out, err := cmd.CombinedOutput()
		if err != nil {
			b.Fatal(err)
		}
		return string(out)
	}
	hook(`"hook_event_name":"PreCompact","trigger":"auto"`, "handoff", "hook", "claude")
	if out := hook(`"hook_event_name":"SessionStart","source":"compact"`, "handoff", "hook", "claude"); !strings.Contains(out, "compacted automatically") {
		b.Fatalf("the hook does not work: %q", out)
	}

	const prompt = `"hook_event_name":"UserPromptSubmit","prompt":"Go on."`
	for _, size := range []int64{100, 1000} {
		b.Run(fmt.Sprint(size, "MB"), func(b *testing.B) {
			r.Write("transcript.jsonl", "")
			if err := os.Truncate(r.Path("transcript.jsonl"), size*1e6); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				base, took := medians(401, func() { hook(prompt, empty) }, func() { hook(prompt, "handoff", "hook", "claude") })
				b.ReportMetric(milliseconds(took), "ms")
				b.ReportMetric(float64(took)/float64(base), "×empty")
			}
		})
	}
}

// replaceWithCopy installs a copy of a program, as a package would. While the file that the
// linker wrote is in the page cache, it starts up to 2 ms later than a copy, by an amount that
// differs from build to build.
func replaceWithCopy(r *rig.Rig, program string) {
	path := filepath.Join(r.Bin, program)
	r.Run("cp", "--reflink=never", path, path+".copy")
	r.Run("mv", path+".copy", path)
}

// Go initialises every linked package before main, so each hook pays for them all.
func TestInitialisationIsCheap(t *testing.T) {
	const limit = 5000
	r := rig.New(t, nil).Handoff()
	r.Env["GODEBUG"] = "inittrace=1"
	trace, err := r.Command("handoff", "--version").CombinedOutput()
	if err != nil {
		t.Fatal(err)
	}
	total, costly := 0, ""
	for _, match := range regexp.MustCompile(`(?m)^init .* (\d+) allocs$`).FindAllStringSubmatch(string(trace), -1) {
		n, _ := strconv.Atoi(match[1])
		total += n
		if n >= 100 {
			costly += match[0] + "\n"
		}
	}
	t.Logf("%d allocations, mostly:\n%s", total, costly)
	if total == 0 || total >= limit {
		t.Errorf("initialisation takes %d allocations, want under %d", total, limit)
	}
}
