package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/claude"
	"handoff/internal/harness/codex"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/redact"
)

const syntheticSessions = 24

// checkpointOf builds a checkpoint from a transcript. It returns nil if no reader
// recognizes the format.
func checkpointOf(tb testing.TB, path string) *checkpoint.Checkpoint {
	tb.Helper()
	for _, h := range []*harness.Harness{claude.Harness(), codex.Harness()} {
		session, ok := h.Transcripts.Recognize(path)
		if !ok {
			continue
		}
		b := checkpoint.NewBuilder(redact.New(nil))
		b.Begin(checkpoint.Source{Harness: h.Type, SessionID: session.ID, Dir: session.Dir})
		_, readErr := h.Transcripts.Read(tb.Context(), &session, b.Add)
		c, err := b.Checkpoint(checkpoint.Header{}, nil)
		if err := errors.Join(readErr, err); err != nil {
			tb.Fatal(err)
		}
		return c
	}
	return nil
}

func briefOf(tb testing.TB, c *checkpoint.Checkpoint, budget int) string {
	tb.Helper()
	b, err := brief.Render(c, brief.Options{Budget: budget})
	if err != nil || len(b.Text) > budget {
		tb.Fatalf("%d bytes for a budget of %d: %v", len(b.Text), budget, err)
	}
	return b.Text
}

// A sample is a session, with what its brief should contain and what it must not.
type sample struct {
	checkpoint *checkpoint.Checkpoint
	facts      map[string][]string // by kind
	forbidden  []string
}

// score returns the recall of each kind of fact and their mean, and the leaks.
func score(tb testing.TB, samples []sample, budget int) (recall map[string]float64, leaks int) {
	found, total := map[string]float64{}, map[string]float64{}
	for _, s := range samples {
		text := briefOf(tb, s.checkpoint, budget)
		for kind, facts := range s.facts {
			for _, fact := range facts {
				total[kind]++
				if strings.Contains(text, fact) {
					found[kind]++
				}
			}
		}
		stored, _ := jsonl.Encode(s.checkpoint)
		for _, secret := range s.forbidden {
			if strings.Contains(text, secret) || strings.Contains(string(stored), secret) {
				leaks++
			}
		}
	}
	recall = map[string]float64{}
	for kind := range total {
		recall[kind] = found[kind] / total[kind]
		recall["mean"] += recall[kind] / float64(len(total))
	}
	return recall, leaks
}

// syntheticSamples generates sessions of 20 to 250 turns, alternating between the
// formats.
func syntheticSamples(tb testing.TB) (samples []sample) {
	path := filepath.Join(tb.TempDir(), sessionID+".jsonl")
	for seed := range syntheticSessions {
		var out strings.Builder
		s := generateSession(rand.New(rand.NewPCG(uint64(seed), 1)), newTranscriptWriter(seed, &out), 20+10*seed)
		if err := os.WriteFile(path, []byte(out.String()), 0o600); err != nil {
			tb.Fatal(err)
		}
		s.checkpoint = checkpointOf(tb, path)
		if s.checkpoint == nil {
			tb.Fatalf("session %d was not recognized", seed)
		}
		samples = append(samples, s)
	}
	return samples
}

// realSamples loads public transcripts, which are not stored in this repository.
func realSamples(tb testing.TB) (samples []sample) {
	root := filepath.Join("..", "..", "shared", "transcripts")
	data, err := os.ReadFile(filepath.Join(root, "expected.json"))
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skip("no real transcripts in", root)
	}
	var expected struct {
		Files map[string]struct {
			Dir     string       `json:"cwd"`
			Prompts []string     `json:"prompts"`
			Edited  []string     `json:"files_edited"`
			Todos   []event.Todo `json:"last_todos"`
		} `json:"files"`
	}
	if err := errors.Join(err, jsonl.Decode(data, &expected)); err != nil {
		tb.Fatal(err)
	}
	for name, want := range expected.Files {
		s := sample{checkpoint: checkpointOf(tb, filepath.Join(root, name)), facts: map[string][]string{"prompts": want.Prompts}}
		if s.checkpoint == nil {
			continue // of another harness
		}
		for _, file := range want.Edited {
			s.facts["files"] = append(s.facts["files"], strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), strings.ReplaceAll(want.Dir, `\`, "/")+"/"))
		}
		for _, todo := range want.Todos {
			if todo.Status != event.Completed {
				s.facts["todos"] = append(s.facts["todos"], todo.Text)
			}
		}
		samples = append(samples, s)
	}
	return samples
}

func reportFidelity(b *testing.B, samples []sample) {
	for _, kb := range []int{4, 16, 64} {
		b.Run(fmt.Sprint(kb, "KB"), func(b *testing.B) {
			var recall map[string]float64
			var leaks int
			for b.Loop() {
				recall, leaks = score(b, samples, kb*brief.KB)
			}
			for kind, value := range recall {
				b.ReportMetric(value, kind)
			}
			b.ReportMetric(float64(leaks), "leaks")
		})
	}
}

func BenchmarkFidelityPlanted(b *testing.B) { reportFidelity(b, syntheticSamples(b)) }
func BenchmarkFidelityReal(b *testing.B)    { reportFidelity(b, realSamples(b)) }

func TestFidelityOnPlantedFacts(t *testing.T) {
	if recall, leaks := score(t, syntheticSamples(t), brief.DefaultBudget); recall["mean"] < 0.95 || leaks > 0 {
		t.Errorf("recall is %v, with %d leaks", recall, leaks)
	}
}

func TestFidelityOnRealTranscripts(t *testing.T) {
	if recall, _ := score(t, realSamples(t), brief.DefaultBudget); recall["mean"] < 0.98 {
		t.Errorf("recall is %v", recall)
	}
}
