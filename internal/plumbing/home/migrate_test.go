package home

import (
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/plumbing/atomicfile"
)

func TestFindMovesTheOldHomeOnlyIfItIsTheOnlyOne(t *testing.T) {
	for name, test := range map[string]struct {
		override, extra string
		moved           bool
	}{
		"alone":            {extra: ".ds-cli/runs/dscli.db-wal", moved: true},
		"after a kill":     {extra: ".ds-cli/runs/handoff.db-wal", moved: true},
		"beside a home":    {extra: ".handoff/config.yaml"},
		"HANDOFF_HOME set": {extra: ".ds-cli/config.yaml", override: t.TempDir()},
	} {
		user := t.TempDir()
		t.Setenv("HOME", user)
		t.Setenv("USERPROFILE", user)
		t.Setenv("HANDOFF_HOME", test.override)
		for _, file := range []string{".ds-cli/runs/dscli.db", test.extra} {
			if err := atomicfile.Write(filepath.Join(user, file), nil); err != nil {
				t.Fatal(err)
			}
		}
		dir, err := Find()
		if err != nil {
			t.Fatal(err)
		}
		for path, want := range map[string]bool{dir.Database(): test.moved, dir.Database() + "-wal": test.moved, filepath.Join(user, ".ds-cli"): !test.moved} {
			if _, err := os.Stat(path); (err == nil) != want {
				t.Errorf("%s: %s: exists should be %v", name, path, want)
			}
		}
	}
}
