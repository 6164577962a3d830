package conformance

import (
	"fmt"
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["qwen"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("qwen")
		r.Env["OPENAI_API_KEY"] = "dummy"
		configure := func(more string) {
			r.Write(r.Home+"/.qwen/settings.json", fmt.Sprintf(`{
	"$version": 4, %s
	"security": {"auth": {"selectedType": "openai"}}, "model": {"name": "a"},
	"modelProviders": {"openai": [{"id": "a", "baseUrl": "%[2]s/v1", "envKey": "OPENAI_API_KEY"}, {"id": "b", "baseUrl": "%[2]s/v1", "envKey": "OPENAI_API_KEY"}]},
	"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}
}`, more, r.Model.URL))
		}
		configure("")
		return harnessSetup{onboard: func() {}, question: askUser("ask_user_question"), model: "b", allowAll: func() {
			configure(`"tools": {"approvalMode": "yolo"}, "permissions": {"allow": ["Bash", "Edit", "Write"]},`)
		}}
	}
}
