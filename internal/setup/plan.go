package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
)

// lockRetryDelay is how often Apply tries to take the lock while another process holds it.
const lockRetryDelay = 20 * time.Millisecond

// An Action is what a step does to its file.
type Action string

// The actions. Only the last three leave the file as it is.
const (
	Create    Action = "create"
	Update    Action = "update"
	Replace   Action = "replace" // replaces a link that handoff-cli made, and keeps the link's target
	Edit      Action = "edit"    // changes only our entries in a file of the user's
	Remove    Action = "remove"
	Keep      Action = "keep" // the file belongs to the user
	Skip      Action = "skip" // the file cannot be changed safely, so the plan fails
	Unchanged Action = "unchanged"
)

// A Step is one line of a plan.
type Step struct {
	Action Action
	Path   string
	What   string
	Note   string // why the file is kept, skipped or replaced

	do func(context.Context) error // nil if there is nothing to do
}

// Changes reports whether the step changes its file.
func (s Step) Changes() bool { return s.Action != Keep && s.Action != Skip && s.Action != Unchanged }

func (s Step) keep(why string) Step { return Step{Action: Keep, Path: s.Path, What: s.What, Note: why} }
func (s Step) skip(err error) Step {
	return Step{Action: Skip, Path: s.Path, What: s.What, Note: err.Error()}
}

// A Plan lists what init or uninstall would do. Creating a plan changes nothing.
type Plan struct {
	Steps []Step
	// Grants explains each permission that the plan gives.
	Grants []string
	// Hints are what the user may want to do next.
	Hints []string

	service  *service.Service
	manifest *manifest
	build    func(*Plan) error
	allow    map[string]bool // Options.Allow
}

// Options are what init does only on request.
type Options struct {
	Allow  map[string]bool // by harness type: let it launch runs from its sandbox
	Trust  map[string]bool // by harness type: have it run our hooks
	Notify bool            // turn on the desktop's notifications
}

// PlanInit plans to install handoff into the harnesses on PATH.
func PlanInit(s *service.Service, o Options) (*Plan, error) {
	return newPlan(s, func(p *Plan) error { return p.install(o) })
}

// PlanUninstall plans to remove what init installed. The config and the history stay.
func PlanUninstall(s *service.Service) (*Plan, error) { return newPlan(s, (*Plan).uninstall) }

func newPlan(s *service.Service, build func(*Plan) error) (*Plan, error) {
	r, err := loadManifest(s.Home)
	if err != nil {
		return nil, err
	}
	p := &Plan{service: s, manifest: r, build: build}
	return p, build(p)
}

func (p *Plan) add(step Step) { p.Steps = append(p.Steps, step) }

// Apply runs the plan, and continues after a step fails. It first takes a lock and
// builds the plan again, so that it keeps any edit made while the user was reading the
// plan. If ctx ends, Apply stops before the next step and returns the cause.
func (p *Plan) Apply(ctx context.Context) error {
	if !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Action != Keep }) && p.manifest.saved == nil {
		return nil
	}
	if err := os.MkdirAll(string(p.service.Home), 0o700); err != nil {
		return err
	}
	lock := flock.New(p.service.Home.Join("setup.lock"))
	if _, err := lock.TryLockContext(ctx, lockRetryDelay); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer lock.Close()
	p, err := newPlan(p.service, p.build)
	if err != nil {
		return err
	}
	var failures []error
	for _, step := range p.Steps {
		if ctx.Err() != nil {
			break
		}
		if step.Action == Skip {
			failures = append(failures, fmt.Errorf("%s was left alone: %s", home.Abbreviate(step.Path), step.Note))
		} else if step.do != nil {
			if err := step.do(ctx); err != nil {
				failures = append(failures, fmt.Errorf("%s %s: %w", step.Action, home.Abbreviate(step.Path), err))
			}
		}
	}
	p.manifest.removeEmptyFolders()
	err = errors.Join(append(failures, p.manifest.save())...)
	if ctx.Err() != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	if err != nil {
		return fmt.Errorf("%w\nThe rest is done. Put that right, and run this command again.", err)
	}
	return nil
}

func (p *Plan) install(o Options) error {
	p.allow = o.Allow
	c, err := p.service.Config()
	if err != nil {
		return err
	}
	path, err := executablePath()
	if err != nil && !atomicfile.Exists(p.manifest.Program) {
		return err
	}
	p.manifest.Program = cmp.Or(path, p.manifest.Program)
	if !atomicfile.Exists(c.Path) {
		yaml, note := newConfig(p.service)
		p.add(Step{Action: Create, Path: c.Path, What: "config", Note: note, do: func(context.Context) error { return atomicfile.Create(c.Path, yaml) }})
	}
	p.offerNotices(c, o.Notify)

	var targets []Target
	for _, h := range Targets() {
		if path, err := h.Harness.Find(h.Harness.Command); err == nil {
			targets, p.manifest.Found[h.Type] = append(targets, h), filepath.Dir(path)
		} else if o.Allow[h.Type] || o.Trust[h.Type] {
			return fmt.Errorf("%s is not on PATH\nInstall it with `%s`.", h.Title, h.Harness.Install)
		}
	}
	if len(targets) == 0 {
		p.Hints = append(p.Hints, "No agent is on PATH. Install one and run `handoff init` again, or look around with `handoff demo`.")
	}
	wanted, conflicts := wantedFiles(targets, c.Backends, p.manifest.Program)
	p.Hints = append(p.Hints, conflicts...)
	for _, f := range wanted {
		p.add(p.installFile(f))
	}
	for _, path := range slices.Sorted(maps.Keys(p.manifest.Files)) {
		backend := p.manifest.Files[path].Backend
		if _, configured := c.Backend(backend); backend != "" && !configured && !slices.ContainsFunc(wanted, func(f file) bool { return f.path == path }) {
			p.uninstallFile(path, "backend "+backend+" is gone")
		}
	}
	for _, h := range targets {
		if h.Hooks != nil {
			p.installHooks(h, o.Trust[h.Type])
		}
		if h.Sandbox != nil && h.Sandbox.AllowRule != nil {
			p.installAllowRule(h, o.Allow[h.Type])
		}
	}
	return p.installAccounts(o)
}

// installAllowRule installs the rule that lets a harness launch runs from its sandbox,
// if that was requested. It also updates a rule that was installed earlier.
func (p *Plan) installAllowRule(h Target, requested bool) {
	rule := targetFile(h, *h.Sandbox.AllowRule, p.manifest.Program)
	if _, installed := p.manifest.Files[rule.path]; requested || installed && atomicfile.Exists(rule.path) {
		p.add(p.installFile(rule))
	} else if !atomicfile.Exists(rule.path) {
		p.Hints = append(p.Hints, cannotDelegateHint(h))
	}
	if requested {
		p.Grants = append(p.Grants, fmt.Sprintf(allowRuleExplanation, h.Title, p.manifest.Program))
	}
}

const allowRuleExplanation = `This lets %[1]s run one command outside its sandbox without asking you:
` + launchExplanation

const launchExplanation = `    %[2]s launch [--backend NAME] [--pro] [--slug WORDS] [--worktree] [--background] [--resume RUN] FILE
It gives the prompt in FILE, or that of --prompt, to one of your backends, in a folder that
%[1]s chooses, with at most workspace access. It takes no command and no access level.
That backend has the network and your keys, and its shell is unconfined unless its own
harness has a sandbox.`

func (p *Plan) uninstall() error {
	p.recordMatchingFiles()
	for _, h := range p.allTargets() {
		if h.Hooks != nil && p.manifest.Hooks[h.Hooks.Path] == nil {
			p.uninstallHooks(h.Hooks.Path, &hooksRecord{Harness: h.Type})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.manifest.Hooks)) {
		p.uninstallHooks(path, p.manifest.Hooks[path])
	}
	for _, path := range slices.Sorted(maps.Keys(p.manifest.Files)) {
		p.uninstallFile(path, "")
	}
	p.unlinkRemovedSkills()
	return nil
}

// recordMatchingFiles adds to the manifest each file whose content is exactly what init
// would write now. This lets uninstall remove those files even if the manifest was lost.
func (p *Plan) recordMatchingFiles() {
	c, err := p.service.Config()
	if err != nil {
		return
	}
	path, err := executablePath()
	if err != nil {
		return
	}
	wanted, _ := wantedFiles(p.allTargets(), c.Backends, path)
	for _, h := range p.allTargets() {
		if h.Sandbox != nil && h.Sandbox.AllowRule != nil {
			wanted = append(wanted, targetFile(h, *h.Sandbox.AllowRule, path))
		}
	}
	for _, f := range wanted {
		if _, known := p.manifest.Files[f.path]; !known && fileDigest(f.path) == digest(f.content) {
			p.manifest.Files[f.path] = fileRecord{Digests: []string{digest(f.content)}, Entry: inferEntryRecord(f.entry)}
		}
	}
}
