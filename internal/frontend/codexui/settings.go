package codexui

import (
	"cmp"
	"path/filepath"

	"handoff/internal/access"
)

// settings are a thread's settings, in the form that thread/settings/updated uses.
type settings struct {
	Model         string        `json:"model"`
	Effort        *string       `json:"effort"`
	Provider      string        `json:"modelProvider"`
	Cwd           string        `json:"cwd"`
	Approval      any           `json:"approvalPolicy"`
	Reviewer      string        `json:"approvalsReviewer"`
	Sandbox       object        `json:"sandboxPolicy"`
	Profile       *profile      `json:"activePermissionProfile"`
	Collaboration collaboration `json:"collaborationMode"`
}

type profile struct {
	ID string `json:"id"`
}

type collaboration struct {
	Mode     string `json:"mode"`
	Settings struct {
		Model        string  `json:"model"`
		Effort       *string `json:"reasoning_effort"`
		Instructions *string `json:"developer_instructions"`
	} `json:"settings"`
}

// An openResult is the result of starting, resuming or forking a thread.
type openResult struct {
	Thread        threadInfo     `json:"thread"`
	Model         string         `json:"model"`
	Effort        *string        `json:"reasoningEffort"`
	Provider      string         `json:"modelProvider"`
	Cwd           string         `json:"cwd"`
	Approval      any            `json:"approvalPolicy"`
	Reviewer      string         `json:"approvalsReviewer"`
	Sandbox       object         `json:"sandbox"`
	Profile       *profile       `json:"activePermissionProfile"`
	Collaboration *collaboration `json:"collaborationMode"`
}

func (o openResult) settings() settings {
	mode := cmp.Or(o.Collaboration, &collaboration{Mode: "default"})
	return settings{o.Model, o.Effort, o.Provider, o.Cwd, o.Approval, o.Reviewer, o.Sandbox, o.Profile, *mode}
}

func (s settings) openResult(thread threadInfo) openResult {
	return openResult{thread, s.Model, s.Effort, s.Provider, s.Cwd, s.Approval, s.Reviewer, s.Sandbox, s.Profile, &s.Collaboration}
}

// A change holds the settings that a request may change for its thread.
type change struct {
	Model         string         `json:"model"`
	Effort        *string        `json:"effort"`
	Cwd           string         `json:"cwd"`
	Approval      any            `json:"approvalPolicy"`
	Reviewer      string         `json:"approvalsReviewer"`
	Sandbox       object         `json:"sandboxPolicy"`
	SandboxMode   string         `json:"sandbox"`
	Profile       string         `json:"permissions"`
	Collaboration *collaboration `json:"collaborationMode"`
}

func (c change) model() string {
	if c.Collaboration != nil {
		return cmp.Or(c.Collaboration.Settings.Model, c.Model)
	}
	return c.Model
}

func (s *settings) apply(c change) {
	s.Model, s.Effort, s.Reviewer = cmp.Or(c.model(), s.Model), cmp.Or(c.Effort, s.Effort), cmp.Or(c.Reviewer, s.Reviewer)
	if c.Collaboration != nil {
		s.Collaboration, s.Effort = *c.Collaboration, c.Collaboration.Settings.Effort
	}
	if c.Cwd != "" {
		s.Cwd, _ = filepath.Abs(c.Cwd) // the upstream has the same working directory as handoff
	}
	if c.Approval != nil {
		s.Approval = c.Approval
	}
	switch {
	case c.Sandbox != nil:
		s.Sandbox, s.Profile = c.Sandbox, nil
	case c.SandboxMode != "":
		s.Sandbox, s.Profile = sandboxOf(c.SandboxMode), nil
	case c.Profile != "" && (s.Profile == nil || s.Profile.ID != c.Profile):
		s.Sandbox, s.Profile = sandboxOf(c.Profile), &profile{c.Profile}
	}
}

// sandboxOf returns the policy of a sandbox mode or a permission profile. Only Codex knows
// what a custom profile allows, so a custom profile is treated as read-only.
func sandboxOf(name string) object {
	switch name {
	case "danger-full-access", ":danger-full-access":
		return object{"type": "dangerFullAccess"}
	case "workspace-write", ":workspace":
		return object{"type": "workspaceWrite"}
	}
	return object{"type": "readOnly"}
}

// withModel returns the settings with another model. Codex's reasoning levels do not apply
// to a backend.
func (s settings) withModel(model string) settings {
	if isBackend(model) {
		s.Effort = nil
	}
	s.Model, s.Collaboration.Settings.Model, s.Collaboration.Settings.Effort = model, model, s.Effort
	return s
}

// access returns the level that allows no more than the chosen permissions. Codex asks
// only when a command must leave its sandbox. Most harnesses have no sandbox, so a setting
// that asks sometimes becomes access ask, which always asks.
func (s settings) access() access.Level {
	switch sandbox := s.Sandbox["type"]; {
	case s.Collaboration.Mode == "plan", sandbox != "workspaceWrite" && sandbox != "dangerFullAccess" && sandbox != "externalSandbox":
		return access.ReadOnly
	case s.Approval == "untrusted":
		return access.Ask
	case sandbox != "workspaceWrite":
		return access.Full
	case s.Approval != "never" && cmp.Or(s.Reviewer, "user") == "user":
		return access.Ask
	}
	return access.Workspace
}
