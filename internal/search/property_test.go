package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/plumbing/home"
	"handoff/internal/service"
)

var vocabulary = strings.Fields("flaky retry parseHeader 登录 timeout cache Größe deploy")

// TestKeptIndexAnswersAsFresh changes transcripts at random, and searches them in between,
// sometimes in a process that is killed.
func TestKeptIndexAnswersAsFresh(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := world{testHome: newHome(t), Rand: rand.New(rand.NewPCG(seed, 18))}
			var done []string
			for step := range 60 {
				done = append(done, w.change())
				switch n := w.IntN(10); {
				case step%6 == 5:
					w.expectAsFresh(strings.Join(done, ", "), Query{Words: w.words(1)}, Query{Words: w.words(2)}, Query{Words: `"` + w.words(2)}, Query{File: w.words(1) + ".go"})
				case n == 0:
					w.killSearch()
				case n < 9:
					w.find(Query{Words: w.words(1)})
				}
			}
		})
	}
}

type world struct {
	*testHome
	*rand.Rand
	sessions []*testSession
}

func (w *world) words(n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = vocabulary[w.IntN(len(vocabulary))]
	}
	return strings.Join(list, " ")
}

// change makes one change, and names it.
func (w *world) change() string {
	if len(w.sessions) < len(bookmarked) {
		for _, harness := range bookmarked {
			if !slices.ContainsFunc(w.sessions, func(s *testSession) bool { return s.harness == harness }) {
				w.sessions = append(w.sessions, w.newSession(harness, "/a").prompt(w.words(2)).save(0))
			}
		}
		return "new"
	}
	i := w.IntN(len(w.sessions))
	s := w.sessions[i]
	switch n := w.IntN(20); {
	case n == 0:
		w.check(os.Remove(s.path))
		w.sessions = slices.Delete(w.sessions, i, i+1)
		return "delete " + s.harness
	case n < 3:
		data, err := os.ReadFile(s.path)
		w.check(err)
		swapped := strings.NewReplacer("flaky", "retry", "retry", "flaky").Replace(string(data))
		if lines := strings.SplitAfter(swapped, "\n"); n == 1 && len(lines) > 4 {
			swapped = strings.Join(lines[:len(lines)-3], "")
		}
		w.check(os.WriteFile(s.path, []byte(swapped), 0o600))
		s.say(w.words(2)).save(w.IntN(2) * len(s.unwritten))
		return "rewrite " + s.harness
	case n < 6 && len(s.turns) > 1:
		s.rewind(1 + w.IntN(len(s.turns)-1)).prompt(w.words(2)).save(0)
		return "rewind " + s.harness
	}
	for range 1 + w.IntN(4) {
		switch w.IntN(10) {
		case 0, 1, 2:
			s.prompt(w.words(3))
		case 3:
			s.edit("/a/" + w.words(1) + ".go")
		case 4, 5:
			s.run(w.words(2), "error: "+w.words(2), w.IntN(2))
		case 6:
			s.say(w.words(chunkSize / 10))
		case 7:
			s.finishGoal(w.words(1))
		default:
			s.say(w.words(5))
		}
	}
	s.save(w.IntN(2) * w.IntN(500)) // the agent may be in the middle of a line or a call
	return "append " + s.harness
}

const killedVar = "HANDOFF_TEST_KILLED_HOME"

// killSearch kills a search at some point of its work, or after it.
func (w *world) killSearch() {
	cmd := exec.Command(os.Args[0], "-test.run=^TestKilledSearch$")
	cmd.Env = append(os.Environ(), killedVar+"="+string(w.service().Home))
	out, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	_, _ = out.Read(make([]byte, 1)) // it has begun
	time.Sleep(time.Duration(w.IntN(25_000)) * time.Microsecond)
	_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended
}

// TestKilledSearch is the process that killSearch starts.
func TestKilledSearch(t *testing.T) {
	dir := os.Getenv(killedVar)
	if dir == "" {
		t.Skip("another test runs this one")
	}
	fmt.Println()
	if _, err := Find(t.Context(), service.New(home.Dir(dir), func(string) {}), Query{Words: "flaky"}); err != nil {
		t.Fatal(err)
	}
}

// TestRecordedSessionsAsTheyGrow indexes real agents' transcripts a few lines at a time.
// They are not in the repository, so the test is skipped without them.
func TestRecordedSessionsAsTheyGrow(t *testing.T) {
	for _, harness := range bookmarked {
		t.Run(harness, func(t *testing.T) {
			recordings, _ := filepath.Glob(filepath.Join("..", "..", "..", "shared", "transcripts", harness, "*.jsonl"))
			if recordings == nil {
				t.Skip("no real transcripts")
			}
			h := newHome(t)
			unwritten := map[string][]string{}
			for _, recording := range recordings {
				data, err := os.ReadFile(recording)
				h.check(err)
				unwritten[h.newSession(harness, "").path] = slices.Collect(strings.Lines(string(data)))
			}
			const steps = 15
			for step := range steps {
				for path, lines := range unwritten {
					n := len(lines) / (steps - step)
					h.append(path, strings.Join(lines[:n], ""))
					unwritten[path] = lines[n:]
				}
				h.dump(h.service())
			}
			h.expectAsFresh("growing")
			if !strings.Contains(h.dump(h.service()), "\nc") {
				t.Error("no command was indexed")
			}
		})
	}
}
