package pi

import (
	"context"
	"errors"
	"slices"
	"strings"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// models returns the models of the providers for which Pi has a key.
func models(ctx context.Context, launch harness.Launch) ([]harness.Model, error) {
	type model struct {
		Provider string `json:"provider"`
		ID       string `json:"id"`
		Name     string `json:"name"`
	}
	var current model
	var available []model
	requests := []any{object{"type": "get_state"}, object{"type": "get_available_models"}}
	unanswered := len(requests)
	err := harness.Query(ctx, launch, append(slices.Clip(launch.Args), "--mode", "rpc", "--no-session"), requests, func(line []byte) (bool, error) {
		reply := jsonl.As[struct {
			Command string `json:"command"`
			Error   string `json:"error"`
			Data    struct {
				Model  model   `json:"model"`
				Models []model `json:"models"`
			} `json:"data"`
		}](line)
		switch reply.Command {
		case "get_state":
			current = reply.Data.Model
		case "get_available_models":
			available = reply.Data.Models
		default:
			return false, nil
		}
		unanswered--
		if reply.Error != "" {
			return true, errors.New(reply.Error)
		}
		return unanswered == 0, nil
	})
	if err != nil && strings.Contains(err.Error(), "No models available") {
		return nil, nil
	}
	var list []harness.Model
	for _, m := range available {
		list = append(list, harness.Model{ID: m.Provider + "/" + m.ID, Name: m.Name, Default: m == current})
	}
	return list, err
}

func loggedIn(ctx context.Context, launch harness.Launch) (harness.Login, error) {
	list, err := models(ctx, launch)
	return harness.Login{LoggedIn: len(list) > 0}, err
}
