package codexui

import (
	_ "embed" // for the shim
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
)

//go:embed shim.sh
var shimBody string

// Desktop writes the shim, and returns the command that starts Codex Desktop on it.
// App is Desktop's program or bundle; it may be empty on macOS.
func (s *Server) Desktop(app string, args []string) (*exec.Cmd, error) {
	switch {
	case runtime.GOOS == "windows":
		return nil, errors.New("the shim for Codex Desktop is a shell script, which Windows cannot start\nUse `handoff codex` in a terminal.")
	case app == "" && runtime.GOOS != "darwin":
		return nil, errors.New("handoff knows where Codex Desktop is only on macOS\nName its program with --app.")
	}
	shim, err := s.writeShim()
	if err != nil {
		return nil, err
	}
	variable := "CODEX_CLI_PATH=" + shim
	cmd := exec.Command(app, args...)
	if app == "" {
		cmd = exec.Command("open", append([]string{"--env", variable, "-b", "com.openai.codex", "--args"}, args...)...)
	} else if strings.HasSuffix(filepath.Clean(app), ".app") {
		cmd = exec.Command("open", append([]string{"--env", variable, "-a", app, "--args"}, args...)...)
	}
	cmd.Env = append(os.Environ(), variable)
	return cmd, nil
}

// writeShim writes the script that Desktop runs instead of codex, and returns its path.
func (s *Server) writeShim() (string, error) {
	path := s.Service.Home.Join("shim", "codex")
	self, err1 := os.Executable()
	program, err2 := filepath.Abs(s.Program)
	if err := errors.Join(err1, err2, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return "", err
	}
	shim, _ := os.Stat(path)
	codex, _ := os.Stat(program)
	if os.SameFile(shim, codex) {
		return "", fmt.Errorf("the codex on PATH is handoff's own shim\nTake %s off PATH.", filepath.Dir(path))
	}
	script := fmt.Sprintf("#!/bin/sh\n# Written by `handoff codex --desktop`, each time.\n\n"+
		"serve() { exec env %s \"$@\"; }\npass() { exec %s \"$@\"; }\n%s",
		text.ShellLine([]string{"HANDOFF_HOME=" + string(s.Service.Home), self, "serve", "codex", "--codex", program, "--"}), text.ShellQuote(program), shimBody)
	if err := atomicfile.Write(path, []byte(script)); err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o700)
}
