package bench

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/jsonl"
)

// A question is answered by a brief that has one phrase from each of its groups of keys.
type question struct {
	Kind string     `json:"kind"`
	Keys [][]string `json:"keys"`
}

type questionedSession struct {
	checkpoint *checkpoint.Checkpoint
	Questions  []question `json:"questions"`
}

// questionedSessions loads public sessions that were cut off in mid-work, with model-labelled
// questions about each. They are not stored in this repository.
func questionedSessions(tb testing.TB) map[string]*questionedSession {
	root := filepath.Join("..", "..", "shared", "takeover")
	data, err := os.ReadFile(filepath.Join(root, "questions.json"))
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skip("no sessions in", root)
	}
	var sessions map[string]*questionedSession
	if err := errors.Join(err, jsonl.Decode(data, &sessions)); err != nil {
		tb.Fatal(err)
	}
	for name, s := range sessions {
		transcript, err := readGzip(filepath.Join(root, name+".jsonl.gz"))
		if err != nil {
			tb.Fatal(err)
		}
		s.checkpoint = checkpointOf(tb, "", transcript)
	}
	return sessions
}

func readGzip(path string) ([]byte, error) {
	compressed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// shareAnswered returns the share of the questions that the briefs answer, by kind and for "all".
func shareAnswered(tb testing.TB, sessions map[string]*questionedSession, budget int) map[string]float64 {
	answered, asked := map[string]float64{}, map[string]float64{}
	for _, s := range sessions {
		text := strings.ToLower(briefOf(tb, s.checkpoint, brief.Options{Budget: budget}))
		lacks := func(group []string) bool {
			return !slices.ContainsFunc(group, func(key string) bool { return strings.Contains(text, strings.ToLower(key)) })
		}
		for _, q := range s.Questions {
			for _, kind := range []string{"all", q.Kind} {
				asked[kind]++
				if !slices.ContainsFunc(q.Keys, lacks) {
					answered[kind]++
				}
			}
		}
	}
	for kind := range asked {
		answered[kind] /= asked[kind]
	}
	return answered
}

func BenchmarkFidelity(b *testing.B) {
	sessions := questionedSessions(b)
	for _, kb := range []int{4, 8, 16, 32} {
		b.Run(fmt.Sprint(kb, "KB"), func(b *testing.B) {
			for b.Loop() {
				for kind, share := range shareAnswered(b, sessions, kb*brief.KB) {
					b.ReportMetric(share, kind)
				}
			}
		})
	}
}

func TestBriefsAnswerQuestionsAboutRealSessions(t *testing.T) {
	sessions := questionedSessions(t)
	for kb, want := range map[int]float64{16: 0.92, 32: 0.97} {
		if got := shareAnswered(t, sessions, kb*brief.KB); got["all"] < want {
			t.Errorf("at %d KB the shares are %v, want %v in all", kb, got, want)
		}
	}
}
