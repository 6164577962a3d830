package setup

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/account"
	"handoff/internal/manage"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/service"
	"handoff/internal/setup/skills"
)

// AddAccount creates an account, and gives it the user's skills and what init installed
// for its harness. It returns hints on what to do next. If only the installing fails, the
// account stays, and a hint says so.
func AddAccount(ctx context.Context, s *service.Service, harnessType, name string) (a account.Account, hints []string, err error) {
	a, err = manage.New(s).AddAccount(harnessType, name)
	if err != nil {
		return a, nil, err
	}
	p, err := newPlan(s, func(p *Plan) error { return p.installNewAccount(a) })
	if err == nil {
		hints, err = p.Hints, p.Apply(ctx)
	}
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		hints = append(hints, fmt.Sprintf("Its skills and hooks are not complete: %s\nPut that right, and run `handoff init`.", reason))
	}
	return a, hints, nil
}

// RemoveAccount removes an account as manage does, and takes out of its folder what
// handoff put there.
func RemoveAccount(ctx context.Context, s *service.Service, harnessType, name string, purge bool) (folder string, err error) {
	folder, err = manage.New(s).RemoveAccount(harnessType, name, purge)
	if err != nil {
		return "", err
	}
	p, err := newPlan(s, (*Plan).uninstallRemovedAccounts)
	if err == nil {
		err = p.Apply(ctx)
	}
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		s.Warnf("handoff's hooks may still be in the account's folder, until the next `handoff init`: %s", reason)
	}
	return folder, nil
}

// onAccount returns h with the folders of an account. It has no Skills, because an
// account gets links to the user's.
func (p *Plan) onAccount(h Target, id string) Target {
	h.Folders = skills.AccountFolders(h.Harness, p.service.Accounts().Home(h.Type, id))
	h.Title, h.account, h.Skills = fmt.Sprintf("%s (account %s)", h.Title, id), id, nil
	return h
}

// accountsOf returns a target for each of h's accounts other than the default, and one
// for each folder that a removed account left.
func (p *Plan) accountsOf(h Target) (listed, removed []Target, err error) {
	if h.Harness.Accounts == nil {
		return nil, nil, nil
	}
	accounts, err := p.service.Accounts().List(h.Type)
	for _, id := range p.service.Accounts().HomeIDs(h.Type) {
		if slices.ContainsFunc(accounts, func(a account.Account) bool { return a.ID == id }) {
			listed = append(listed, p.onAccount(h, id))
		} else {
			removed = append(removed, p.onAccount(h, id))
		}
	}
	return listed, removed, err
}

// allTargets returns Targets, and a target for every account's folder.
func (p *Plan) allTargets() []Target {
	targets := Targets()
	for _, h := range Targets() {
		listed, removed, _ := p.accountsOf(h) // without the list, all count as removed
		targets = slices.Concat(targets, listed, removed)
	}
	return targets
}

// installAccounts brings every account up to date. It comes last in init's plan, when
// the user's own skills are in place.
func (p *Plan) installAccounts(o Options) error {
	for _, h := range Targets() {
		listed, _, err := p.accountsOf(h)
		if err != nil {
			p.add(Step{Path: string(p.service.Accounts()), What: "accounts"}.skip(err))
			return nil
		}
		for _, a := range listed {
			p.linkSkills(a)
			if !h.OnPath() {
				continue
			}
			if err := p.installAccount(h, a, o); err != nil {
				return err
			}
		}
	}
	return p.uninstallRemovedAccounts()
}

func (p *Plan) installNewAccount(added account.Account) error {
	targets := Targets()
	i := slices.IndexFunc(targets, func(h Target) bool { return h.Type == added.Harness })
	if i < 0 {
		return nil
	}
	h, a := targets[i], p.onAccount(targets[i], added.ID)
	p.linkSkills(a)
	if h.Hooks == nil || p.manifest.Hooks[h.Hooks.Path] == nil || p.manifest.Program == "" {
		p.Hints = append(p.Hints, "It gets handoff's skills and hooks when you run `handoff init`.")
		return nil
	}
	return p.installAccount(h, a, Options{})
}

// installAccount gives account a the files and hooks of its harness h, and the
// permissions that the user gave h through init.
func (p *Plan) installAccount(h, a Target, o Options) error {
	c, err := p.service.Config()
	if err != nil {
		return err
	}
	files, _ := wantedFiles([]Target{a}, c.Backends, p.manifest.Program)
	for _, f := range files {
		p.add(p.installFile(f))
	}
	if h.Hooks != nil {
		p.installHooks(a, o.Trust[h.Type] || p.gaveTrust(h) && !p.gaveTrust(a))
	}
	if h.Sandbox == nil || h.Sandbox.AllowRule == nil {
		return nil
	}
	_, allowed := p.manifest.Files[h.Sandbox.AllowRule.Path]
	if o.Allow[h.Type] || allowed && atomicfile.Exists(h.Sandbox.AllowRule.Path) {
		p.add(p.installFile(targetFile(a, *a.Sandbox.AllowRule, p.manifest.Program)))
	} else if _, installed := p.manifest.Files[a.Sandbox.AllowRule.Path]; installed {
		p.uninstallFile(a.Sandbox.AllowRule.Path, "you withdrew this permission")
	}
	return nil
}

func (p *Plan) gaveTrust(h Target) bool {
	r := p.manifest.Hooks[h.Hooks.Path]
	return r != nil && r.Trusted
}

// linkSkills plans the links from an account to the user's skills.
func (p *Plan) linkSkills(a Target) {
	for _, m := range skills.Mirrors(a.Harness, a.Home) {
		step := Step{Action: Unchanged, Path: m.Path, What: "links to your skills for " + a.Title, do: func(context.Context) error { return m.Sync() }}
		if len(m.Missing())+len(m.Broken()) > 0 || p.plansSkill(m.Source, Create) || p.plansSkill(m.Source, Remove) {
			step.Action = Edit
		} else if len(m.Links()) == 0 {
			continue
		}
		p.add(step)
	}
}

// plansSkill reports whether a step so far does action to a skill in folder.
func (p *Plan) plansSkill(folder string, action Action) bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool {
		return s.Action == action && filepath.Base(s.Path) == skills.MainFile && skills.Resolve(filepath.Dir(filepath.Dir(s.Path))) == skills.Resolve(folder)
	})
}

// unlinkRemovedSkills plans to remove the accounts' links to the skills that uninstall
// removes. The user's other skills stay, and so do the links to them.
func (p *Plan) unlinkRemovedSkills() {
	for _, a := range p.allTargets() {
		if a.account == "" {
			continue
		}
		for _, m := range skills.Mirrors(a.Harness, a.Home) {
			if len(m.Broken()) > 0 || len(m.Links()) > 0 && p.plansSkill(m.Source, Remove) {
				p.add(Step{Action: Edit, Path: m.Path, What: "take out the links to handoff's skills", do: func(context.Context) error { return m.Unlink(m.Broken()) }})
			}
		}
	}
}

// uninstallRemovedAccounts takes what handoff installed out of the folders of removed
// accounts, and forgets what it installed in folders that were deleted.
func (p *Plan) uninstallRemovedAccounts() error {
	var current []Target
	for _, h := range Targets() {
		listed, removed, err := p.accountsOf(h)
		if err != nil {
			return err
		}
		current = slices.Concat(current, []Target{h}, listed)
		for _, a := range removed {
			for _, m := range skills.Mirrors(a.Harness, a.Home) {
				if links := m.Links(); len(links) > 0 {
					p.add(Step{Action: Edit, Path: m.Path, What: "take out the links to your skills", do: func(context.Context) error { return m.Unlink(links) }})
				}
			}
		}
	}
	isLeftOver := func(path string) bool {
		return isInside(string(p.service.Accounts()), path) && !slices.ContainsFunc(current, func(h Target) bool { return isInside(h.Home, path) })
	}
	for _, path := range slices.Sorted(maps.Keys(p.manifest.Hooks)) {
		if isLeftOver(path) {
			p.uninstallHooks(path, p.manifest.Hooks[path])
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.manifest.Files)) {
		if isLeftOver(path) {
			p.uninstallFile(path, "its account is gone")
		}
	}
	return nil
}

func isInside(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// checkAccounts reports whether init has anything left to do for each account of h, and
// whether the account trusts its hooks.
func (p *Plan) checkAccounts(ctx context.Context, h Target) (findings []Finding) {
	listed, _, _ := p.accountsOf(h) // init reports a list that cannot be read
	for _, a := range listed {
		files := p.checkFiles(h.Type+" account "+a.account, func(path string) bool { return isInside(a.Home, path) })
		findings = append(findings, files)
		if files.Status == OK && a.NeedsTrust() {
			trust := p.checkTrust(ctx, a)
			trust.Check = files.Check + " trust"
			findings = append(findings, trust)
		}
	}
	return findings
}
