package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/manage"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/workspace"
)

// A Status says how serious a finding is.
type Status string

// A Warning means that handoff works, but not fully. An Error means that it cannot work.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Error   Status = "error"
)

// A Finding is the outcome of one check. Unless it is OK, it has a next step.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Next   string `json:"next"`
}

// errorFinding turns an error into a finding. If the error has several lines, the last
// line replaces next.
func errorFinding(check string, status Status, err error, next string) Finding {
	detail := event.Explain(err)
	if at := strings.LastIndexByte(detail, '\n'); at >= 0 {
		detail, next = detail[:at], detail[at+1:]
	}
	return Finding{check, status, detail, next}
}

// Diagnose checks the home, the backends and the installation. It calls no model.
func Diagnose(ctx context.Context, s *service.Service) []Finding {
	findings := slices.Concat(checkConfig(s), []Finding{checkDatabase(s), checkFileModes(s.Home), checkGit(ctx)})
	if err := CheckSandbox(s.Home); err != nil {
		findings = append(findings, errorFinding("sandbox", Error, err, ""))
	}
	if backends, err := backend.List(s); err == nil {
		findings = slices.Concat(findings, checkBackends(ctx, s, backends), checkHosts(ctx, s), checkInstallation(ctx, s))
	}
	return findings
}

func checkConfig(s *service.Service) []Finding {
	path := home.Abbreviate(s.Home.Config())
	c, err := s.Config()
	switch {
	case err != nil:
		return []Finding{errorFinding("config", Error, err, "Edit "+path+".")}
	case !atomicfile.Exists(c.Path):
		return []Finding{{"config", Warning, "there is none, so the built-in backends are used", "Run `handoff init`."}}
	}
	findings := []Finding{{"config", OK, path, ""}}
	for _, warning := range c.Warnings {
		findings = append(findings, Finding{"config", Warning, warning, "Edit that line."})
	}
	return findings
}

func checkDatabase(s *service.Service) Finding {
	if !atomicfile.Exists(s.Home.Database()) {
		return Finding{"database", OK, "no runs yet", ""}
	}
	if err := verifyDatabase(s); err != nil {
		return errorFinding("database", Error, err, "Check the disk, and the owner of "+home.Abbreviate(s.Home.Runs())+".")
	}
	return Finding{"database", OK, home.Abbreviate(s.Home.Database()), ""}
}

func verifyDatabase(s *service.Service) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	return st.Verify()
}

// checkGit gives only a warning, because a run without a worktree does not need git.
func checkGit(ctx context.Context) Finding {
	need := "worktrees need git " + workspace.MinGitVersion + " or later"
	if _, err := exec.LookPath("git"); err != nil {
		return Finding{"git", Warning, "git is not installed: " + need, "Install git."}
	}
	version, err := workspace.CheckGitVersion(ctx)
	switch {
	case err == nil:
		return Finding{"git", OK, "version " + version, ""}
	case version == "":
		return Finding{"git", Warning, fmt.Sprintf("git does not start (%s): %s", text.Line(err.Error(), 200), need), "Reinstall git."}
	}
	return errorFinding("git", Warning, err, "Upgrade git.")
}

func checkFileModes(dir home.Dir) Finding {
	var exposed []string
	for _, path := range []string{string(dir), dir.Config(), dir.Tasks(), dir.Runs(), dir.Database()} {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			exposed = append(exposed, text.ShellQuote(path))
		}
	}
	if len(exposed) > 0 {
		return Finding{"modes", Warning, "other users may be able to read your prompts or tokens", "Run `chmod go-rwx " + strings.Join(exposed, " ") + "`."}
	}
	return Finding{"modes", OK, "private to you", ""}
}

// checkBackends gives a warning for each backend that cannot work. If no backend can
// start, the warnings become errors.
func checkBackends(ctx context.Context, s *service.Service, backends []backend.Backend) []Finding {
	findings := make([]Finding, len(backends))
	advice := make([][]Finding, len(backends))
	var group sync.WaitGroup
	var anyStarts atomic.Bool
	for i, b := range backends {
		group.Go(func() {
			findings[i] = checkBackend(ctx, s, b)
			if findings[i].Status != OK {
				return
			}
			anyStarts.Store(true)
			advice[i] = adviseOnBackend(ctx, s, b)
			if next := manage.New(s).MissingLogin(ctx, b); next != "" {
				findings[i] = Finding{findings[i].Check, Warning, b.Harness.Title + " is not logged in", next}
			}
		})
	}
	group.Wait()
	if !anyStarts.Load() {
		for i := range findings {
			findings[i].Status = Error
		}
	}
	return append(findings, slices.Concat(advice...)...)
}

func checkBackend(ctx context.Context, s *service.Service, b backend.Backend) Finding {
	check, detail := "backend "+b.Name, b.Harness.Title
	editConfig := "Edit the backend in " + home.Abbreviate(s.Home.Config()) + "."
	launch, err := backend.Launch(s, b, ".")
	if err != nil {
		return errorFinding(check, Warning, err, editConfig)
	}
	if err := cmp.Or(b.CheckCredentials(), b.CheckModel(b.Model)); err != nil {
		return errorFinding(check, Warning, err, editConfig)
	}
	if !b.Harness.Internal {
		version, err := launch.Version(ctx)
		if err != nil {
			return Finding{check, Warning, fmt.Sprintf("%s does not start: %v", launch.Command[0], err), "Reinstall it, or correct the backend's `command:`."}
		}
		if finding, tooOld := checkVersion(check, b, version); tooOld {
			return finding
		}
		detail += ", version " + version
	}
	if len(b.Secrets()) > 0 {
		return Finding{check, OK, detail + ", token set", ""}
	}
	return Finding{check, OK, detail + ", its own login", ""}
}
