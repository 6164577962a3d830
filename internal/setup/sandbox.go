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

// CheckSandbox fails, naming the fix, if this process is inside a harness's
// sandbox, where no agent can work. The harness's variables do not prove that,
// since they stay set for a command that it lets out, so this tries what a run needs.
func CheckSandbox(dir home.Dir) error {
	for _, h := range Hosts() {
		if h.Sandbox == nil || !slices.ContainsFunc(h.Sandbox.MarkerVars, func(name string) bool { return os.Getenv(name) != "" }) {
			continue
		}
		lack := confinement(dir)
		if lack == "" {
			return nil
		}
		path, _ := program()
		next := fmt.Sprintf("save the prompt in a file and run exactly `%s launch --backend NAME FILE`, with no pipe, redirect or other command.", text.ShellQuote(path))
		if atomicfile.Exists(h.Sandbox.AllowRule.Path) {
			next = "To get out, " + next
		} else {
			next = fmt.Sprintf("Have the user run `handoff init --%s` in a terminal and restart %s; then %s", h.AllowFlag(), h.Title, next)
		}
		return fmt.Errorf("a run cannot work inside %s's sandbox: %s\n%s", h.Title, lack, next)
	}
	return nil
}

// ExtendPath ends PATH with the folders in which init found the harnesses. A
// sandboxed agent's commands may run in a login shell, which resets it.
func ExtendPath(dir home.Dir) error {
	r, err := loadRecord(dir)
	if err != nil {
		return err
	}
	folders := append(filepath.SplitList(os.Getenv("PATH")), slices.Compact(slices.Sorted(maps.Values(r.Found)))...)
	return os.Setenv("PATH", strings.Join(folders, string(os.PathListSeparator)))
}

// confinement says what a run needs and this process is denied, if anything.
func confinement(dir home.Dir) string {
	denied := func(err error) bool { return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) }
	if socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}); err == nil {
		socket.Close()
	} else if denied(err) {
		return "it has no network"
	}
	probe, err := "", os.MkdirAll(string(dir), 0o700)
	if err == nil {
		probe, err = os.MkdirTemp(string(dir), ".probe")
		os.Remove(probe)
	}
	if denied(err) {
		return "it cannot write to " + home.Abbreviate(string(dir))
	}
	return ""
}
