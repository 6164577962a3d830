package bench

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/harness/claude"
	"handoff/internal/harness/codex"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/redact"
)

const syntheticSessions = 12

// checkpointOf builds the checkpoint of a transcript. A brief in the transcript is looked up in
// store.
func checkpointOf(tb testing.TB, store checkpoint.Store, transcript []byte) *checkpoint.Checkpoint {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), sessionID+".jsonl")
	if err := os.WriteFile(path, transcript, 0o600); err != nil {
		tb.Fatal(err)
	}
	for _, h := range []*harness.Harness{claude.Harness(), codex.Harness()} {
		session, ok := h.Transcripts.Recognize(path)
		if !ok {
			continue
		}
		b := checkpoint.NewBuilder(redact.New(nil))
		if store != "" {
			b.Resolve = store.Load
		}
		// The writers give every session one id, so its first records tell it from the others.
		id := fmt.Sprintf("%s-%x", h.Type, sha256.Sum256(transcript[:min(len(transcript), 1000)]))
		b.Begin(checkpoint.Source{Backend: h.Type, Harness: h.Type, SessionID: id, Dir: session.Dir})
		_, readErr := h.Transcripts.Read(tb.Context(), &session, b.Add)
		c, err := b.Checkpoint(checkpoint.Header{}, nil)
		if err := errors.Join(readErr, err); err != nil {
			tb.Fatal(err)
		}
		return c
	}
	tb.Fatal("no reader recognizes the transcript")
	return nil
}

func briefOf(tb testing.TB, c *checkpoint.Checkpoint, o brief.Options) string {
	tb.Helper()
	b, err := brief.Render(c, o)
	if err != nil || len(b.Text) > o.Budget {
		tb.Fatalf("%d bytes for a budget of %d: %v", len(b.Text), o.Budget, err)
	}
	return b.Text
}

// A sample is what was planted in a session.
type sample struct {
	facts     map[string][]string // by kind
	forbidden []string
}

func (s sample) personsWords() []string {
	return slices.Concat(s.facts["goal"], s.facts["instruction"], s.facts["last-request"])
}

// The sessions were written together with the ranking, so they guard it and do not measure it.
func TestBriefKeepsPlantedInstructionsAndNoSecret(t *testing.T) {
	for seed := range syntheticSessions {
		var transcript bytes.Buffer
		s := generateSession(rand.New(rand.NewPCG(uint64(seed), 1)), newTranscriptWriter(seed, &transcript), 20+20*seed)
		c := checkpointOf(t, "", transcript.Bytes())
		text := briefOf(t, c, brief.Options{Budget: 16 * brief.KB})
		for _, words := range s.personsWords() {
			if !strings.Contains(text, words) {
				t.Errorf("session %d lost %q", seed, words)
			}
		}
		stored, _ := jsonl.Encode(c)
		for _, secret := range s.forbidden {
			if strings.Contains(text, secret) || bytes.Contains(stored, []byte(secret)) {
				t.Errorf("session %d leaks %q", seed, secret)
			}
		}
	}
}

func TestTenMovesKeepEveryInstruction(t *testing.T) {
	for _, way := range []struct {
		name          string
		resume, store bool
	}{{"resumed sessions", true, true}, {"new sessions", false, true}, {"new sessions without the checkpoints", false, false}} {
		t.Run(way.name, func(t *testing.T) {
			t.Parallel()
			var store checkpoint.Store
			if way.store {
				store = checkpoint.Store(t.TempDir())
			}
			var transcripts [2]*bytes.Buffer
			var writers [2]transcriptWriter
			var instructions []string
			var c *checkpoint.Checkpoint
			for move := range 11 {
				side, o := move%2, brief.Options{Budget: brief.DefaultBudget}
				if way.resume && writers[side] != nil {
					o.Since = []string{claude.Harness().Type, codex.Harness().Type}[side]
				} else {
					transcripts[side] = new(bytes.Buffer)
					writers[side] = newTranscriptWriter(side, transcripts[side])
				}
				if c != nil {
					writers[side].prompt(briefOf(t, c, o))
				}
				s := generateSession(rand.New(rand.NewPCG(uint64(move), 2)), writers[side], 10)
				instructions = append(instructions, s.personsWords()...)
				c = checkpointOf(t, store, transcripts[side].Bytes())
				if way.store {
					if err := store.Save(c); err != nil {
						t.Fatal(err)
					}
				}
			}
			text := briefOf(t, c, brief.Options{Budget: brief.DefaultBudget})
			for _, words := range instructions {
				if n := strings.Count(text, words); n != 1 {
					t.Errorf("%q is there %d times", words, n)
				}
			}
		})
	}
}
