package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// TestWorktreeSequences runs random sequences of user edits, agent runs and handoff
// commands, and checks after each step that no work is lost. Every written line is
// unique, so a line can be followed through any commit, merge or stash.
//
// A seed decides the steps. The exact moment of a kill also depends on the machine.
func TestWorktreeSequences(t *testing.T) {
	const steps = 24
	count := uint64(5)
	if *long {
		count = 200
	}
	for n := range count {
		t.Run(fmt.Sprint("seed=", *seed+n), func(t *testing.T) {
			t.Parallel()
			s := newSequence(t, *seed+n)
			defer func() {
				if t.Failed() {
					t.Logf("the steps were:\n%s\nRepeat them with -seed %d -run '%s$'", strings.Join(s.steps, "\n"), *seed+n, t.Name())
				}
				t.Logf("%d kills, %d landings, %d applies", s.kills, s.landings, s.applies)
			}()
			for range steps {
				s.step()
			}
		})
	}
}

// A sequence is one random history of a project.
type sequence struct {
	testEnv
	random *rand.Rand
	steps  []string // what was done, to print on failure
	tasks  []*task
	serial int // the last number used in a line or a name

	expected lineSet // what must be in a file or reachable from a ref
	// mayLand has the user's lines that the user committed or an agent took from the stash.
	mayLand lineSet
	// delivered has the lines that were ever in the user's files or on a branch of theirs.
	delivered lineSet

	kills, landings, applies int
}

// A task is what the test knows of a worktree task.
type task struct {
	id, worktree string
	// pending has the agent's lines in the worktree's files that were not yet landed,
	// applied or discarded.
	pending lineSet
	// leftBehind has the agent's lines in commits that it left on a detached HEAD.
	leftBehind lineSet
}

var trackedFiles = []string{"a.txt", "b.txt", "c.txt", "d.txt", "dir/e.txt", "dir/f.txt"}

func newSequence(t *testing.T, seed uint64) *sequence {
	s := &sequence{testEnv: newTestEnv(t), random: rand.New(rand.NewPCG(seed, 0)), mayLand: lineSet{}, delivered: lineSet{}}
	s.Env["GIT_EDITOR"] = "true"
	s.Config("backends:\n  script: {type: scripted, env: {SCRIPT: run sh ~/agent.sh}}\n")
	for _, name := range trackedFiles {
		var content strings.Builder
		for range 8 {
			content.WriteString(s.unique("base") + "\n")
		}
		s.Write(name, content.String())
	}
	s.shell("git add . && git commit -qm Files")
	s.expected = s.keptLines()
	return s
}

func (s *sequence) step() {
	switch n := s.random.IntN(100); {
	case len(s.tasks) == 0 && n < 60, n < 14:
		s.runAgent(nil, "run", "--worktree")
	case len(s.tasks) == 0, n < 40:
		s.actAsUser()
	case n < 51:
		t := s.pickTask()
		s.runAgent(t, "resume", t.id)
	case n < 56:
		s.runAgent(nil, "fork", s.pickTask().id)
	case n < 60:
		s.diff(s.pickTask())
	case n < 72:
		s.apply(s.pickTask())
	case n < 92:
		s.land(s.pickTask())
	case n < 96:
		s.discard(s.pickTask())
	default:
		s.prune()
	}
	s.checkRepository()
}

// pickTask prefers a task that has work to bring.
func (s *sequence) pickTask() (t *task) {
	for range 4 {
		t = pick(s, s.tasks...)
		if len(t.pending) > 0 {
			break
		}
	}
	return t
}

func pick[T any](s *sequence, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *sequence) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// unique returns a word that the sequence has not used before.
func (s *sequence) unique(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s-%d", prefix, s.serial)
}

func (s *sequence) record(format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf(format, args...))
}

func (s *sequence) shell(script string) string {
	s.t.Helper()
	return s.Run("sh", "-ec", script)
}

// handoff runs a command that may fail, but not crash, and reports whether it succeeded.
func (s *sequence) handoff(args ...string) (output string, ok bool) {
	cmd := s.Command("handoff", args...)
	out, err := cmd.CombinedOutput()
	s.record("handoff %s", strings.Join(args, " "))
	if err != nil {
		s.record("    # %v: %q", err, out)
	}
	if code := cmd.ProcessState.ExitCode(); code < 0 || code > 2 || strings.Contains(string(out), "goroutine ") {
		s.t.Fatal("handoff crashed")
	}
	s.waitForProcesses()
	return string(out), err == nil
}

// mustHandoff runs a command that must succeed.
func (s *sequence) mustHandoff(args ...string) string {
	out, ok := s.handoff(args...)
	if !ok {
		s.t.Fatalf("%s failed: %s", args[0], out)
	}
	return out
}
