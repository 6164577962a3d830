package manage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/plumbing/refusal"
)

// Models returns the models of a backend's harness whose id or name contains every word
// of filter. The model that a new task would use is marked as the default.
func (m Manager) Models(ctx context.Context, backendName, filter string) ([]harness.Model, error) {
	b, err := backend.Find(m.service, backendName)
	if err != nil {
		return nil, err
	}
	if b.Harness.Models == nil {
		return nil, fmt.Errorf("%s offers no list of models\nSee its own settings.", b.Harness.Title)
	}
	models, err := m.listModels(ctx, b)
	if err != nil {
		return nil, err
	}
	if b.Model != "" {
		chosen := slices.IndexFunc(models, func(model harness.Model) bool { return model.ID == b.Model })
		if chosen < 0 {
			chosen = slices.IndexFunc(models, func(model harness.Model) bool { return strings.HasSuffix(model.ID, "/"+b.Model) })
		}
		for i := range models {
			models[i].Default = i == chosen
		}
		if chosen < 0 && filter == "" {
			m.service.Warn(fmt.Sprintf("%s uses %s, which %s does not list", b.Name, b.Model, b.Harness.Title))
		}
	}
	words := strings.Fields(strings.ToLower(filter))
	return slices.DeleteFunc(models, func(model harness.Model) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(model.ID+" "+model.Name), word) })
	}), nil
}

func (m Manager) listModels(ctx context.Context, b backend.Backend) (models []harness.Model, err error) {
	if names, only := b.ConfiguredModels(); only {
		m.service.Warnf("%s cannot list the models of %s, so only those in the config are shown", b.Harness.Title, b.OtherHost())
		for i, name := range names {
			models = append(models, harness.Model{ID: name, Name: name, Default: i == 0})
		}
		return models, nil
	}
	if err := b.CheckCredentials(); err != nil && b.OtherHost() != "" {
		return nil, refusal.Error{Err: err}
	}
	account, err := backend.ChooseAccount(m.service, nil, b, "")
	if err != nil {
		return nil, err
	}
	if models, err = query(ctx, m, b, account, harness.StartTimeout, b.Harness.Models); err != nil {
		return nil, fmt.Errorf("list the models of %s: %w", b.Name, err)
	}
	return models, nil
}

// RetiredModels returns a notice for each model that b pins and its harness retires. The
// harness knows nothing of another maker's server.
func (m Manager) RetiredModels(ctx context.Context, b backend.Backend) (notices []string) {
	account, err := backend.ChooseAccount(m.service, nil, b, "")
	if err != nil || b.Harness.Retirement == nil || b.OtherHost() != "" && !b.UsesLogin() {
		return nil
	}
	pinned, _ := b.ConfiguredModels()
	for _, model := range pinned {
		notice, _ := query(ctx, m, b, account, queryTimeout, func(ctx context.Context, launch harness.Launch) (string, error) {
			return b.Harness.Retirement(ctx, launch, model)
		}) // a harness that cannot say gives no notice
		if notice != "" {
			notices = append(notices, notice)
		}
	}
	return notices
}

// UseModel saves the model for a backend's new tasks. If model is empty, the harness
// chooses. The name is not checked, because a harness may accept more models than it
// lists.
func (m Manager) UseModel(backendName, model string) error {
	if err := access.PersonOnly("change backends"); err != nil {
		return err
	}
	b, err := backend.Find(m.service, backendName)
	if err != nil {
		return err
	}
	model = strings.TrimSpace(model)
	switch {
	case model != "" && b.Harness.FixedModel:
		return errFixedModel(b)
	case model == "" && b.Model == "":
		return nil
	case b.CheckModel(model) != nil:
		return refusal.Errorf("%s needs a model, because %s may not have those of %s\nName another one instead.", b.Name, b.OtherHost(), b.Harness.Title)
	}
	return m.editor().SetModel(b.Backend, model)
}
