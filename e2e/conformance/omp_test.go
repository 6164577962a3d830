package conformance

import (
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["omp"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("omp")
		r.Write(r.Home+"/.omp/agent/models.yml", `providers:
  scripted:
    baseUrl: `+r.Model.URL+`/v1
    api: openai-completions
    apiKey: dummy
    models: [{id: a}, {id: b, reasoning: true}]
`)
		// If enabled, it would look for local model servers on their usual ports.
		const config = "modelRoles: {default: scripted/a}\nstartup: {checkUpdate: false}\ndisabledProviders: [ollama, llama.cpp, lm-studio]\n"
		r.Write(r.Home+"/.omp/agent/config.yml", config)
		return harnessSetup{onboard: func() {}, model: "scripted/b", allowAll: func() {
			r.Write(r.Home+"/.omp/agent/config.yml", config+"tools: {approvalMode: yolo, approval: {bash: allow, write: allow}}\n")
		}}
	}
}
