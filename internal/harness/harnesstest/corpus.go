// Package harnesstest holds the checks that every harness's tests share.
package harnesstest

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A Transcript is the result of reading one file.
type Transcript struct {
	harness.Session
	Events  []event.Event
	Skipped int
}

// Read recognizes and reads the transcript at path, or fails the test. It also checks that
// a scan agrees.
func Read(t testing.TB, reader harness.TranscriptReader, path string) Transcript {
	t.Helper()
	got := ReadWithoutScan(t, reader, path)
	checkScan(t, reader, got)
	return got
}

// ReadWithoutScan is Read where a scan leaves something out: the history that a fork
// inherits, or the note that a file is damaged.
func ReadWithoutScan(t testing.TB, reader harness.TranscriptReader, path string) Transcript {
	t.Helper()
	session, ok := reader.Recognize(path)
	if !ok {
		t.Fatalf("%s was not recognized", path)
	}
	got := Transcript{Session: session}
	var err error
	got.Skipped, err = reader.Read(t.Context(), &got.Session, func(e event.Event) {
		if e.Partial {
			t.Errorf("partial event %+v", e)
		}
		got.Events = append(got.Events, e)
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// EventsOfKind returns the main agent's events of a kind.
func (t Transcript) EventsOfKind(kind event.Kind) []event.Event {
	return slices.DeleteFunc(slices.Clone(t.Events), func(e event.Event) bool { return e.Kind != kind || e.Subagent })
}

// expected is one entry of expected.json. Its texts are shortened with first80.
type expected struct {
	Harness     string       `json:"harness"`
	SessionID   string       `json:"session_id"`
	Dir         string       `json:"cwd"`
	Prompts     []string     `json:"prompts"`
	FilesEdited []string     `json:"files_edited"`
	Todos       []event.Todo `json:"last_todos"`
	Plan        string       `json:"last_plan_document"`

	Commands   int    `json:"shell_commands"`
	Failed     int    `json:"shell_failed"`
	NotRun     int    `json:"shell_not_run"`
	Unknown    int    `json:"shell_unknown"`
	LastFailed string `json:"last_failed_command"`
	Scripts    int    `json:"code_mode_scripts"` // the counts above exclude the commands of these scripts

	Auto           int `json:"compactions_auto"`
	Manual         int `json:"compactions_manual"`
	UnknownTrigger int `json:"compactions_unknown"`
	InMidTurn      int `json:"compactions_mid_turn"`
}

// CheckCorpus checks a harness's reader against real transcripts. They are not in the
// repository, but in ../shared/transcripts, where expected.json describes them. If
// that file is missing, the test is skipped.
func CheckCorpus(t *testing.T, h *harness.Harness) {
	_, source, _, _ := runtime.Caller(0)
	root := filepath.Join(filepath.Dir(source), "..", "..", "..", "..", "shared", "transcripts")
	data, err := os.ReadFile(filepath.Join(root, "expected.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no real transcripts in", root)
	}
	var corpus struct {
		Files map[string]expected `json:"files"`
	}
	if err := errors.Join(err, jsonl.Decode(data, &corpus)); err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, name := range slices.Sorted(maps.Keys(corpus.Files)) {
		file, want := filepath.Join(root, name), corpus.Files[name]
		if want.Harness == h.Type {
			checked++
			t.Run(path.Base(name), func(t *testing.T) { compare(t, Read(t, h.Transcripts, file), want) })
		} else if _, ok := h.Transcripts.Recognize(file); ok {
			t.Errorf("%s was taken for a transcript of %s", name, h.Type)
		}
	}
	if checked == 0 {
		t.Errorf("no transcript of %s in %s", h.Type, root)
	}
}

func compare(t *testing.T, got Transcript, want expected) {
	checkEqual(t, "harness", got.Harness, want.Harness)
	checkEqual(t, "session id", got.ID, want.SessionID)
	checkEqual(t, "folder", got.Dir, want.Dir)
	checkEqual(t, "skipped records", got.Skipped, 0)
	checkEqual(t, "first event with no time", slices.IndexFunc(got.Events, func(e event.Event) bool { return e.Time.IsZero() }), -1)

	prompts, files, todos, plan := []string{}, []string{}, []event.Todo{}, ""
	for _, e := range got.EventsOfKind(event.Prompt) {
		if !e.Reply {
			prompts = append(prompts, first80(e.Text))
		}
	}
	for _, e := range got.EventsOfKind(event.Edit) {
		if e.Outcome != event.OK {
			continue
		}
		if !path.IsAbs(e.Path) && !strings.Contains(e.Path, ":") {
			e.Path = path.Join(got.Dir, e.Path)
		}
		files = append(files, e.Path)
	}
	for _, e := range got.EventsOfKind(event.Plan) {
		if e.Text != "" {
			plan = first80(e.Text)
		} else {
			todos = append(todos[:0], e.Todos...)
		}
	}
	slices.Sort(files)
	checkEqual(t, "prompts", prompts, want.Prompts)
	checkEqual(t, "files edited", slices.Compact(files), want.FilesEdited)
	checkEqual(t, "todos", todos, append([]event.Todo{}, want.Todos...))
	if want.Plan != "" {
		checkEqual(t, "plan", plan, want.Plan)
	}
	compareCommands(t, got.EventsOfKind(event.Command), want)
	compareCompactions(t, got.EventsOfKind(event.Compaction), want)
}

func compareCommands(t *testing.T, commands []event.Event, want expected) {
	outcomes, lastFailed := map[event.Outcome]int{}, ""
	for _, e := range commands {
		outcomes[e.Outcome]++
		if e.Outcome == event.Failed {
			lastFailed = e.Text
		}
	}
	counts := []int{len(commands), outcomes[event.Failed], outcomes[event.NotRun], outcomes[event.Unknown]}
	wanted := []int{want.Commands, want.Failed, want.NotRun, want.Unknown}
	if want.Scripts > 0 {
		for i := range counts {
			counts[i] = min(counts[i], wanted[i])
		}
	} else {
		checkEqual(t, "last failed command", first80(lastFailed), first80(want.LastFailed))
	}
	checkEqual(t, "commands: all, failed, not run, unknown", counts, wanted)
}

// compareCompactions lets a reader infer a trigger that the file does not state.
func compareCompactions(t *testing.T, compactions []event.Event, want expected) {
	triggers := map[event.Trigger]int{}
	for _, e := range compactions {
		triggers[e.Trigger]++
	}
	checkEqual(t, "compactions", len(compactions), want.Auto+want.Manual+want.UnknownTrigger)
	if auto := triggers[event.Auto]; auto < want.Auto || auto > want.Auto+want.InMidTurn || triggers[event.Manual] < want.Manual {
		t.Errorf("triggers = %v, want %d auto, %d manual and %d in mid-turn", triggers, want.Auto, want.Manual, want.InMidTurn)
	}
}

// first80 returns the first 80 characters of s, trimmed.
func first80(s string) string {
	runes := []rune(strings.TrimSpace(s))
	return string(runes[:min(len(runes), 80)])
}

func checkEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}
