package codex

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

func endpoint() *harness.Endpoint {
	return &harness.Endpoint{
		URL: baseURLVar, Key: "OPENAI_API_KEY", Domains: []string{"openai.com", "chatgpt.com"},
		OwnModel: func(name string) bool {
			return strings.HasPrefix(name, "gpt-") && !strings.HasPrefix(name, "gpt-oss") || strings.HasPrefix(name, "codex-")
		},
	}
}

// useBackendProvider makes a backend's endpoint and key override Codex's config and login,
// and reports whether it did. Only a backend's own endpoint replaces a provider that the
// user chose. That endpoint receives only the backend's own key, or the login if the
// backend allows it.
func useBackendProvider(config object, launch harness.Launch, user userConfig) bool {
	url, keyVar := launch.BackendEnv[baseURLVar], ""
	if url == "" && cmp.Or(user.Provider, "openai") != "openai" {
		return false
	}
	inheritedURL := ""
	if url == "" {
		inheritedURL = launch.Getenv(baseURLVar) // only a backend with inherit_env has one
	}
	switch {
	case launch.BackendEnv["CODEX_API_KEY"] != "":
		keyVar = "CODEX_API_KEY"
	case launch.BackendEnv["OPENAI_API_KEY"] != "":
		keyVar = "OPENAI_API_KEY"
	case url == "" && launch.Getenv("CODEX_API_KEY") != "":
		keyVar = "CODEX_API_KEY" // as `codex exec` does
	case inheritedURL != "" && launch.Getenv("OPENAI_API_KEY") != "":
		keyVar = "OPENAI_API_KEY"
	}
	url = cmp.Or(url, inheritedURL)
	if url == "" && keyVar == "" {
		return false
	}
	provider := object{"name": clientName, "base_url": cmp.Or(url, user.BaseURL, "https://api.openai.com/v1")}
	if keyVar != "" {
		provider["env_key"] = keyVar
	} else if launch.SendLogin {
		provider["requires_openai_auth"] = true
	}
	config["model_provider"], config["model_providers."+clientName] = clientName, provider
	return true
}

// usesThirdParty reports whether a launch's requests go to another server than OpenAI's.
func usesThirdParty(launch harness.Launch, user userConfig) bool {
	url := cmp.Or(launch.BackendEnv[baseURLVar], user.Providers[user.Provider].BaseURL, launch.Getenv(baseURLVar), user.BaseURL)
	return url != "" && !endpoint().IsMakers(url)
}

// retirement reads a model's entry in Codex's catalogue. A model without an entry counts
// as retired only for a ChatGPT login, because an API key can use more models.
func retirement(ctx context.Context, launch harness.Launch, model string) (notice string, err error) {
	err = withAppServer(ctx, launch, func(ctx context.Context, peer *jsonrpc.Peer) error {
		entries, err := listModels(ctx, peer, object{"includeHidden": true})
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.ID == model {
				notice = entry.retirement()
				return nil
			}
		}
		var reply struct {
			Account struct {
				Type string `json:"type"`
			} `json:"account"`
		}
		err = peer.Call(ctx, "account/read", object{}, &reply)
		if reply.Account.Type == "chatgpt" {
			notice = "Codex does not offer " + model + " to your ChatGPT login"
		}
		return err
	})
	return notice, err
}

func (m modelEntry) retirement() string {
	switch {
	case m.Upgrade.RetiresAt > 0:
		date := time.Unix(m.Upgrade.RetiresAt, 0).UTC().Format(time.DateOnly)
		return fmt.Sprintf("Codex gives %s as the day when %s is retired, and %s replaces it", date, m.ID, m.Upgrade.Model)
	case m.Upgrade.Model != "":
		return fmt.Sprintf("Codex is replacing %s with %s", m.ID, m.Upgrade.Model)
	}
	return ""
}
