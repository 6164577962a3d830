package codexui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/rig"
	"handoff/e2e/wire"
)

// desktopShim starts a fake Codex Desktop, and returns the program that handoff tells
// it to run.
func desktopShim(r *rig.Rig) string {
	return strings.TrimSpace(r.Run("handoff", "codex", "--desktop", "--app", "printenv", "--", "CODEX_CLI_PATH"))
}

func TestTheShimServesTheAppServer(t *testing.T) {
	r := newRig(t)
	shim := desktopShim(r)
	containsInOrder(t, r.Run(shim, "--version"), "codex-cli")
	c := &client{T: t, r: r, Client: wire.Start(t, r.Command(shim, "-c", `model="my model"`, "app-server", "--listen", "stdio://"), validateMessage)}
	c.Call("initialize", object{"clientInfo": object{"name": "test", "version": "1"}})
	equal(t, "the model of the arguments", c.Call("config/read", object{}).Text("result.config.model"), "my model")
	c.runTurn(c.startThread("handoff/agent", "never"), "say Hello.")
	c.Await("item/completed", "agentMessage", "Hello.")
}

func TestTheShimPassesTheRestOn(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).Handoff()
	program := filepath.Join(r.Home, "it's here", "codex")
	r.Write(program, "#!/bin/sh\nprintf '[%s]' \"$@\" \"$value\" \"${HANDOFF_HOME-none}\"; cat; echo noise >&2; exit 7\n")
	if err := os.Chmod(program, 0o700); err != nil {
		t.Fatal(err)
	}
	r.Env["PATH"], r.Env["value"] = filepath.Dir(program)+":"+r.Env["PATH"], "a $b"
	shim := desktopShim(r)
	for _, args := range [][]string{
		{}, {"exec", "two words", "", "*"}, {"exec", "app-server"}, {"-c", "app-server"}, {"app-server", "--help"},
		{"app-server", "generate-ts", "--out", "x"}, {"app-server", "--listen", "off"}, {"app-server", "--listen=off"},
	} {
		cmd := r.Command(shim, args...)
		cmd.Stdin = strings.NewReader("input")
		out, _ := cmd.CombinedOutput()
		equal(t, "the output", string(out), "["+strings.Join(append(args, "a $b", "none"), "][")+"]inputnoise\n")
		equal(t, "the exit code", cmd.ProcessState.ExitCode(), 7)
	}

	r.Env["PATH"] = filepath.Dir(shim) + ":" + r.Env["PATH"]
	out, _ := r.Command("handoff", "codex", "--desktop", "--app", "true").CombinedOutput()
	containsInOrder(t, string(out), "handoff's own shim")
}
