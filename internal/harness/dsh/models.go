package dsh

import (
	"context"
	"errors"

	"handoff/internal/access"
	"handoff/internal/harness"
)

// models lists the models through the web API, because every version has it and it
// needs no session.
func models(ctx context.Context, launch harness.Launch) ([]harness.Model, error) {
	process, ready, err := startWeb(ctx, harness.Turn{Launch: launch, Access: access.ReadOnly}, harness.NopWatcher)
	if err != nil {
		return nil, err
	}
	defer process.Close()
	defer process.Stop()
	for {
		select {
		case url := <-ready:
			return fetchModels(ctx, newAPIClient(url))
		case _, open := <-process.Lines:
			if !open {
				return nil, process.ExitError()
			}
		}
	}
}

func fetchModels(ctx context.Context, a apiClient) (list []harness.Model, err error) {
	type named struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	var host struct {
		Provider string `json:"provider"`
		Model    string `json:"model"`
	}
	var available struct {
		Providers []struct {
			ID     string  `json:"id"`
			Models []named `json:"models"`
		} `json:"groups"`
	}
	err = errors.Join(a.call(ctx, "host.describe", object{}, &host), a.call(ctx, "llm.models", object{}, &available))
	for _, provider := range available.Providers {
		for _, m := range provider.Models {
			list = append(list, harness.Model{ID: provider.ID + "/" + m.ID, Name: m.Name, Default: provider.ID == host.Provider && m.ID == host.Model})
		}
	}
	return list, err
}
