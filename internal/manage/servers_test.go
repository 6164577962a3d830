package manage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/mcplist"
)

func newProject(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func TestSelectedScope(t *testing.T) {
	newManager(t)
	dir := newProject(t)
	for name, test := range map[string]struct {
		sel     Selection
		want    mcplist.Scope
		wantErr string
	}{
		"global by default":  {sel: Selection{Dir: dir}},
		"one harness":        {sel: Selection{Dir: dir, Harness: "Codex"}, want: mcplist.Scope{Harness: "codex"}},
		"one project":        {sel: Selection{Dir: dir, Project: true}, want: mcplist.Scope{Project: dir}},
		"an unknown harness": {sel: Selection{Harness: "nothing"}, wantErr: "unknown harness"},
		"no folder":          {sel: Selection{Project: true}, wantErr: "not a project"},
		"the root folder":    {sel: Selection{Dir: "/", Project: true}, wantErr: "not a project"},
		"the user's home":    {sel: Selection{Dir: os.Getenv("HOME"), Project: true}, wantErr: "not a project"},
	} {
		t.Run(name, func(t *testing.T) {
			got, _, err := test.sel.scopes()
			checkError(t, err, test.wantErr)
			if err == nil && got != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestTheNarrowestEntryApplies(t *testing.T) {
	m, dir := newManager(t, "claude", "codex"), newProject(t)
	must(t, errorOf(m.AddServer("docs", []string{"global"}, Selection{})))
	must(t, errorOf(m.AddServer("docs", []string{"local"}, Selection{Dir: dir, Project: true})))
	must(t, errorOf(m.EnableServer("docs", false, Selection{Harness: "codex"})))
	for name, test := range map[string]struct {
		sel  Selection
		want string
	}{
		"outside the project": {Selection{}, "global exception | global claude"},
		"for one harness":     {Selection{Harness: "codex"}, "global exception | global overridden"},
		"inside the project":  {Selection{Dir: dir}, "local claude codex | global exception overridden | global overridden"},
		"only the project":    {Selection{Dir: dir, Project: true}, "local claude codex"},
	} {
		servers, err := m.Servers(test.sel)
		must(t, err)
		var lines []string
		for _, s := range servers {
			line := s.Command
			if s.Exception {
				line += " exception"
			}
			if s.Overridden {
				line += " overridden"
			}
			for _, status := range s.Statuses {
				line += " " + status.Harness
				if status.Status != event.Configured {
					line += fmt.Sprintf(" (%s)", status.Status)
				}
			}
			lines = append(lines, line)
		}
		if got := strings.Join(lines, " | "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestRemoveServerChoosesTheEntry(t *testing.T) {
	for name, test := range map[string]struct {
		entries       []string // the harness of each entry
		want, wantErr string
	}{
		"the selected scope":      {entries: []string{"", "codex"}, want: ""},
		"the only narrower entry": {entries: []string{"codex"}, want: "codex"},
		"two narrower entries":    {entries: []string{"claude", "codex"}, wantErr: "docs"},
		"no entry":                {wantErr: "docs"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newManager(t)
			for _, h := range test.entries {
				must(t, errorOf(m.AddServer("docs", []string{"serve"}, Selection{Harness: h})))
			}
			scope, err := m.RemoveServer("docs", Selection{})
			checkError(t, err, test.wantErr)
			if scope.Harness != test.want {
				t.Errorf("removed the entry for %q, want %q", scope.Harness, test.want)
			}
		})
	}
}

func TestAddServerMakesARelativeCommandAbsolute(t *testing.T) {
	dir := newProject(t)
	for command, want := range map[string]string{"npx": "npx", "./tools/serve": filepath.Join(dir, "tools", "serve"), "/bin/serve": "/bin/serve"} {
		m := newManager(t)
		must(t, errorOf(m.AddServer("docs", []string{command}, Selection{Dir: dir})))
		if servers, err := m.Server("docs", Selection{}); err != nil || servers[0].Command != want {
			t.Errorf("%s became %+v: %v", command, servers, err)
		}
	}
}
