package e2e

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/internal/store"
)

// cloudShells holds the variables of a user who runs Claude Code through a cloud provider.
// newCanaries adds the URLs on loopback, and turns off the providers' own authentication.
var cloudShells = map[string]map[string]string{
	"BEDROCK": {
		"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_BEARER_TOKEN_BEDROCK": "canary-shell",
		"ANTHROPIC_MODEL": "us.anthropic.claude-opus-4-1-20250805-v1:0",
	},
	"VERTEX": {
		"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "us-east5", "ANTHROPIC_VERTEX_PROJECT_ID": "dummy",
		"ANTHROPIC_CUSTOM_HEADERS": "Authorization: Bearer canary-shell", "ANTHROPIC_MODEL": "claude-opus-4-1@20250805",
	},
}

func TestCanaryOfACloudProvider(t *testing.T) {
	t.Parallel()
	for provider, shell := range cloudShells {
		start := func(t *testing.T) canaries {
			t.Parallel()
			c := newCanaries(t, "plain")
			maps.Copy(c.Env, shell)
			c.servers["cloud"].SetScript(model.Rules(model.On("work", model.Reply{Shell: "echo done > made"}, model.Reply{Say: "From the cloud."})))
			return c
		}
		pinned := shell["ANTHROPIC_MODEL"]

		t.Run(provider+" is inherited after init", func(t *testing.T) {
			c := start(t)
			c.Env["HANDOFF_HOME"] = filepath.Join(c.Home, "new")
			expectText(t, c.Run("handoff", "init", "--yes"), "opus follows your shell's", "CLAUDE_CODE_USE_"+provider)
			for _, args := range [][]string{{"run", "--backend", "opus", "--text", "work"}, {"resume", "--text", "more work"}} {
				out := c.handoff(args...)
				c.expect(t, "cloud:shell", out)
				asked := c.servers["cloud"].Last()
				if c.Show().Status != store.Success || !strings.Contains(out, "From the cloud.") || strings.Contains(out, "warning") || asked.Model != pinned {
					t.Errorf("%s asked for %q:\n%s", args[0], asked.Model, out)
				}
			}
			if c.Read("made") != "done\n" {
				t.Error("the command did not run")
			}
			if out := c.handoff("doctor"); strings.Contains(out, "inherit_env") || strings.Contains(out, "/login") {
				t.Errorf("doctor says:\n%s", out)
			}
		})
		t.Run(provider+" warns without inherit_env", func(t *testing.T) {
			c := start(t)
			out := c.handoff("run", "--backend", "opus", "--text", "work")
			c.expect(t, "cloud:shell", out)
			expectText(t, out, "ANTHROPIC_MODEL", "`inherit_env: true`")
			expectText(t, c.handoff("doctor"), "ANTHROPIC_MODEL", "`inherit_env: true`")
		})
		t.Run(provider+" is kept from a third party", func(t *testing.T) {
			c := start(t)
			c.expect(t, "third:third", c.handoff("run", "--backend", "token", "--text", "work"))
		})
	}
}
