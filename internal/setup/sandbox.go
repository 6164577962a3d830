package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
)

// CheckSandbox returns an error if this process is inside a harness's sandbox, where no
// agent can work. The error says how to fix that.
//
// The harness's variables are not proof of a sandbox, because they are also set for a
// command that it runs outside the sandbox. So CheckSandbox also tests the network and
// file access that a run needs.
func CheckSandbox(dir home.Dir) error {
	for _, h := range Targets() {
		if h.Sandbox == nil || !slices.ContainsFunc(h.Sandbox.MarkerVars, func(name string) bool { return os.Getenv(name) != "" }) {
			continue
		}
		restriction := sandboxRestriction(dir)
		if restriction == "" {
			return nil
		}
		path, _ := executablePath()
		next := fmt.Sprintf("save the prompt in a file and run exactly `%s launch --backend NAME FILE`, with no pipe, redirect or other command.", text.ShellQuote(path))
		if atomicfile.Exists(h.Sandbox.AllowRule.Path) {
			next = "To get out, " + next
		} else {
			next = fmt.Sprintf("Have the user run `handoff init --%s` in a terminal and restart %s; then %s", h.AllowFlag(), h.Title, next)
		}
		return fmt.Errorf("a run cannot work inside %s's sandbox: %s\n%s", h.Title, restriction, next)
	}
	return nil
}

// ExtendPath appends to PATH the folders in which init found the harnesses. This is
// needed because a sandboxed agent may run its commands in a login shell, which resets
// PATH.
func ExtendPath(dir home.Dir) error {
	r, err := loadManifest(dir)
	if err != nil {
		return err
	}
	folders := append(filepath.SplitList(os.Getenv("PATH")), slices.Compact(slices.Sorted(maps.Values(r.Found)))...)
	return os.Setenv("PATH", strings.Join(folders, string(os.PathListSeparator)))
}

// sandboxRestriction describes what a run needs but this process may not do. It returns
// "" if there is no such restriction.
func sandboxRestriction(dir home.Dir) string {
	denied := func(err error) bool { return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) }
	if socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}); err == nil {
		socket.Close()
	} else if denied(err) {
		return "it has no network"
	}
	if denied(checkWritable(string(dir))) {
		return "it cannot write to " + home.Abbreviate(string(dir))
	}
	return ""
}

// checkWritable creates dir if it is missing, and tries to write in it.
func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, ".probe")
	if err != nil {
		return err
	}
	os.Remove(probe)
	return nil
}
