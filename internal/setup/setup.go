// Package setup installs handoff into the user's harnesses, checks that
// installation, and takes it out again.
//
// What to install comes from each harness's Folders. A plan compares that with
// the disk and with a record of what was installed before, which is how a file
// of ours is told from one that the user wrote or edited. Each change is entered
// in the record before it is made and is then made atomically, so after a kill
// at any point the next init or uninstall picks up where that one stopped.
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

// A Host is a harness that handoff can be installed into.
type Host struct {
	Type, Title     string
	Harness         *harness.Harness
	harness.Folders // as they are for this user
}

// Hosts returns every harness that names its folders, installed or not.
func Hosts() []Host {
	var hosts []Host
	for _, h := range all.Harnesses() {
		if h.Folders != nil {
			hosts = append(hosts, Host{h.Type, h.Title, h, h.Folders(os.Getenv)})
		}
	}
	return hosts
}

// OnPath reports whether the harness is installed.
func (h Host) OnPath() bool {
	_, err := h.Harness.Find(h.Harness.Command)
	return err == nil
}

// AllowFlag names init's flag that lets the harness launch runs from its sandbox.
func (h Host) AllowFlag() string { return "allow-from-" + h.Type }

// TrustFlag names init's flag that has the harness trust our hooks.
func (h Host) TrustFlag() string { return "trust-" + h.Type + "-hooks" }

// NeedsTrust reports whether the harness skips hooks until they are trusted.
func (h Host) NeedsTrust() bool { return h.Hooks != nil && h.Hooks.Trust != nil }

// launch returns how to start the harness with the user's own settings.
func (h Host) launch(s *service.Service) (harness.Launch, error) {
	return backend.Launch(s, backend.Plain(h.Harness), h.Home)
}

// program returns the path by which harnesses call handoff. It prefers the name
// that the user calls it by, since a package manager moves that link's target
// with each version. A build that `go run` will discard has no such path.
func program() (string, error) {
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
	if path := firstThatIs(self, append(names, os.Args[0], self)); !isTemporary(path) {
		return path, nil
	}
	return "", errors.New("this handoff is a temporary build, which agents could not call later\nInstall it with `go install ./cmd/handoff`, and run that one.")
}

// firstThatIs returns the absolute path of the first command that starts self.
func firstThatIs(self string, commands []string) string {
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

// isTemporary knows the two places that `go run` runs from: its work folder, and
// an entry of the build cache.
func isTemporary(path string) bool {
	dir := filepath.Dir(path)
	return filepath.Base(dir) == "exe" && strings.Contains(dir, "go-build") ||
		strings.HasSuffix(dir, "-d") && len(filepath.Base(dir)) == 64+len("-d")
}
