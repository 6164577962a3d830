// Package setup installs handoff into the user's harnesses, checks the installation, and
// uninstalls it.
//
// Each harness's Folders say what to install. A plan compares that with the files on
// disk and with a manifest of what was installed before. The manifest shows whether a
// file is handoff's, or one that the user wrote or edited. Each change is first saved in
// the manifest and then made atomically. So if the process is killed at any point, the
// next init or uninstall continues the work.
package setup

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/service"
)

// A Target is a harness that handoff can be installed into.
type Target struct {
	Type, Title     string
	Harness         *harness.Harness
	harness.Folders // the paths for the current user

	account string // the id of the account that the paths are for; empty for the default
}

// Targets returns every harness that declares its folders, whether or not it is installed.
func Targets() []Target {
	var targets []Target
	for _, h := range all.Harnesses() {
		if h.Folders != nil {
			targets = append(targets, Target{Type: h.Type, Title: h.Title, Harness: h, Folders: h.Folders(backend.UserGetenv)})
		}
	}
	return targets
}

// OnPath reports whether the harness is installed.
func (h Target) OnPath() bool {
	_, err := h.Harness.Find(h.Harness.Command)
	return err == nil
}

// AllowFlag returns the name of the init flag that lets the harness launch runs from its
// sandbox.
func (h Target) AllowFlag() string { return "allow-from-" + h.Type }

// TrustFlag returns the name of the init flag that makes the harness trust our hooks.
func (h Target) TrustFlag() string { return "trust-" + h.Type + "-hooks" }

// NeedsTrust reports whether the harness skips hooks until they are trusted.
func (h Target) NeedsTrust() bool { return h.Hooks != nil && h.Hooks.Trust != nil }

// launch returns how to start the harness with the user's own settings.
func (h Target) launch(s *service.Service) (harness.Launch, error) {
	return backend.LaunchOn(s, backend.Plain(h.Harness), h.account, h.Home)
}

// executablePath returns the path that harnesses use to call handoff. It prefers the
// path that the user runs, even if that is a link, because a package manager changes the
// link's target with each version. It fails for a temporary build of `go run`.
func executablePath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	var names []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			names = append(names, filepath.Join(dir, "handoff"))
		}
	}
	path := findCommandFor(self, append(names, os.Args[0], self))
	if isTemporary(path) {
		return "", errors.New("this handoff is a temporary build, which agents could not call later\nInstall it with `go install ./cmd/handoff`, and run that one.")
	}
	return path, nil
}

// findCommandFor returns the absolute path of the first command that runs the file self,
// or self if there is none.
func findCommandFor(self string, commands []string) string {
	want, _ := os.Stat(self)
	for _, command := range commands {
		path, _ := exec.LookPath(command)
		info, _ := os.Stat(path)
		if path, err := filepath.Abs(path); err == nil && os.SameFile(info, want) {
			return path
		}
	}
	return self
}

// isTemporary reports whether path is in one of the two places that `go run` uses: its
// work folder, or an entry of the build cache.
func isTemporary(path string) bool {
	dir := filepath.Dir(path)
	return filepath.Base(dir) == "exe" && strings.Contains(dir, "go-build") ||
		strings.HasSuffix(dir, "-d") && len(filepath.Base(dir)) == 64+len("-d")
}
