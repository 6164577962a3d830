package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"handoff/internal/harness"
)

const baseURLVar = "ANTHROPIC_BASE_URL"

func endpoint() *harness.Endpoint {
	return &harness.Endpoint{
		URL: baseURLVar, Key: "ANTHROPIC_AUTH_TOKEN", Domains: []string{"anthropic.com"}, SendsLogin: true,
		Headers:   "ANTHROPIC_CUSTOM_HEADERS",
		Switches:  providerSwitches(),
		CloudKeys: []string{"ANTHROPIC_AWS_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"},
		ModelVars: mainModelVars(),
		OwnModel:  isAnthropic,
		KeyInArgs: func(args []string) bool {
			settings, _, _ := backendSettings(harness.Launch{Args: args}) // the turn reports unreadable settings
			helper, _ := settings["apiKeyHelper"].(string)
			return helper != ""
		},
	}
}

func ownKeys() harness.OwnKeys {
	return harness.OwnKeys{
		Vars:  append(endpoint().CloudKeys, "CLAUDE_CODE_OAUTH_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
		Files: []string{"settings.json"},
	}
}

func keyVars() []string {
	return []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}
}

// providerSwitches lists the variables that choose a provider, whatever the base URL is.
func providerSwitches() []string {
	return []string{
		"CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "CLAUDE_CODE_USE_BEDROCK",
		"CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_GATEWAY", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_VERTEX",
	}
}

func mainModelVars() []string {
	return []string{"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL"}
}

// providerVars lists the variables that choose an endpoint, a key or a model.
func providerVars() []string {
	return append(mainModelVars(), baseURLVar, "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY",
		"ANTHROPIC_DEFAULT_FABLE_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL")
}

// applyBackendEnv puts the backend's variables into settings. The user's settings.json
// overrides the environment, and only --settings overrides that file. If the backend has
// its own endpoint or key, every other way to choose them is cleared, so that no key is
// sent to the wrong endpoint.
func applyBackendEnv(turn harness.Turn, settings object) {
	var cleared []string
	switch {
	case slices.ContainsFunc(append(keyVars(), baseURLVar), func(name string) bool { return turn.BackendEnv[name] != "" }):
		cleared = slices.Concat(providerVars(), providerSwitches(), keyVars(),
			[]string{"ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_SMALL_FAST_MODEL", "ANTHROPIC_UNIX_SOCKET"})
		if settings["apiKeyHelper"] == nil {
			settings["apiKeyHelper"] = ""
		}
	case slices.ContainsFunc(providerSwitches(), func(name string) bool { return harness.IsOn(turn.BackendEnv[name]) }):
		cleared = providerSwitches()
	}
	env := object{}
	for _, variable := range cleared {
		env[variable] = ""
	}
	maps.Copy(env, modelAliases(turn))
	maps.Copy(env, ensureObject(settings, "env"))
	for variable, value := range turn.BackendEnv {
		env[variable] = value
	}
	if turn.Effort != "" {
		env["CLAUDE_CODE_EFFORT_LEVEL"] = turn.Effort // this variable overrides --effort
	}
	settings["env"] = env
}

// modelAliases returns the variables that point Claude Code's model names at the backend's
// models. Another maker's endpoint has none of the models that Claude Code chooses for
// subagents and small internal requests.
func modelAliases(turn harness.Turn) object {
	names := []string{turn.Model}
	for _, variable := range mainModelVars() {
		names = append(names, turn.BackendEnv[variable])
	}
	at := slices.IndexFunc(names, func(name string) bool { return name != "" && !isAnthropic(name) })
	if turn.BackendEnv[baseURLVar] == "" || at < 0 {
		return nil
	}
	model, pro := names[at], cmp.Or(turn.ProModel, names[at])
	return object{
		"ANTHROPIC_DEFAULT_FABLE_MODEL": pro, "ANTHROPIC_DEFAULT_OPUS_MODEL": pro,
		"ANTHROPIC_DEFAULT_SONNET_MODEL": model, "ANTHROPIC_DEFAULT_HAIKU_MODEL": model,
	}
}

func isAnthropic(model string) bool {
	return slices.ContainsFunc([]string{"claude-", "default", "best", "fable", "opus", "sonnet", "haiku"},
		func(family string) bool { return strings.HasPrefix(model, family) })
}
