package web

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"handoff/e2e/rig"
)

func TestInstallASkill(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).WithAgents()
	folder := filepath.Join(r.Home, "Downloads", "limerick")
	r.Write(filepath.Join(folder, "scripts", "count"), "#!/bin/sh\necho 9 9 6 6 9\n")
	r.Write(filepath.Join(folder, "empty"), "")
	r.Write(filepath.Join(folder, ".git", "HEAD"), "ref: main\n")
	p := open(t, r)
	p.Click("Settings", "Skills")
	p.Drop("Choose a file", folder)
	p.Await("the skill has no SKILL.md")
	r.Write(filepath.Join(folder, "SKILL.md"), "---\nname: limerick\ndescription: Writes five lines.\n---\nCount them.\n")
	p.Drop("Choose a file", folder)
	p.Await("Installed limerick", "Writes five lines.")

	installed := filepath.Join(r.Home, ".claude", "skills", "limerick")
	if _, err := os.Stat(filepath.Join(installed, ".git")); err == nil || r.Run(filepath.Join(installed, "scripts", "count")) != "9 9 6 6 9\n" {
		t.Error("the skill has its .git, or lacks its script")
	}
	offered := func(want bool) {
		t.Helper()
		for _, backend := range []string{"opus", "codex"} {
			r.Run("handoff", "run", "--backend", backend, "--text", "Hello")
			if got := strings.Contains(string(r.Model.Last().Body), "limerick"); got != want {
				t.Errorf("%s is offered the skill: %v", backend, got)
			}
		}
	}
	offered(true)
	p.Click("limerick")
	p.Until(`document.querySelector("[role=switch]").ariaChecked === "false"`)
	offered(false)
}

func TestChangeTheSettings(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).WithAgents()
	p := open(t, r)
	holds := func(words string, command ...string) {
		t.Helper()
		rig.Eventually(t, words+" from "+strings.Join(command, " "), func() bool {
			return strings.Contains(strings.Join(strings.Fields(r.Run(command[0], command[1:]...)), " "), words)
		})
	}

	p.Click("Settings", "Add a backend")
	p.Type("Name", "opus")
	p.Click("Add")
	p.Until(`document.querySelector("dialog .notice")?.innerText.includes("opus")`)
	p.Click("Name")
	p.Press(kb.End + "2")
	p.Click("Add")
	p.Until(`!document.querySelector("dialog")`)
	p.Click("Model")
	p.Type("Model", "any/model")
	p.Press(kb.Enter)
	p.Await("any/model")
	holds("model: any/model", "cat", config(r))
	p.Click("Remove opus2", "Remove")
	p.Until(`!document.body.innerText.includes("opus2")`)
	if strings.Contains(r.Read(config(r)), "opus2") {
		t.Error("the backend is still in the config")
	}

	p.Click("MCP servers", "Add a server")
	p.Type("Name", "files")
	p.Type("Program", "cat")
	p.Type("Arguments", "two words\n-u")
	p.Click("Add", "files")
	holds(`"args": [ "two words", "-u" ], "enabled": false`, "handoff", "mcp", "list", "--json")
	p.Click("Remove files", "Remove")
	p.Await("No MCP servers")

	p.Click("Accounts", "Add an account")
	p.Type("Name", "Work")
	p.Press(kb.Tab + "Codex")
	p.Click("Add")
	p.Await("handoff accounts login work --harness codex")
	r.Write(filepath.Join(r.Home, ".handoff", "accounts", "codex", "work", "config.toml"), r.Read(filepath.Join(r.Home, ".codex", "config.toml")))
	p.Click("New task", "Backend", "codex", "Account", "work")
	p.Type("Message", "Hello")
	p.Click("Send")
	p.Await("Done")
	if account := r.Show().Account; account != "work" {
		t.Errorf("the run is on account %q", account)
	}
	p.Click("Settings", "Accounts", "Use")
	p.Until(`[...document.querySelectorAll(".name")].some((name) => /Work\s+in use/.test(name.innerText))`)
	p.Click("Remove Work", "Remove")
	p.Until(`!document.querySelector("dialog") && !document.querySelector("main").innerText.includes("Work")`)
}
