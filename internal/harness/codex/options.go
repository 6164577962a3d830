package codex

import (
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
	// clientName is handoff's name in Codex. It also names the provider and the permission
	// profile that a turn defines.
	clientName = "handoff"
)

// An object is a JSON object that we send.
type object = map[string]any

// userConfig is the part of the user's Codex config that a turn builds on.
type userConfig struct {
	Provider  string `json:"model_provider"`
	BaseURL   string `json:"openai_base_url"`
	Providers map[string]struct {
		BaseURL string `json:"base_url"`
	} `json:"model_providers"`
	Instructions string              `json:"developer_instructions"`
	Servers      map[string]struct{} `json:"mcp_servers"`
	Sandbox      struct {
		Roots    []string `json:"writable_roots"`
		Network  bool     `json:"network_access"`
		NoTmp    bool     `json:"exclude_slash_tmp"`
		NoTmpdir bool     `json:"exclude_tmpdir_env_var"`
	} `json:"sandbox_workspace_write"`
}

func readUserConfig(ctx context.Context, peer *jsonrpc.Peer, dir string) (userConfig, error) {
	var reply struct {
		Config userConfig `json:"config"`
	}
	err := peer.Call(ctx, "config/read", object{"cwd": dir}, &reply)
	return reply.Config, err
}

// threadRequest returns the call that starts, resumes or forks a turn's thread.
//
// The thread always opens read-only, and turnRequest then grants more access. Opening a
// writable thread would mark the folder as trusted in the user's config.
func threadRequest(turn harness.Turn, user userConfig) (method string, params object, err error) {
	config := object{"tools.update_plan.enabled": true}
	params = object{"cwd": turn.Dir, "config": config, "approvalPolicy": approvalPolicy(turn.Access), "approvalsReviewer": "user"}
	addServers(config, turn)
	if useBackendProvider(config, turn.Launch, user) {
		params["modelProvider"] = clientName
	}
	if turn.Access == access.ReadOnly {
		params["permissions"] = clientName
		if err := defineReadOnly(config, turn.TempDir); err != nil {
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

// turnRequest returns the parameters of turn/start, except for the input.
func turnRequest(turn harness.Turn, user userConfig, thread string) object {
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

// defineReadOnly defines a read-only permission profile that the user's rules cannot
// bypass. If those rules allow a command, Codex runs it outside the sandbox, unless the
// profile hides a path, which only the sandbox can do. So this profile hides an empty
// folder.
func defineReadOnly(config object, scratch string) error {
	hidden := filepath.Join(scratch, "hidden")
	config["permissions."+clientName] = object{"filesystem": object{":root": "read", hidden: "deny"}}
	config["default_permissions"] = clientName
	return os.MkdirAll(hidden, 0o700)
}
