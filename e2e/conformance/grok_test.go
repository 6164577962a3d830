package conformance

import (
	"fmt"
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["grok"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("grok")
		r.Env["GROK_TELEMETRY_ENABLED"], r.Env["GROK_DISABLE_AUTOUPDATER"] = "false", "1"
		// Grok adds this marker to its config at startup if it is missing.
		config := "[marketplace]\ndefault_skills_installs_purged = true\n[models]\ndefault = \"a\"\n"
		for _, name := range []string{"a", "b"} {
			config += fmt.Sprintf("[model.%s]\nmodel = %[1]q\nbase_url = \"%s/v1\"\napi_key = \"dummy\"\napi_backend = \"chat_completions\"\nsupports_reasoning_effort = true\n", name, r.Model.URL)
		}
		r.Write(r.Home+"/.grok/config.toml", config)
		return harnessSetup{onboard: func() {}, question: askUser("ask_user_question"), model: "b", allowAll: func() {
			r.Write(r.Home+"/.grok/config.toml", config+"[ui]\npermission_mode = \"always-approve\"\n[permission]\nallow = [\"Bash\", \"Edit\"]\n")
		}}
	}
}
