package harnesstest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/harness"
)

// A Sample is a test case. File is the text of a transcript. Want is the Outline of
// its events joined by " | ", with "sub" before a subagent's events and "reply" before
// the user's replies.
type Sample struct {
	File, Want string
	Skipped    int
}

// CheckSamples saves each sample in a file called name, reads it and checks the events.
func CheckSamples(t *testing.T, reader harness.TranscriptReader, name string, samples map[string]Sample) {
	for title, sample := range samples {
		t.Run(title, func(t *testing.T) {
			CheckTranscript(t, Read(t, reader, WriteFile(t, t.TempDir(), name, sample.File)), sample)
		})
	}
}

// CheckTranscript checks a transcript against a sample, and that each event has a time.
func CheckTranscript(t testing.TB, got Transcript, want Sample) {
	t.Helper()
	lines := Outline(got.Events)
	for i, e := range got.Events {
		switch {
		case e.Time.IsZero():
			t.Errorf("%s has no time", lines[i])
		case e.Reply:
			lines[i] = "reply " + e.Text
		case e.Subagent:
			lines[i] = "sub " + lines[i]
		}
	}
	if outline := strings.Join(lines, " | "); outline != want.Want || got.Skipped != want.Skipped {
		t.Errorf("skipped %d, want %d\n got %s\nwant %s", got.Skipped, want.Skipped, outline, want.Want)
	}
}

// WriteFile writes a file under dir and returns its path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// Fixture returns the content of a file in testdata.
func Fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// CheckOnlySession checks that want is the only session that reader lists and finds in
// the user's home folder. It does not compare UpdatedAt.
func CheckOnlySession(t *testing.T, reader harness.TranscriptReader, home string, want harness.Session) {
	t.Helper()
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	found, err := reader.Find(env, want.ID)
	want.UpdatedAt = found.UpdatedAt
	if err != nil || found != want || found.UpdatedAt.IsZero() {
		t.Errorf("found %+v (%v)\nwant  %+v", found, err, want)
	}
	for dir, count := range map[string]int{"": 1, want.Dir: 1, "/elsewhere": 0} {
		if sessions, err := reader.Sessions(t.Context(), env, dir); err != nil || len(sessions) != count || count == 1 && sessions[0] != want {
			t.Errorf("in %q: listed %+v: %v", dir, sessions, err)
		}
	}
	for _, id := range []string{"unknown", "", "*", "../" + want.ID} {
		if _, err := reader.Find(env, id); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("finding %q: %v", id, err)
		}
	}
	if sessions, err := reader.Sessions(t.Context(), func(string) string { return filepath.Join(home, "missing") }, ""); len(sessions) > 0 || err != nil {
		t.Errorf("with no home: listed %+v: %v", sessions, err)
	}
}
