package backend

import (
	"fmt"
	"slices"

	"handoff/internal/config"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
)

// CheckRun refuses a run on b if its credentials are missing. Otherwise it gives b's
// warnings. A missing model is only one of those: a gateway may serve the harness's own.
func CheckRun(s *service.Service, b Backend, model string) error {
	c, err := s.Config()
	if err != nil {
		return err
	}
	if err := b.CheckCredentials(); err != nil {
		return refusal.Error{Err: err}
	}
	if err := b.CheckModel(model); err != nil {
		s.Warn(err.Error())
	}
	for _, warning := range b.Warnings(c) {
		s.Warn(warning.Error())
	}
	return nil
}

// CheckModel returns an error if, with this model, the harness would ask another maker's
// server for its own default model. A server that gets the login does serve that model.
func (b Backend) CheckModel(model string) error {
	vars := b.endpoint().ModelVars
	chosen := model != "" || slices.ContainsFunc(vars, b.Fills) || slices.Contains(b.Args, "--model")
	if chosen || len(vars) == 0 || b.OtherHost() == "" || !b.namesKey() {
		return nil
	}
	return fmt.Errorf("backend %q has no model, and %s may not have those of %s\nChoose one with `handoff models use %[1]s MODEL`.", b.Name, b.OtherHost(), b.Harness.Title)
}

func (b Backend) isMakersModel(name string) bool {
	return b.endpoint().OwnModel != nil && b.endpoint().OwnModel(name)
}

// ConfiguredModels returns the models that the config names for b, and whether they are
// all that is known of b. That is so for another maker's server, unless it gets the login
// or the config shows that it serves the harness's own models.
func (b Backend) ConfiguredModels() (models []string, only bool) {
	names := []string{b.Model, b.ProModel}
	for _, variable := range b.endpoint().ModelVars {
		names = append(names, b.Expand(config.Placeholders{}).Env[variable])
	}
	for _, name := range names {
		if name != "" && !slices.Contains(models, name) {
			models = append(models, name)
		}
	}
	return models, b.Harness.Endpoint != nil && b.OtherHost() != "" && !b.UsesLogin() && !slices.ContainsFunc(models, b.isMakersModel)
}
