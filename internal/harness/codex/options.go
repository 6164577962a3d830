package codex

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonrpc"
)

const (
	baseURLVar = "OPENAI_BASE_URL"
	// ownName names the provider and the permission profile that a turn defines.
	ownName = "handoff"
)

// An object is a JSON object that we send.
type object = map[string]any

// settings is the part of the user's Codex config that a turn builds on.
type settings struct {
	Provider     string              `json:"model_provider"`
	BaseURL      string              `json:"openai_base_url"`
	Instructions string              `json:"developer_instructions"`
	Servers      map[string]struct{} `json:"mcp_servers"`
	Sandbox      struct {
		Roots    []string `json:"writable_roots"`
		Network  bool     `json:"network_access"`
		NoTmp    bool     `json:"exclude_slash_tmp"`
		NoTmpdir bool     `json:"exclude_tmpdir_env_var"`
	} `json:"sandbox_workspace_write"`
}

func readSettings(ctx context.Context, peer *jsonrpc.Peer, dir string) (settings, error) {
	var reply struct {
		Config settings `json:"config"`
	}
	err := peer.Call(ctx, "config/read", object{"cwd": dir}, &reply)
	return reply.Config, err
}

// threadRequest returns the call that starts, resumes or forks a turn's thread.
//
// The thread always opens read-only and turnRequest widens it, because opening
// one that can write marks the folder as trusted in the user's config.
func threadRequest(turn harness.Turn, user settings) (method string, params object, err error) {
	config := object{"tools.update_plan.enabled": true}
	params = object{"cwd": turn.Dir, "config": config, "approvalPolicy": approvalPolicy(turn.Access), "approvalsReviewer": "user"}
	offerServers(config, turn)
	if useOwnProvider(config, turn.Launch, user) {
		params["modelProvider"] = ownName
	}
	if turn.Access == access.ReadOnly {
		params["permissions"] = ownName
		if err := defineReadOnly(config, turn.Scratch); err != nil {
			return "", nil, err
		}
	} else {
		params["sandbox"] = "read-only"
	}
	if turn.Model != "" {
		params["model"] = turn.Model
	}
	if turn.SystemPrompt != "" {
		params["developerInstructions"] = strings.TrimSpace(user.Instructions + "\n\n" + turn.SystemPrompt)
	}
	if turn.Session == "" {
		return "thread/start", params, nil
	}
	params["threadId"], params["excludeTurns"] = turn.Session, true
	if turn.Fork {
		return "thread/fork", params, nil
	}
	return "thread/resume", params, nil
}

// turnRequest returns the parameters of turn/start, but for its input.
func turnRequest(turn harness.Turn, user settings, thread string) object {
	params := object{"threadId": thread}
	switch turn.Access {
	case access.Full:
		params["sandboxPolicy"] = object{"type": "dangerFullAccess"}
	case access.Workspace, access.Ask:
		params["sandboxPolicy"] = object{
			"type": "workspaceWrite", "writableRoots": user.Sandbox.Roots, "networkAccess": user.Sandbox.Network,
			"excludeSlashTmp": user.Sandbox.NoTmp, "excludeTmpdirEnvVar": user.Sandbox.NoTmpdir,
		}
	}
	if turn.Effort != "" {
		params["effort"] = turn.Effort
	}
	return params
}

func approvalPolicy(level access.Level) string {
	if level == access.Ask {
		return "untrusted" // "on-request" would leave it to the model whether to ask
	}
	return "never"
}

// defineReadOnly defines a permission profile that no rule escapes. Codex runs a
// command that the user's rules allow outside its sandbox, unless the profile
// hides some path, which only the sandbox can do. So this one hides an empty
// folder.
func defineReadOnly(config object, scratch string) error {
	hidden := filepath.Join(scratch, "hidden")
	config["permissions."+ownName] = object{"filesystem": object{":root": "read", hidden: "deny"}}
	config["default_permissions"] = ownName
	return os.MkdirAll(hidden, 0o700)
}

// useOwnProvider makes a backend's endpoint and key beat Codex's config and
// login, and reports whether there were any. A key alone never redirects a
// provider that the user chose, and an endpoint gets only the backend's own key.
func useOwnProvider(config object, launch harness.Launch, user settings) bool {
	url, keyVar := launch.Own[baseURLVar], ""
	switch {
	case launch.Own["CODEX_API_KEY"] != "":
		keyVar = "CODEX_API_KEY"
	case launch.Own["OPENAI_API_KEY"] != "":
		keyVar = "OPENAI_API_KEY"
	case url == "" && launch.Getenv("CODEX_API_KEY") != "":
		keyVar = "CODEX_API_KEY" // as `codex exec` does
	}
	if url == "" && (keyVar == "" || cmp.Or(user.Provider, "openai") != "openai") {
		return false
	}
	provider := object{"name": ownName, "base_url": cmp.Or(url, user.BaseURL, "https://api.openai.com/v1")}
	if keyVar != "" {
		provider["env_key"] = keyVar
	}
	config["model_provider"], config["model_providers."+ownName] = ownName, provider
	return true
}
