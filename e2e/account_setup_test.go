package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/rig"
)

func TestAnAccountHasTheSkillsAndHooks(t *testing.T) {
	for name, agent := range map[string]struct{ homeVar, headless string }{"claude": {"CLAUDE_CONFIG_DIR", "-p"}, "codex": {"CODEX_HOME", "exec"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := initRig(t)
			home := filepath.Join(r.Home, ".handoff", "accounts", name, "work")
			expect := func(when string, want map[string]bool) {
				t.Helper()
				cmd := r.Command(name, agent.headless, "hello")
				cmd.Env = append(cmd.Env, agent.homeVar+"="+home)
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				for word, want := range want {
					if got := strings.Contains(string(r.Model.Last().Body), word); got != want {
						t.Errorf("after %s, whether the model sees %s is %v", when, word, got)
					}
				}
			}
			addSkill := func(skill string, flags ...string) {
				r.Write("../skill.md", fmt.Sprintf("---\nname: %s\ndescription: For walruses.\n---\nBody\n", skill))
				r.Run("handoff", append([]string{"skills", "add", "../skill.md", "--harness", name}, flags...)...)
			}
			if name == "codex" {
				r.Write(filepath.Join(home, "config.toml"), r.Read(codexConfig(r)))
			}
			addSkill("walrus-early")
			addSkill("walrus-removed")
			r.Run("handoff", "init", "-y", "--trust-codex-hooks")
			r.Run("handoff", "accounts", "add", "work", "--harness", name)
			addSkill("walrus-late")
			addSkill("walrus-late", "--replace")
			r.Run("handoff", "skills", "remove", "walrus-removed")

			// A fake handoff records which hooks run.
			handoff := filepath.Join(r.Bin, "handoff")
			built, err := filepath.EvalSymlinks(handoff)
			if err != nil || os.Remove(handoff) != nil || os.WriteFile(handoff, []byte("#!/bin/sh\necho \"$*\" >> ours-ran\n"), 0o700) != nil {
				t.Fatal("cannot replace handoff", err)
			}
			expect("accounts add", map[string]bool{"handoff-ticket": true, "walrus-early": true, "walrus-late": true, "walrus-removed": false})
			if ran := r.Read("ours-ran"); !strings.Contains(ran, "hook "+name) || os.Remove(r.Path("ours-ran")) != nil {
				t.Errorf("the hooks that ran: %q", ran)
			}

			r.Run(built, "skills", "disable", "walrus-early")
			r.Run(built, "uninstall", "-y")
			expect("uninstall", map[string]bool{"handoff-ticket": false, "walrus-early": false, "walrus-late": true})
			if left := r.Read("ours-ran") + firstMatch("(trusted_hash)", r.Read(filepath.Join(home, "config.toml"))); left != "" {
				t.Errorf("uninstall left %q", left)
			}
		})
	}
}

func TestTrustKeepsTheConfigsFormat(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).Codex().Handoff()
	path := codexConfig(r)
	original := strings.ReplaceAll("# Mine.\n"+r.Read(path), "\n", "\r\n")
	r.Write(path, original)
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	after := func(command ...string) string {
		t.Helper()
		r.Run("handoff", command...)
		content := r.Read(path)
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 || strings.Count(content, "\n") != strings.Count(content, "\r\n") {
			t.Fatalf("after %s, the config is %+v: %q", command[0], info, content)
		}
		return content
	}
	if content := after("init", "-y", "--trust-codex-hooks"); !strings.HasPrefix(content, original) || !strings.Contains(content, "trusted_hash") {
		t.Errorf("init wrote %q", content)
	}
	if content := after("uninstall", "-y"); content != original {
		t.Errorf("uninstall left %q", content)
	}
}
