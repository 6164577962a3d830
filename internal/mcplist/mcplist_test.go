package mcplist

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func newFile(t *testing.T) File { return File(filepath.Join(t.TempDir(), "mcp.json")) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f File) add(t *testing.T, command string, scope Scope) {
	t.Helper()
	_, err := f.Add("notes", scope, []string{command}, nil)
	must(t, err)
}

func (f File) expect(t *testing.T, session Scope, want string) {
	t.Helper()
	list, err := f.Read()
	must(t, err)
	got := ""
	for _, e := range list.EnabledFor(session) {
		got += e.Command
	}
	if got != want {
		t.Errorf("%s gets %q, want %q", session, got, want)
	}
}

func TestTheNarrowestEntryDecides(t *testing.T) {
	f, project := newFile(t), filepath.FromSlash("/code/app")
	inner := filepath.Join(project, "vendor")
	f.add(t, "inner", Scope{Project: inner})
	f.add(t, "global", Scope{})
	f.add(t, "both", Scope{"a", project})
	f.add(t, "harness", Scope{Harness: "b"})
	f.add(t, "project", Scope{Project: project})
	for session, want := range map[Scope]string{
		{"c", project + "le"}: "global", {"b", ""}: "harness", {"b", project}: "project",
		{"a", project}: "both", {"a", filepath.Join(project, "lib")}: "both", {"a", inner}: "inner",
	} {
		f.expect(t, session, want)
	}
}

func TestExceptions(t *testing.T) {
	f, here, elsewhere := newFile(t), Scope{"a", "app"}, Scope{"a", "other"}
	f.add(t, "old", Scope{})
	must(t, f.SetEnabled("notes", Scope{}, false))
	must(t, f.SetEnabled("NOTES", Scope{Project: "app"}, true))
	f.expect(t, here, "old")
	f.expect(t, elsewhere, "")

	must(t, f.SetEnabled("notes", Scope{}, true))
	must(t, f.SetEnabled("notes", Scope{Project: "app"}, false))
	f.expect(t, here, "")
	f.expect(t, elsewhere, "old")

	// An exception is removed with its entry, so it does not disable a later entry.
	must(t, f.Remove("notes", Scope{}))
	f.add(t, "new", Scope{})
	f.expect(t, here, "new")
}

func TestAddsAtOnceLoseNothing(t *testing.T) {
	f := newFile(t)
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			if _, err := f.Add(fmt.Sprint("s", i), Scope{}, []string{"true"}, nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if list, err := f.Read(); len(list) != 16 {
		t.Errorf("%d entries, %v", len(list), err)
	}
}

func TestNames(t *testing.T) {
	for name, good := range map[string]bool{
		"notes": true, "Context7": true, "my-db_2": true,
		"": false, "a.b": false, "a b": false, "../x": false, "-x": false, "a__b": false, "a*b": false, "\u212a": false,
		"handoff": false, "Handoff_x": false, strings.Repeat("a", maxNameLength+1): false,
	} {
		if err := checkName(name); (err == nil) != good {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestCommands(t *testing.T) {
	for line, refusal := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem /home/me": "",
		"docker run -i --rm -e GITHUB_TOKEN ghcr.io/x/secret:1.2": "",
		"docker run -v keys:/data vault-secret:latest":            "",
		"server --token-file /run/t --max-tokens 900 --no-auth x": "",
		"server --api-key-env MY_KEY --auth --verbose depth=3":    "",
		"server postgresql://me@localhost/db?sslmode=disable":     "",
		"npx -y mcp-remote https://example.com/sse":               "",

		"server --api-key hunter2":                       "token or a password",
		"server --password=hunter2":                      "token or a password",
		"server --accessToken hunter2":                   "token or a password",
		"server token=hunter2":                           "token or a password",
		"server postgresql://me:hunter2@localhost/db":    "token or a password",
		"server --db=mysql://me:hunter2@tcp(db:3306)/x":  "token or a password",
		"server https://example.com/?api_key=hunter2":    "token or a password",
		"server --header Authorization: Bearer hunter2":  "token or a password",
		"server --header=X-Api-Key:hunter2":              "token or a password",
		`server --config {"depth":3,"apiKey":"hunter2"}`: "token or a password",
		"server known-hunter2":                           "token or a password",
		"server ghp_" + strings.Repeat("aB3dE6gH9", 4):   "token or a password",
		"REGION=hunter2 server":                          "environment variable",
		"/usr/bin/env region=hunter2 server":             "environment variable",
		"docker run -e region=hunter2 image":             "environment variable",
		"docker run --env=region=hunter2 image":          "environment variable",
		"https://example.com/mcp":                        "standard input",
		"":                                               "needs a command",
		"server \x00":                                    "not UTF-8",
		"server " + strings.Repeat("a", maxCommandBytes): "over the limit",
	} {
		err := checkCommand(strings.Fields(line), []string{"known-hunter2"})
		if got := fmt.Sprint(err); (err == nil) != (refusal == "") || !strings.Contains(got, refusal) || strings.Contains(got, "hunter2") {
			t.Errorf("%.80s: %v, want %q", line, err, refusal)
		}
	}
}
