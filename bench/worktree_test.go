package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
)

// BenchmarkWorktree compares making a worktree with `git worktree add`, and landing
// its task with git's own rebase and merge. One round does both, because each landing
// needs a new worktree.
func BenchmarkWorktree(b *testing.B) {
	for _, size := range []struct{ files, rounds int }{{50_000, 15}, {500_000, 3}} {
		b.Run(fmt.Sprint(size.files), func(b *testing.B) {
			r := scriptedRig(b)
			fillRepository(b, r, size.files)
			r.Run("handoff", "run", "--text", "say The history exists now.")
			for b.Loop() {
				var git, handoff worktreeTimes
				for range size.rounds {
					git.addGitRound(b, r)
					handoff.addHandoffRound(b, r)
				}
				b.Logf("git: %+v\nhandoff: %+v", git, handoff)
				b.ReportMetric(milliseconds(median(handoff.Create)), "ms/create")
				b.ReportMetric(milliseconds(median(handoff.AgentStart)), "ms/start")
				b.ReportMetric(milliseconds(median(handoff.Land)), "ms/land")
				b.ReportMetric(float64(median(handoff.Create))/float64(median(git.Create)), "×git/create")
				b.ReportMetric(float64(median(handoff.AgentStart))/float64(median(git.Create)), "×git/start")
				b.ReportMetric(float64(median(handoff.Land))/float64(median(git.Land)), "×git/land")
			}
		})
	}
}

// worktreeTimes holds one side's time for each step, in each round.
type worktreeTimes struct{ Create, AgentStart, Land []time.Duration }

// taskEdit is the shell command that does a task's work.
var taskEdit = fmt.Sprintf("for f in %s %s %s; do echo task >> $f; done", sourcePath(0), sourcePath(20_000), sourcePath(40_000))

// addGitRound does a task with git alone. Removing the worktree is not timed.
func (t *worktreeTimes) addGitRound(b *testing.B, r *rig.Rig) {
	dir := r.Path("../worktree")
	_, took := timeAlone(r, func() { r.Run("git", "worktree", "add", "-q", "-b", "task", dir) })
	t.Create = append(t.Create, took)

	r.Run("sh", "-c", `cd "$0" && `+taskEdit+" && git commit -q -a -m 'Do the task'", dir)
	t.Land = append(t.Land, timeLanding(b, r, func() {
		r.Run("git", "-C", dir, "rebase", "-q", "main")
		r.Run("git", "merge", "-q", "--ff-only", "task")
	}))
	r.Run("git", "worktree", "remove", "--force", dir)
	r.Run("git", "branch", "-q", "-d", "task")
}

// addHandoffRound does a task with handoff, and waits for its work in the background to end.
func (t *worktreeTimes) addHandoffRound(b *testing.B, r *rig.Rig) {
	start, took := timeAlone(r, func() { r.Run("handoff", "run", "--worktree", "--detach", "--text", "run "+taskEdit) })
	t.Create = append(t.Create, took)

	id := r.Show().ID
	r.Run("handoff", "wait", id)
	st := openStore(b, r)
	run, err := st.Find(id)
	st.Close()
	if err != nil {
		b.Fatal(err)
	}
	t.AgentStart = append(t.AgentStart, run.State.Began.Sub(start))
	rig.Eventually(b, "the supervisor's end", func() bool { return !run.State.Supervisor.Alive() })

	t.Land = append(t.Land, timeLanding(b, r, func() { r.Run("handoff", "land", id) }))
	if _, err := os.Stat(run.Worktree); !os.IsNotExist(err) {
		b.Fatalf("the worktree was not removed: %v", err)
	}
	awaitEmptyTrash(b, r)
}

// timeLanding moves main with a commit of the user's, and then times land.
func timeLanding(b *testing.B, r *rig.Rig, land func()) time.Duration {
	path := sourcePath(10_000)
	r.Write(path, r.Read(path)+"user\n")
	r.Run("git", "commit", "-q", "-a", "-m", "Move main")
	_, took := timeAlone(r, land)
	if changed := strings.Fields(r.Run("git", "diff", "--name-only", "main~2", "main")); len(changed) != 4 {
		b.Fatalf("the two newest commits change %q, want the user's file and the task's three", changed)
	}
	return took
}

// timeAlone times do, after the writes of earlier steps have reached the disk.
func timeAlone(r *rig.Rig, do func()) (start time.Time, took time.Duration) {
	r.Run("sync")
	start = time.Now()
	do()
	return start, time.Since(start)
}

// awaitEmptyTrash waits until the folders of landed worktrees are deleted. For the
// larger repository, that may take longer than rig.Timeout.
func awaitEmptyTrash(b *testing.B, r *rig.Rig) {
	for deadline := time.Now().Add(30 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if entries, _ := os.ReadDir(homeOf(r).Worktree(".trash")); len(entries) == 0 {
			return
		}
	}
	b.Fatal("the trash was not emptied")
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// fillRepository commits n source files, and checks them out.
func fillRepository(b *testing.B, r *rig.Rig, n int) {
	var output strings.Builder
	cmd := r.Command("git", "fast-import", "--quiet")
	cmd.Stdout, cmd.Stderr = &output, &output
	stdin, err := cmd.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	if err := errors.Join(writeImportStream(stdin, n), stdin.Close(), cmd.Wait()); err != nil {
		b.Fatalf("%v\n%s", err, &output)
	}
	r.Run("git", "reset", "-q", "--hard")
	// Git reads a file in full for as long as it is no older than the index.
	time.Sleep(time.Second)
	r.Run("git", "status", "--porcelain")
}

// writeImportStream writes a commit of n files, of 0.2 to 1.8 KB each, for git fast-import.
func writeImportStream(w io.Writer, n int) error {
	out, rng := bufio.NewWriter(w), rand.New(rand.NewPCG(1, 1))
	fmt.Fprint(out, "commit refs/heads/main\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata <<END\nAdd the sources\nEND\nfrom refs/heads/main^0\n")
	for i := range n {
		var content []byte
		for size := 200 + rng.IntN(1600); len(content) < size; {
			content = fmt.Appendf(content, "var %s%d = lookUp(%q)\n", nouns[rng.IntN(len(nouns))], rng.IntN(100_000), nouns[rng.IntN(len(nouns))])
		}
		fmt.Fprintf(out, "M 100644 inline %s\ndata %d\n%s\n", sourcePath(i), len(content), content)
	}
	return out.Flush()
}

// sourcePath returns the path of file i. Files are four folders deep, and 16 to a folder.
func sourcePath(i int) string {
	folder := i / 16
	return fmt.Sprintf("services/service%d/module%d/package%d/file%d.go", folder/100, folder/10%10, folder%10, i%16)
}
