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
func CheckSandbox(dir home.Dir) error {
	h, restriction := findSandbox(dir)
	if restriction == "" {
		return nil
	}
	return fmt.Errorf("a run cannot work inside %s's sandbox: %s\n%s", h.Title, restriction, leaveSandboxAdvice(h))
}

// ExplainSandbox adds the cause to the error of a command that a harness's sandbox kept
// from using handoff's home. It returns other errors unchanged.
func ExplainSandbox(dir home.Dir, err error) error {
	if err == nil || dir == "" {
		return err
	}
	// SQLite's errors carry no system error.
	message := err.Error()
	if !isDenied(err) && !strings.Contains(message, "readonly database") && !strings.Contains(message, "unable to open database") {
		return err
	}
	h, restriction := findSandbox(dir)
	if restriction == "" || strings.Contains(message, "sandbox") {
		return err
	}
	return fmt.Errorf("this command cannot work inside %s's sandbox: %w\nHave the user run it in a terminal. A run can be started from here. %s", h.Title, err, leaveSandboxAdvice(h))
}

// findSandbox returns the harness whose sandbox this process is in, and what that forbids.
// The restriction is "" outside a sandbox.
//
// A harness's variables are not proof of a sandbox, because they may also be set for a
// command that it runs outside the sandbox. So findSandbox also tests the network and
// file access that a run needs.
func findSandbox(dir home.Dir) (h Target, restriction string) {
	for _, h := range Targets() {
		if h.Sandbox != nil && slices.ContainsFunc(h.Sandbox.MarkerVars, func(name string) bool { return os.Getenv(name) != "" }) {
			return h, sandboxRestriction(dir)
		}
	}
	return Target{}, ""
}

// leaveSandboxAdvice says how to start a run from inside a harness's sandbox.
func leaveSandboxAdvice(h Target) string {
	program, _ := executablePath()
	launch := fmt.Sprintf("save the prompt in a file and run exactly `%s launch --backend NAME FILE`, with no pipe, redirect or other command.", text.ShellQuote(program))
	e := h.Sandbox.Exemption
	if e != nil && isExempt(h, program) || e == nil && atomicfile.Exists(h.Sandbox.AllowRule.Path) {
		return "To get out, " + launch
	}
	allow := fmt.Sprintf("run `handoff init --%s` in a terminal", h.AllowFlag())
	if e != nil {
		allow += fmt.Sprintf(", which adds %q to %s.%s in %s,", e.Pattern(program), e.Object, e.List, home.Abbreviate(h.Hooks.Path))
	}
	return fmt.Sprintf("Have the user %s and restart %s; then %s", allow, h.Title, launch)
}

func cannotDelegateHint(h Target) string {
	return fmt.Sprintf("%s cannot delegate from its sandbox until you run `handoff init --%s`.", h.Title, h.AllowFlag())
}

func cannotDelegateFinding(check string, h Target) Finding {
	return Finding{check, Warning, h.Title + " cannot delegate from its sandbox", fmt.Sprintf("To let it, run `handoff init --%s`.", h.AllowFlag())}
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
	if socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}); err == nil {
		socket.Close()
	} else if isDenied(err) {
		return "it has no network"
	}
	if isDenied(checkWritable(string(dir))) {
		return "it cannot write to " + home.Abbreviate(string(dir))
	}
	return ""
}

func isDenied(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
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
