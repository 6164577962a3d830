package harness

import (
	"net/url"
	"slices"
	"strings"
)

// An Endpoint describes how a harness is pointed at another server with the same API as
// its maker's.
type Endpoint struct {
	URL, Key string   // the variables that hold the server's address and its key
	Domains  []string // those of the harness's own maker
	// Headers is the variable, if any, for more headers to that server. They may hold a key.
	Headers string
	// SendsLogin is true if the harness sends its stored login to a server that has no key.
	SendsLogin bool
	// Switches are the variables that choose a cloud provider. They override URL.
	Switches []string
	// CloudKeys are the variables that hold the keys of those providers.
	CloudKeys []string
	// ModelVars are the variables that choose the main model, for a harness that otherwise
	// asks any server for its maker's models.
	ModelVars []string
	// OwnModel reports whether a name is that of one of the maker's models.
	OwnModel func(name string) bool
	// KeyInArgs reports whether a backend's arguments give the harness a key. It may be nil.
	KeyInArgs func(args []string) bool
}

// IsMakers reports whether an address belongs to the harness's own maker.
func (e *Endpoint) IsMakers(address string) bool {
	u, err := url.Parse(address)
	return err == nil && slices.ContainsFunc(e.Domains, func(domain string) bool {
		return strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+domain)
	})
}

// IsOn reports whether the value of one of an Endpoint's Switches turns it on.
func IsOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

// OwnKeys says which variables a harness reads keys from by itself. The harness keeps
// these even if another backend takes its key from one of them.
type OwnKeys struct {
	Vars  []string // read without any setting
	Files []string // the settings files, in the harness's home folder, that can name more
}

// ProviderKeys lists the usual variables for the keys of model providers, for a harness
// that works with many of them.
func ProviderKeys() []string {
	return []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY",
		"AWS_SESSION_TOKEN", "AZURE_OPENAI_API_KEY", "CEREBRAS_API_KEY", "DEEPSEEK_API_KEY", "GEMINI_API_KEY", "GROQ_API_KEY",
		"KIMI_API_KEY", "MINIMAX_API_KEY", "MISTRAL_API_KEY", "MOONSHOT_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY",
		"XAI_API_KEY", "ZAI_API_KEY", "ZHIPU_API_KEY",
	}
}
