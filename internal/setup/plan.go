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

	"github.com/gofrs/flock"

	"handoff/internal/harness/all"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
)

// An Action is what a step does to its file.
type Action string

// The actions. Only the last three leave the file as it is.
const (
	Create    Action = "create"
	Update    Action = "update"
	Replace   Action = "replace" // a link of handoff-cli's, whose target is untouched
	Edit      Action = "edit"    // a file of the user's, in which only our entries change
	Remove    Action = "remove"
	Keep      Action = "keep" // it is the user's
	Skip      Action = "skip" // it cannot be changed safely, which fails the plan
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

// A Plan is what init or uninstall would do. Making one changes nothing.
type Plan struct {
	Steps []Step
	// Grants says what each permission that the plan gives permits.
	Grants []string
	// Hints are what the user may want to do next.
	Hints []string

	service *service.Service
	record  *record
	draft   func(*Plan) error
}

// Options are the permissions that init gives only on request, by harness type.
type Options struct {
	Allow map[string]bool // to launch runs from the harness's sandbox
	Trust map[string]bool // to run our hooks
}

// PlanInit plans to install handoff into the harnesses on PATH.
func PlanInit(s *service.Service, o Options) (*Plan, error) {
	return newPlan(s, func(p *Plan) error { return p.install(o) })
}

// PlanUninstall plans to remove what init installed. The config and the history stay.
func PlanUninstall(s *service.Service) (*Plan, error) { return newPlan(s, (*Plan).uninstall) }

func newPlan(s *service.Service, draft func(*Plan) error) (*Plan, error) {
	r, err := loadRecord(s.Home)
	if err != nil {
		return nil, err
	}
	p := &Plan{service: s, record: r, draft: draft}
	return p, draft(p)
}

func (p *Plan) add(step Step) { p.Steps = append(p.Steps, step) }

// Apply carries the plan out, as far as it can. It plans again under a lock, so
// that an edit made while the user was reading is not lost.
func (p *Plan) Apply(ctx context.Context) error {
	if !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Action != Keep }) && p.record.saved == nil {
		return nil
	}
	if err := os.MkdirAll(string(p.service.Home), 0o700); err != nil {
		return err
	}
	lock := flock.New(p.service.Home.Join("setup.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	p, err := newPlan(p.service, p.draft)
	if err != nil {
		return err
	}
	var failures []error
	for _, step := range p.Steps {
		if step.Action == Skip {
			failures = append(failures, fmt.Errorf("%s was left alone: %s", home.Abbreviate(step.Path), step.Note))
		} else if step.do != nil {
			if err := step.do(ctx); err != nil {
				failures = append(failures, fmt.Errorf("%s %s: %w", step.Action, home.Abbreviate(step.Path), err))
			}
		}
	}
	p.record.tidy()
	if err := errors.Join(append(failures, p.record.save())...); err != nil {
		return fmt.Errorf("%w\nThe rest is done. Put that right, and run this command again.", err)
	}
	return nil
}

func (p *Plan) install(o Options) error {
	c, err := p.service.Config()
	if err != nil {
		return err
	}
	path, err := program()
	if err != nil && !atomicfile.Exists(p.record.Program) {
		return err
	}
	p.record.Program = cmp.Or(path, p.record.Program)
	if !atomicfile.Exists(c.Path) {
		p.add(Step{Action: Create, Path: c.Path, What: "config", do: func(context.Context) error { return atomicfile.Create(c.Path, all.Defaults().YAML) }})
	}

	var hosts []Host
	for _, h := range Hosts() {
		if path, err := h.Harness.Find(h.Harness.Command); err == nil {
			hosts, p.record.Found[h.Type] = append(hosts, h), filepath.Dir(path)
		} else if o.Allow[h.Type] || o.Trust[h.Type] {
			return fmt.Errorf("%s is not on PATH\nInstall it with `%s`.", h.Title, h.Harness.Install)
		}
	}
	if len(hosts) == 0 {
		p.Hints = append(p.Hints, "No agent is on PATH. Install one and run `handoff init` again, or look around with `handoff demo`.")
	}
	wanted, clashes := wantedFiles(hosts, c.Backends, p.record.Program)
	p.Hints = append(p.Hints, clashes...)
	for _, f := range wanted {
		p.add(p.installFile(f))
	}
	for _, path := range slices.Sorted(maps.Keys(p.record.Files)) {
		backend := p.record.Files[path].Backend
		if _, configured := c.Backend(backend); backend != "" && !configured && !slices.ContainsFunc(wanted, func(f file) bool { return f.path == path }) {
			p.uninstallFile(path, "backend "+backend+" is gone")
		}
	}
	for _, h := range hosts {
		if h.Hooks != nil {
			p.installHooks(h, o.Trust[h.Type])
		}
		if h.Sandbox != nil {
			p.installPermit(h, o.Allow[h.Type])
		}
	}
	return nil
}

// installPermit gives the permit on request, and keeps one that was given up to date.
func (p *Plan) installPermit(h Host, asked bool) {
	permit := hostFile(h, h.Sandbox.AllowRule, p.record.Program)
	if _, given := p.record.Files[permit.path]; asked || given && atomicfile.Exists(permit.path) {
		p.add(p.installFile(permit))
	} else if !atomicfile.Exists(permit.path) {
		p.Hints = append(p.Hints, fmt.Sprintf("%s cannot delegate from its sandbox until you run `handoff init --%s`.", h.Title, h.AllowFlag()))
	}
	if asked {
		p.Grants = append(p.Grants, fmt.Sprintf(permitted, h.Title, p.record.Program))
	}
}

const permitted = `This lets %[1]s run one command outside its sandbox without asking you:
    %[2]s launch [--backend NAME] [--pro] [--slug WORDS] [--resume RUN] FILE
It gives the prompt in FILE to one of your backends, in a folder that %[1]s chooses, with
at most workspace access. It takes no command and no access level. That backend has the
network and your keys, and its shell is unconfined unless its own harness has a sandbox.`

func (p *Plan) uninstall() error {
	p.recognize()
	for _, h := range Hosts() {
		if h.Hooks != nil && p.record.Hooks[h.Hooks.Path] == nil {
			p.uninstallHooks(h.Hooks.Path, &hooksRecord{Harness: h.Type})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.record.Hooks)) {
		p.uninstallHooks(path, p.record.Hooks[path])
	}
	for _, path := range slices.Sorted(maps.Keys(p.record.Files)) {
		p.uninstallFile(path, "")
	}
	return nil
}

// recognize enters the files that are exactly what init would write now, so
// that they can be removed even if the record was lost.
func (p *Plan) recognize() {
	c, configErr := p.service.Config()
	path, err := program()
	if configErr != nil || err != nil {
		return
	}
	wanted, _ := wantedFiles(Hosts(), c.Backends, path)
	for _, h := range Hosts() {
		if h.Sandbox != nil {
			wanted = append(wanted, hostFile(h, h.Sandbox.AllowRule, path))
		}
	}
	for _, f := range wanted {
		if _, known := p.record.Files[f.path]; !known && digestOf(f.path) == digest(f.content) {
			p.record.Files[f.path] = fileRecord{Digests: []string{digest(f.content)}, Entry: foundEntry(f.entry)}
		}
	}
}
