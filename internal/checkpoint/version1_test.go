package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"handoff/internal/redact"
)

const version1File = `{"version":1,"title":"Fix it","task":"","source":{"backend":"a","cwd":"/p"},"target":"","mode":"continue","omit":[],"note":""}
{"legs":[{"backend":"a","cwd":"/p","worked":true}],"conversation":[{"leg":0,"role":"person","text":"Fix it"},{"leg":0,"role":"agent","text":"Begun"}],` +
	`"plan":"The plan","plan_leg":0,"todos":[{"text":"Test","status":"pending"}],"todos_leg":0,"files":[{"leg":0,"path":"/p/a.go"}],` +
	`"evidence":[{"id":"e1","leg":0,"kind":"test","command":"go test","outcome":"failed","exit_code":1,"failed":true,"unresolved":true,"lines":["boom"],"output":"boom",` +
	`"digest":"DIGEST"}],"dropped":{"prompts":0,"messages":0,"evidence":0}}
`

func TestVersion1OpensWholeAndKeepsItsID(t *testing.T) {
	data := []byte(strings.Replace(version1File, "DIGEST", fmt.Sprintf("%x", sha256.Sum256([]byte("go test\nboom\nboom"))), 1))
	store, id := Store(t.TempDir()), contentID(data)
	if err := os.WriteFile(store.path(id), data, 0o600); err != nil {
		t.Fatal(err)
	}
	old, err := store.Load(id)
	if err != nil {
		t.Fatal(err)
	}
	if err := Store(t.TempDir()).Save(old); err != nil || old.ID != id {
		t.Errorf("saved %s as %s: %v", id, old.ID, err)
	}
	b := NewBuilder(redact.New(nil))
	b.Inherit(old)
	c, err := b.Checkpoint(Header{}, nil)
	if err != nil || !reflect.DeepEqual(c.Lists, old.Lists) {
		t.Errorf("got %+v, want %+v: %v", c.Lists, old.Lists, err)
	}
	// It is unknown whether the edit came before the test.
	if s := c.Status(); s.Files[0].Untested || s.Files[0].Uncommitted || s.Checks[0].EditsSince {
		t.Errorf("got %+v", s)
	}
}

func TestPromptsInAVersion1Brief(t *testing.T) {
	brief := "# Handoff\n\n## What the person said\n`````\n[1] one\n[2] two\n`````\n\n## Plan\n`````\n[3] not a prompt\n`````\n\n## The person's note for you\n`````\nthree\n`````\n"
	if got := textsByRole(build(t, prompt(WrapBrief("", brief))), Person); !slices.Equal(got, []string{"one", "two", "three"}) {
		t.Errorf("got %q", got)
	}
}
