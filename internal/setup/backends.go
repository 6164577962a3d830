package setup

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/harness/all"
	"handoff/internal/manage"
	"handoff/internal/service"
)

// adviseOnBackend returns the warnings for a backend that can start.
func adviseOnBackend(ctx context.Context, s *service.Service, b backend.Backend) (findings []Finding) {
	for _, warning := range b.Warnings(s.Settings()) {
		findings = append(findings, errorFinding("credentials "+b.Name, Warning, warning, ""))
	}
	for _, notice := range manage.New(s).RetiredModels(ctx, b) {
		next := fmt.Sprintf("Run `handoff models use %s --reset`, or change the model in %s.", b.Name, b.File())
		findings = append(findings, Finding{"model " + b.Name, Warning, notice, next})
	}
	return findings
}

// newConfig returns the text of a first config. If the shell chooses an endpoint or a key
// for the default harness, its backend inherits them, and note says so.
func newConfig(s *service.Service) (yaml []byte, note string) {
	defaults := all.Defaults()
	backends, _ := backend.List(s) // without a config, these are the built-in ones
	for _, b := range backends {
		if vars := b.ShellVars(); b.Type == defaults.Type && len(vars) > 0 {
			heading := "\n  " + b.Name + ":\n"
			lines := bytes.ReplaceAll(defaults.YAML, []byte("\r\n"), []byte("\n"))
			yaml = bytes.Replace(lines, []byte(heading), []byte(heading+"    inherit_env: true\n"), 1)
			if shellChoosesModel(b) { // the built-in model would override that choice
				yaml = bytes.Replace(yaml, []byte("    model: "+b.Model+"\n"), nil, 1)
			}
			return yaml, fmt.Sprintf("%s follows your shell's %s", b.Name, strings.Join(vars, ", "))
		}
	}
	return defaults.YAML, ""
}

func shellChoosesModel(b backend.Backend) bool {
	return slices.ContainsFunc(b.Harness.Endpoint.ModelVars, func(name string) bool { return config.ShellValue(name) != "" })
}
