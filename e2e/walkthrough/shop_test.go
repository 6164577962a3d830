package walkthrough

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

// newShop returns the machine on which the page begins. It has a small project in ~/shop,
// both agents are logged in, and handoff has no config.
func newShop(t *testing.T) *rig.Rig {
	r := rig.New(t, script()).Claude().Codex().Handoff()
	shop := filepath.Join(r.Home, "shop")
	if err := os.Rename(r.Dir, shop); err != nil {
		t.Fatal(err)
	}
	r.Dir = shop
	r.TrustFolder()
	// It is morning in this zone, so the date in the ids cannot change during the test.
	r.Env["TZ"] = fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-11)
	r.Env["GIT_PAGER"] = "cat"

	// Claude Code has a subscription, and finds the model through its own settings.
	delete(r.Env, "ANTHROPIC_API_KEY")
	delete(r.Env, "ANTHROPIC_BASE_URL")
	r.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-claude-login"
	r.Write(filepath.Join(r.Home, ".claude", "settings.json"),
		fmt.Sprintf(`{"env": {"ANTHROPIC_BASE_URL": %q}, "permissions": {"defaultMode": "acceptEdits"}}`, r.Model.URL))

	r.Write("prices.csv", "tea,3.00\ncoffee,4.50\n")
	r.Write("total.sh", `awk -F, '{ sum += $2 } END { print sum }' prices.csv`+"\n")
	r.Write("test.sh", `test "$(sh total.sh)" = 7.50`+"\n")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-q", "--amend", "-m", "Open the shop")
	return r
}

// script answers the prompts of the page. A prompt that quotes an earlier one has its rule first.
func script() model.Script {
	runTests := model.Reply{Shell: "sh test.sh"}
	finishTax := model.On("Add tax.sh",
		write("test.sh", `test "$(sh total.sh | sh tax.sh)" = 9.00`), runTests,
		say("tax.sh was already written. I added its test, which passes."))
	return model.Rules(
		model.On("Review the work", say("The receipt uses both scripts, and a test covers it.\n\nVERDICT: approve")),
		model.On("Where is the tax rate", say("In tax.sh, as the factor 1.2.")),
		func(request model.Request) (model.Reply, bool) {
			reply, ok := finishTax(request)
			return reply, ok && request.Credential == rig.CodexKey
		},
		model.On("Add receipt.sh",
			write("receipt.sh", "sh header.sh\n"+`echo "To pay: $(sh total.sh | sh discount.sh | sh tax.sh)"`),
			say("Added a receipt with the header and the discount.")),
		model.On("Add discount.sh", write("discount.sh", `awk '{ printf "%.2f\n", $1 * 0.9 }'`), say("Added a discount of 10 percent.")),
		model.On("Add header.sh", write("header.sh", "echo Tea Shop"), say("Added a header with the name of the shop.")),
		model.On("Add tax.sh", write("tax.sh", `awk '{ printf "%.2f\n", $1 * 1.2 }'`), model.Reply{Limit: time.Now().Add(3 * time.Hour)}),
		model.On("test.sh fails",
			write("total.sh", `awk -F, '{ sum += $2 } END { printf "%.2f\n", sum }' prices.csv`), runTests,
			say("total.sh printed 7.5 instead of 7.50. It now prints two decimals, and the test passes.")),
	)
}

func say(text string) model.Reply { return model.Reply{Say: text} }

func write(path, content string) model.Reply {
	return model.Reply{Write: &model.File{Path: path, Content: strings.TrimSpace(content) + "\n"}}
}
