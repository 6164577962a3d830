package codex

import (
	"cmp"
	"context"
	"errors"
	"time"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

func models(ctx context.Context, launch harness.Launch) (list []harness.Model, err error) {
	err = withAppServer(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
		var user struct {
			Config struct {
				Model string `json:"model"`
			} `json:"config"`
		}
		if err := peer.Call(ctx, "config/read", object{}, &user); err != nil {
			return err
		}
		entries, err := listModels(ctx, peer, object{})
		for _, m := range entries {
			model := harness.Model{ID: m.ID, Name: m.Name, Default: m.ID == user.Config.Model || user.Config.Model == "" && m.Default}
			for _, effort := range m.Efforts {
				model.Efforts = append(model.Efforts, effort.Level)
			}
			list = append(list, model)
		}
		return err
	})
	return list, err
}

// A modelEntry is one model of Codex's catalogue.
type modelEntry struct {
	ID      string `json:"model"`
	Name    string `json:"displayName"`
	Default bool   `json:"isDefault"`
	Efforts []struct {
		Level string `json:"reasoningEffort"`
	} `json:"supportedReasoningEfforts"`
	Upgrade struct {
		Model     string `json:"model"`
		RetiresAt int64  `json:"retirementAt"`
	} `json:"upgradeInfo"`
}

func listModels(ctx context.Context, peer *jsonrpc.Peer, params object) (entries []modelEntry, err error) {
	for {
		var page struct {
			Models []modelEntry `json:"data"`
			Next   string       `json:"nextCursor"`
		}
		if err := peer.Call(ctx, "model/list", params, &page); err != nil {
			return nil, err
		}
		entries, params["cursor"] = append(entries, page.Models...), page.Next
		if page.Next == "" {
			return entries, nil
		}
	}
}

func accounts() *harness.Accounts {
	return &harness.Accounts{
		HomeVar:      "CODEX_HOME",
		KeyVars:      []string{"CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN"},
		OverrideVars: []string{"CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_SQLITE_HOME"},
		LogIn:        []string{"login", "--device-auth"},
		LogInWithKey: []string{"login", "--with-api-key"},
		LogOut:       []string{"logout"},
		Usage:        limits,
	}
}

func loggedIn(ctx context.Context, launch harness.Launch) (harness.Login, error) {
	var reply struct {
		Account struct {
			Type string `json:"type"`
		} `json:"account"`
		Needed bool `json:"requiresOpenaiAuth"`
	}
	err := withAppServer(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
		return peer.Call(ctx, "account/read", object{}, &reply)
	})
	// Codex can describe a ChatGPT login only while it can reach OpenAI.
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && launch.Run(ctx, harness.Streams{}, "login", "status") == nil {
		return harness.Login{LoggedIn: true, LostOnNewLogin: true}, nil
	}
	switch kind := reply.Account.Type; {
	case err != nil:
		return harness.Login{}, err
	case kind == "" && !reply.Needed:
		return harness.Login{LoggedIn: true, Method: "its provider needs none"}, nil
	case launch.Getenv("CODEX_API_KEY") != "":
		return harness.Login{LoggedIn: true, Method: "CODEX_API_KEY", LostOnNewLogin: kind != ""}, nil
	default:
		method := cmp.Or(map[string]string{"apiKey": "API key", "chatgpt": "ChatGPT"}[kind], kind)
		return harness.Login{LoggedIn: kind != "", Method: method, LostOnNewLogin: kind != ""}, nil
	}
}

// limits returns the usage limits. It identifies each window by its length, because a plan
// may have only the weekly one.
func limits(ctx context.Context, launch harness.Launch) (known harness.Limits, err error) {
	var reply struct {
		Limits rateLimits `json:"rateLimits"`
	}
	err = withAppServer(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
		return peer.Call(ctx, "account/rateLimits/read", nil, &reply)
	})
	if refused, ok := errors.AsType[*jsonrpc.Error](err); ok && containsAnyFold(refused.Message, "authentication required") {
		return known, nil // only a ChatGPT login has limits
	}
	for _, w := range []rateWindow{reply.Limits.Primary, reply.Limits.Secondary} {
		window := &harness.UsageWindow{UsedPercent: w.UsedPercent}
		if w.ResetsAt > 0 {
			window.ResetsAt = time.Unix(w.ResetsAt, 0)
		}
		switch (time.Duration(w.Minutes) * time.Minute).Round(time.Hour) {
		case 5 * time.Hour:
			known.FiveHour = window
		case 7 * 24 * time.Hour:
			known.SevenDay = window
		}
	}
	return known, err
}
