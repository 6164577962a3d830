package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/home"
	"handoff/internal/service"
	"handoff/internal/setup/skills"
)

// checkInstallation reads each harness's state off the plan that init would follow.
func checkInstallation(ctx context.Context, s *service.Service) []Finding {
	p, err := PlanInit(s, Options{})
	if err != nil {
		return []Finding{failed("installation", Warning, err, "Run `handoff init`.")}
	}
	var findings []Finding
	for _, h := range Hosts() {
		if !h.OnPath() {
			continue
		}
		if len(h.Skills) > 0 {
			folder := skills.Resolve(h.Skills[0])
			findings = append(findings, p.judge(h.Type+" skills", func(path string) bool { return skills.Resolve(filepath.Dir(filepath.Dir(path))) == folder }))
		}
		for _, f := range h.Files {
			findings = append(findings, p.judge(h.Type+" "+f.Label, func(path string) bool { return path == f.Path || f.Entry != nil && path == f.Entry.Path }))
		}
		if h.Hooks != nil {
			hooks := p.judge(h.Type+" hooks", func(path string) bool { return path == h.Hooks.Path })
			findings = append(findings, hooks)
			if hooks.Status == OK && h.NeedsTrust() {
				findings = append(findings, p.checkTrust(ctx, h))
			}
		}
		if h.Sandbox != nil {
			findings = append(findings, p.checkPermit(h))
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Detail == "" })
}

// judge sums up the steps for some files. Its finding has no detail if there are none.
func (p *Plan) judge(check string, concerns func(path string) bool) Finding {
	var fine, pending []string
	for _, step := range p.Steps {
		if !concerns(step.Path) {
			continue
		}
		name := home.Abbreviate(step.Path)
		if filepath.Base(name) == skills.Main {
			name = "/" + filepath.Base(filepath.Dir(name))
		}
		switch {
		case step.Action == Skip:
			return Finding{check, Error, name + ": " + step.Note, "Correct that file, and run `handoff init`."}
		case step.Changes():
			pending = append(pending, name)
		case step.Action == Keep:
			fine = append(fine, fmt.Sprintf("%s (%s)", name, step.Note))
		default:
			fine = append(fine, name)
		}
	}
	if len(pending) > 0 {
		return Finding{check, Warning, "missing or out of date: " + strings.Join(pending, ", "), "Run `handoff init`."}
	}
	return Finding{check, OK, strings.Join(fine, ", "), ""}
}

func (p *Plan) checkTrust(ctx context.Context, h Host) Finding {
	check, trusted := h.Type+" trust", false
	launch, err := h.launch(p.service)
	if err == nil {
		trusted, err = h.Hooks.Trust.Trusted(ctx, launch, harness.HookCommand(p.record.Program, h.Type))
	}
	switch {
	case err != nil:
		return Finding{check, Warning, "unknown: " + err.Error(), fmt.Sprintf("Check that %s starts, and is up to date.", h.Title)}
	case !trusted:
		return Finding{check, Warning, h.Title + " has not trusted handoff's hooks, and skips them", fmt.Sprintf("Run `handoff init --%s`.", h.TrustFlag())}
	}
	return Finding{check, OK, "handoff's hooks are trusted", ""}
}

func (p *Plan) checkPermit(h Host) Finding {
	check := h.Type + " sandbox"
	if !atomicfile.Exists(h.Sandbox.AllowRule.Path) {
		return Finding{check, Warning, h.Title + " cannot delegate from its sandbox", fmt.Sprintf("To let it, run `handoff init --%s`.", h.AllowFlag())}
	}
	return p.judge(check, func(path string) bool { return path == h.Sandbox.AllowRule.Path })
}
