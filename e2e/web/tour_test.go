package web

import (
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"handoff/e2e/browser"
	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/plumbing/home"
)

var pictures = flag.String("pictures", "", "save a picture of each screen in this `folder`")

const (
	before = "def total(prices):\n    return sum(round(price * 1.19, 2) for price in prices)\n"
	after  = "def total(prices):\n    return round(sum(prices) * 1.19, 2)\n"
)

// sampleProject returns a project with several runs, including one in which Claude Code
// found a bug.
func sampleProject(t *testing.T) *rig.Rig {
	r := rig.New(t, nil).WithAgents()
	moved := filepath.Join(r.Home, "shop")
	if err := os.Rename(r.Dir, moved); err != nil {
		t.Fatal(err)
	}
	r.Dir = moved
	r.Write("cart.py", before)
	r.Write("test.sh", "grep -q 'round(sum' cart.py && echo '12 passed'\n")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-qm", "Add the cart")
	patch := "*** Begin Patch\n*** Update File: cart.py\n@@\n def total(prices):\n-" + strings.Split(before, "\n")[1] + "\n+" + strings.Split(after, "\n")[1] + "\n*** End Patch\n"
	usage := model.Usage{Input: 2100, Output: 260, Cached: 9400}
	r.Model.SetScript(model.Rules(
		model.On("# Handoff", model.Reply{Tool: "apply_patch", Input: patch, Usage: usage}, model.Reply{Shell: "sh test.sh", Usage: usage},
			model.Reply{Say: "`total` now rounds once, after the tax. All 12 tests pass.", Usage: usage}),
		model.On("off by a cent", model.Reply{Shell: "grep -n round cart.py", Usage: usage},
			model.Reply{Say: "Each price is rounded **before** they are added up, so the cents pile up.", Usage: usage}),
		model.On("coupon codes", model.Reply{Write: &model.File{Path: "coupons.txt", Content: strings.Repeat("code\n", 48)}}, model.Reply{Say: "They are added."}),
		model.On("Cut the release", model.Reply{Say: "I will push it first.", Shell: "git push origin main:release"}),
	))

	r.Config(r.Read(config(r)) + "  deepseek:\n    type: scripted\n    env: {SCRIPT: say Done.}\n")
	r.Run("handoff", "models", "use", "opus", "opus")
	for _, prompt := range []string{"Translate the receipt template", "Document the discount rules", "Speed up the product search"} {
		r.Run("handoff", "run", "--backend", "deepseek", "--text", prompt)
	}
	r.Run("handoff", "run", "--backend", "codex", "--text", "Review the payment webhook")
	r.Run("handoff", "run", "--backend", "codex", "--worktree", "--text", "Add coupon codes")
	r.Run("handoff", "run", "--backend", "opus", "--worktree", "--access", "ask", "--detach", "--text", "Cut the release")
	r.Run("handoff", "run", "--backend", "opus", "--text", "The cart total is off by a cent. Find out why.")
	r.Run("claude", "-p", "Plan the gift card feature")
	r.Run("handoff", "ticket", "create", "--summary", "The cause of the rounding fault is known", "--next", "Round once in `total`", "--next", "Add a test for discounts")
	r.Run("handoff", "accounts", "add", "Work", "--harness", "codex")
	r.Write(filepath.Join(r.Home, ".claude", "skills", "changelog", "SKILL.md"), "---\nname: changelog\ndescription: Writes the changelog's entry for a change.\n---\n")

	// Move the first runs to earlier days, so that the chart has data.
	db, err := sql.Open("sqlite", home.Dir(filepath.Dir(config(r))).Database()+"?_pragma=busy_timeout(60000)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	_, err = db.Exec(`UPDATE runs SET run = json_set(run, '$.usage.input_tokens', 9000 * n,
		'$.started_at', strftime('%FT%TZ', 'now', (n / 2 * 2 - 5) || ' days')) WHERE n <= 4`)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// smallTargets is JavaScript that lists the visible controls that are under 44 px either way.
const smallTargets = `[...document.querySelectorAll("button, summary, select, nav a, input, textarea")].filter((e) => e.checkVisibility())
	.map((e) => e.matches("[type=checkbox], [type=radio]") ? e.closest("label") : e)
	.filter((e) => Math.min(e.offsetWidth, e.offsetHeight) < 44).map((e) => e.ariaLabel || e.innerText || e.outerHTML)`

// look checks the screen in a wide window and a narrow one, once it shows words.
func look(t *testing.T, p *browser.Page, name string, words ...string) {
	t.Helper()
	p.Await(words...)
	for _, size := range [][2]int64{{380, 740}, {1280, 800}} {
		p.Resize(size[0], size[1])
		if wide := p.Eval(`[...document.querySelectorAll("html, .top, .scroller, .dock, dialog, dialog .body")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.tagName + "." + e.className)`); wide != "" {
			t.Errorf("at a width of %d, %s overflows in %s", size[0], name, wide)
		}
		if small := p.Eval(smallTargets); small != "" && size[0] < 800 {
			t.Errorf("on a phone, %s has small targets: %s", name, small)
		}
		saveScreenshots(p, name, size[0] < 800)
	}
}

// TestEveryScreenFits visits each screen in a wide window and a narrow one.
func TestEveryScreenFits(t *testing.T) {
	t.Parallel()
	r := sampleProject(t)
	p := open(t, r)

	look(t, p, "start", "What should an agent do?", "Needs you")
	p.Click("Access")
	look(t, p, "picker", "read-only")
	p.Press(kb.Escape)
	p.Click("Cut the release")
	look(t, p, "request", "opus wants to run a command", "git push")
	p.Click("The cart total", "Switch")
	look(t, p, "switch", "All that codex is sent", "cents pile up")
	p.Click("Switch to codex")
	p.Await("All 12 tests pass", "1 file changed")
	p.Until(`!document.querySelector(".task .spinner")`)
	p.Click("grep -n round")
	look(t, p, "task", "exit 0", "+48")
	p.Click("Open the checkpoint")
	look(t, p, "checkpoint", "The agent has answered", "cents pile up")
	p.Click("Close", "Changes")
	look(t, p, "changes", "round(sum(prices)")
	p.Click("Close")

	// A harness's own error is one line, and the rest is folded.
	r.Run("handoff", "mcp", "add", "catalogue", "--", "true")
	p.Type("Message", "Thank you")
	p.Click("Send")
	p.Until(`document.querySelector(".event.error details:not([open]) summary")?.innerText.includes("MCP server catalogue did not start")`)

	p.Click("Sessions")
	look(t, p, "sessions", "gift card")
	p.Click("Plan the gift card")
	look(t, p, "session", "Becomes a new task")
	p.Click("Tickets")
	look(t, p, "tickets", "Add a test for discounts")
	p.Click("Usage", "7 days")
	p.Until(`document.querySelectorAll(".chart .day").length === 7`)
	look(t, p, "usage", "Cache read", "unknown")
	expectOnceInOrder(t, p.Eval(`[...document.querySelectorAll(".chart .day")].map((day) => day.title)`), "deepseek: 9k", "deepseek: 45k")
	p.Click("Settings")
	look(t, p, "backends", "its own key")
	p.Click("Edit opus", "Price")
	look(t, p, "backend", "Follow my shell")
	p.Click("Cancel", "Accounts")
	look(t, p, "accounts", "handoff accounts login work")
	p.Click("MCP servers")
	look(t, p, "servers", "catalogue")
	p.Click("Skills")
	look(t, p, "skills", "changelog's entry")

	p.Resize(380, 740)
	p.Click("Menu")
	saveScreenshots(p, "drawer", true)
	p.Click("The cart total")
	p.Await("All 12 tests pass")
	if strings.Contains(p.Text(), "New task") {
		t.Error("the drawer stays open over the task that was chosen in it")
	}
}

func saveScreenshots(p *browser.Page, name string, narrow bool) {
	if *pictures == "" {
		return
	}
	if narrow {
		name += "-narrow"
	}
	for _, theme := range []string{"dark", "light"} {
		p.Eval(`(document.documentElement.style.colorScheme = "` + theme + `", new Promise((painted) => setTimeout(painted, 100)))`)
		p.Screenshot(filepath.Join(*pictures, name+"-"+theme+".png"))
	}
}
