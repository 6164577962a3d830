package claude

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// sendControlRequests starts Claude Code with no prompt, hooks, MCP servers or stored
// session, and sends it control requests. It returns the answers by subtype.
func sendControlRequests(ctx context.Context, launch harness.Launch, subtypes ...string) (map[string]jsonl.Raw, error) {
	args, err := buildArgs(harness.Turn{Launch: launch, Access: access.ReadOnly})
	if err != nil {
		return nil, err
	}
	args = slices.Concat([]string{"-p"}, args, []string{"--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--no-session-persistence"})
	var requests []any
	for _, subtype := range subtypes {
		requests = append(requests, object{"type": "control_request", "request_id": subtype, "request": object{"subtype": subtype}})
	}
	answers := map[string]jsonl.Raw{}
	return answers, harness.Query(ctx, launch, args, requests, func(line []byte) (bool, error) {
		reply := jsonl.As[struct {
			Response struct {
				ID     string    `json:"request_id"`
				Answer jsonl.Raw `json:"response"`
			} `json:"response"`
		}](line).Response
		if reply.ID != "" {
			answers[reply.ID] = reply.Answer // empty if this version does not know the request
		}
		return len(answers) == len(subtypes), nil
	})
}

func models(ctx context.Context, launch harness.Launch) ([]harness.Model, error) {
	answers, err := sendControlRequests(ctx, launch, "initialize", "get_settings")
	if err != nil {
		return nil, err
	}
	offered := jsonl.As[struct {
		Models []struct {
			ID      string   `json:"value"`
			Name    string   `json:"displayName"`
			Efforts []string `json:"supportedEffortLevels"`
		} `json:"models"`
	}](answers["initialize"]).Models
	chosen := jsonl.As[struct {
		Settings struct {
			Model string `json:"model"`
		} `json:"effective"`
	}](answers["get_settings"]).Settings.Model
	chosen = cmp.Or(launch.BackendEnv["ANTHROPIC_MODEL"], chosen, "default")
	var list []harness.Model
	for _, m := range offered {
		list = append(list, harness.Model{ID: m.ID, Name: m.Name, Default: m.ID == chosen, Efforts: m.Efforts})
	}
	return list, nil
}

func accounts() *harness.Accounts {
	return &harness.Accounts{
		HomeVar:      "CLAUDE_CONFIG_DIR",
		KeyVars:      keyVars(),
		OverrideVars: []string{"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_SECURESTORAGE_CONFIG_DIR"},
		LogIn:        []string{"auth", "login"},
		LogOut:       []string{"auth", "logout"},
		Usage:        limits,
	}
}

func loggedIn(ctx context.Context, launch harness.Launch) (harness.Login, error) {
	var out bytes.Buffer
	err := launch.Run(ctx, harness.Streams{Out: &out}, "auth", "status") // it exits 1 when logged out
	status := jsonl.As[struct {
		In     *bool  `json:"loggedIn"`
		Method string `json:"authMethod"`
	}](out.Bytes())
	if status.In == nil {
		return harness.Login{}, fmt.Errorf("claude auth status: %w", cmp.Or(err, errors.New("unexpected output")))
	}
	return harness.Login{LoggedIn: *status.In, Method: status.Method}, nil
}

func limits(ctx context.Context, launch harness.Launch) (harness.Limits, error) {
	answers, err := sendControlRequests(ctx, launch, "get_usage")
	usage := jsonl.As[struct {
		Windows struct {
			FiveHour usageWindow `json:"five_hour"`
			SevenDay usageWindow `json:"seven_day"`
		} `json:"rate_limits"`
	}](answers["get_usage"]).Windows
	return harness.Limits{FiveHour: usage.FiveHour.window(), SevenDay: usage.SevenDay.window()}, err
}

type usageWindow struct {
	Percent  *float64 `json:"utilization"`
	ResetsAt string   `json:"resets_at"`
}

func (w usageWindow) window() *harness.UsageWindow {
	if w.Percent == nil {
		return nil
	}
	at, _ := time.Parse(time.RFC3339, w.ResetsAt) // empty if the window has not started
	return &harness.UsageWindow{UsedPercent: *w.Percent, ResetsAt: at}
}
