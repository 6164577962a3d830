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

	// A project's copy has its own switch, and is removed by itself.
	r.Write(".claude/skills/limerick/SKILL.md", "---\nname: limerick\ndescription: The project's own.\n---\n")
	r.Write(filepath.Join(folder, "SKILL.md"), "---\nname: limerick\ndescription: Rhymes better.\n---\n")
	p.Drop("Choose a file", folder)
	p.Await("is taken by", "by turning on “Replace")
	p.Click("Replace a skill")
	p.Drop("Choose a file", folder)
	p.Await("Rhymes better.", "The project's own.")
	switches := func(want string) {
		t.Helper()
		p.Until(`[...document.querySelectorAll("[role=switch]")].map((one) => one.ariaChecked).join() === "` + want + `"`)
	}
	switches("false,true")
	p.Click("limerick in this project")
	switches("false,false")
	p.Click("limerick")
	switches("true,false")
	p.Click("Remove limerick in this project", "Remove")
	switches("true")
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
	for _, choice := range [][2]string{{"any/model", "any/model"}, {"aik", "haiku"}} {
		p.Click("Model")
		p.Press(choice[0] + kb.Enter)
		p.Until(`document.querySelector(".row:last-child .picker > button").innerText.includes("` + choice[1] + `")`)
		holds("model: "+choice[1], "cat", config(r))
	}

	p.Click("Edit opus2")
	p.Type("Server", "http://127.0.0.1:1")
	p.Type("Key variable", "AB12CD34EF56GH78")
	p.Click("Save")
	p.Await("“Key variable” takes the name of a variable")
	p.Click("Key variable")
	p.Press(kb.End + strings.Repeat(kb.Backspace, 16))
	p.Click("Send my login", "Price")
	p.Type("Input", "0.5")
	p.Type("Output", "2")
	p.Click("Save", "Make default: opus2")
	holds(`backends: opus2: type: claude model: haiku price: input: 0.5 output: 2 cache_read: 0.5 cache_write: 0.5 login: true env: ANTHROPIC_BASE_URL: "http://127.0.0.1:1" opus:`, "cat", config(r))
	p.Until(`/^opus2\s+default/.test(document.querySelector(".name").innerText)`)
	p.Click("Remove opus2", "Remove")
	p.Until(`!document.body.innerText.includes("opus2")`)
	if strings.Contains(r.Read(config(r)), "opus2") {
		t.Error("the backend is still in the config")
	}

	p.Click("MCP servers", "Add a server")
	p.Type("Name", "files")
	p.Type("Command", "cat")
	p.Type("Arguments", "two words\n-u")
	p.Click("Add")
	p.Until(`!document.querySelector("dialog")`)
	p.TabTo("files")
	p.Press(" ")
	p.Until(`document.activeElement.ariaLabel === "files" && document.activeElement.ariaChecked === "false"`)
	holds(`"args": [ "two words", "-u" ], "enabled": false`, "handoff", "mcp", "list", "--json")
	p.Click("Edit files", "Command")
	p.Press(kb.End + " -n" + kb.Enter)
	p.Await("cat -n two words -u")
	holds(`"args": [ "-n", "two words", "-u" ], "enabled": false`, "handoff", "mcp", "list", "--json")
	p.Click("Remove files", "Remove")
	p.Await("No MCP servers")

	p.Click("Accounts", "Add an account")
	p.Type("Name", "Work")
	p.Press(kb.Tab + "Codex")
	p.Click("Add")
	p.Await("accounts/codex/work")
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
	p.Click("Remove Work")
	p.Await("1 task(s) have their session on account work", r.Show().Task)
	p.Click("Remove")
	p.Until(`!document.querySelector("dialog") && !document.querySelector("main").innerText.includes("Work")`)
}

// The page that is being left stays on screen until the next one has its data.
func TestThePageThatIsLeftTakesNoClicks(t *testing.T) {
	t.Parallel()
	p := open(t, scriptedRig(t))
	p.Click("Settings")
	p.Await("Add a backend")
	p.Eval(`((real) => (window.fetch = (address, options) => address !== "api/choices" ? real(address, options)
		: new Promise((resolve) => (window.release = () => resolve(real(address, options))))))(fetch)`)
	p.Click("New task")
	p.Until(`window.release`)
	if p.Eval(`(({x, y}) => document.elementFromPoint(x + 5, y + 5).matches("a"))(document.querySelector(".tabs a").getBoundingClientRect())`) != "false" {
		t.Error("a tab of the settings can still be clicked")
	}
	p.Eval("release()")
	p.Click("Backend", "helper")
}

func TestABackendsChangeShowsWhileHarnessesAreAsked(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Write(filepath.Join(r.Bin, "slow"), "#!/bin/sh\nuntil [ -e "+r.Path("go")+" ]; do sleep 0.1; done\necho 7.7.7\n")
	r.Run("chmod", "+x", filepath.Join(r.Bin, "slow"))
	r.Config("backends:\n  slow: {type: acp, command: slow}\n  agent: {type: scripted}\n")
	p := open(t, r)
	p.Click("Settings", "Model")
	p.Press("luna" + kb.Enter)
	p.Until(`document.querySelector(".row:last-child .picker > button").innerText.includes("luna")`)
	if strings.Contains(p.Text(), "no version") {
		t.Errorf("the change was shown only after the harness had timed out:\n%s", p.Text())
	}
	r.Write("go", "")
	p.Click("Make default: agent")
	p.Await("7.7.7")
}
