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

// checkInstallation builds the plan for init, and uses it to report the state of each
// harness.
func checkInstallation(ctx context.Context, s *service.Service) []Finding {
	p, err := PlanInit(s, Options{})
	if err != nil {
		return []Finding{errorFinding("installation", Warning, err, "Run `handoff init`.")}
	}
	var findings []Finding
	for _, h := range Targets() {
		if !h.OnPath() {
			continue
		}
		if len(h.Skills) > 0 {
			folder := skills.Resolve(h.Skills[0])
			findings = append(findings, p.checkFiles(h.Type+" skills", func(path string) bool { return skills.Resolve(filepath.Dir(filepath.Dir(path))) == folder }))
		}
		for _, f := range h.Files {
			findings = append(findings, p.checkFiles(h.Type+" "+f.Label, func(path string) bool { return path == f.Path || f.Entry != nil && path == f.Entry.Path }))
		}
		if h.Hooks != nil {
			hooks := p.checkFiles(h.Type+" hooks", func(path string) bool { return path == h.Hooks.Path })
			findings = append(findings, hooks)
			if hooks.Status == OK && h.NeedsTrust() {
				findings = append(findings, p.checkTrust(ctx, h))
			}
		}
		if h.Sandbox != nil {
			findings = append(findings, p.checkAllowRule(h))
		}
		findings = append(findings, p.checkAccounts(ctx, h)...)
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Detail == "" })
}

// checkFiles summarizes the steps whose paths match. If no step matches, the finding's
// Detail is empty.
func (p *Plan) checkFiles(check string, matches func(path string) bool) Finding {
	var done, pending []string
	for _, step := range p.Steps {
		if !matches(step.Path) {
			continue
		}
		name := home.Abbreviate(step.Path)
		if filepath.Base(name) == skills.MainFile {
			name = "/" + filepath.Base(filepath.Dir(name))
		}
		switch {
		case step.Action == Skip:
			return Finding{check, Error, name + ": " + step.Note, "Correct that file, and run `handoff init`."}
		case step.Changes():
			pending = append(pending, name)
		case step.Action == Keep:
			done = append(done, fmt.Sprintf("%s (%s)", name, step.Note))
		default:
			done = append(done, name)
		}
	}
	if len(pending) > 0 {
		return Finding{check, Warning, "missing or out of date: " + strings.Join(pending, ", "), "Run `handoff init`."}
	}
	return Finding{check, OK, strings.Join(done, ", "), ""}
}

func (p *Plan) checkTrust(ctx context.Context, h Target) Finding {
	check := h.Type + " trust"
	trusted, err := p.hooksTrusted(ctx, h)
	switch {
	case err != nil:
		return Finding{check, Warning, "unknown: " + err.Error(), fmt.Sprintf("Check that %s starts, and is up to date.", h.Title)}
	case !trusted:
		return Finding{check, Warning, h.Title + " has not trusted handoff's hooks, and skips them", fmt.Sprintf("Run `handoff init --%s`.", h.TrustFlag())}
	}
	return Finding{check, OK, "handoff's hooks are trusted", ""}
}

func (p *Plan) hooksTrusted(ctx context.Context, h Target) (bool, error) {
	launch, err := h.launch(p.service)
	if err != nil {
		return false, err
	}
	return h.Hooks.Trust.Trusted(ctx, launch, harness.HookCommand(p.manifest.Program, h.Type, h.Hooks.Shell))
}

func (p *Plan) checkAllowRule(h Target) Finding {
	check := h.Type + " sandbox"
	if h.Sandbox.Exemption != nil {
		return p.checkExemption(check, h)
	}
	if !atomicfile.Exists(h.Sandbox.AllowRule.Path) {
		return cannotDelegateFinding(check, h)
	}
	return p.checkFiles(check, func(path string) bool { return path == h.Sandbox.AllowRule.Path })
}
