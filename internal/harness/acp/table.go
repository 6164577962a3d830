package acp

import (
	"cmp"
	"path/filepath"
	"runtime"

	"handoff/internal/access"
	"handoff/internal/harness"
)

// An untestedAgent is an agent that is known only from its documentation.
type untestedAgent struct {
	typ, title string
	command    []string
	agent      agent
	opener     harness.Opener
	home       string   // its folder in the user's home, which holds its skills
	skills     []string // its skill folders in a project
	install    string
}

// Untested declares the agents that no test has run.
func Untested() []*harness.Harness {
	antigravity := []string{"agy_acp_server.par"}
	if runtime.GOOS == "linux" {
		antigravity = append(antigravity, "--uid=")
	}
	var list []*harness.Harness
	for _, r := range []untestedAgent{
		{"qoder", "Qoder", []string{"qodercli"}, agent{configure: withArgs("--acp")}, resumeOnlyOpener("--resume"), ".qoder", []string{".qoder/skills"}, "npm install -g @qoder-ai/qodercli"},
		{"codebuddy", "CodeBuddy", []string{"codebuddy"}, agent{configure: withArgs("--acp")}, nil, ".codebuddy", []string{".codebuddy/skills"}, "npm install -g @tencent-ai/codebuddy-code"},
		{"kiro", "Kiro", []string{"kiro-cli"}, agent{configure: withArgs("acp")}, resumeOnlyOpener("chat", "--resume-id"), ".kiro", []string{".kiro/skills"}, ""},
		{"cursor", "Cursor", []string{"cursor-agent"}, agent{configure: withArgs("acp"), authMethod: "cursor_login"}, resumeOnlyOpener("--resume"), ".cursor", []string{harness.SharedSkills, ".cursor/skills"}, ""},
		{"hermes", "Hermes", []string{"hermes"}, agent{configure: withArgs("acp")}, resumeOnlyOpener("--resume"), ".hermes", []string{".hermes/skills"}, ""},
		{"trae", "Trae", []string{"traecli"}, agent{configure: withArgs("acp", "serve")}, nil, ".traecli", []string{".traecli/skills"}, ""},
		{"antigravity", "Antigravity", antigravity, agent{}, nil, ".gemini/antigravity-cli", []string{harness.SharedSkills}, ""},
		// ZCode speaks ACP only through a bridge, which the backend's command names.
		{"zcode", "ZCode", nil, agent{}, nil, ".zcode", []string{".zcode/skills"}, ""},
	} {
		list = append(list, newHarness(harness.Harness{
			Type: r.typ, Title: r.title, Command: r.command, Install: r.install, Untested: true,
			LoginHint: "Start " + r.title + " by itself, and log in there.",
			Access:    clientOnlyAccess(), Opener: r.opener,
			Folders: func(env harness.Env) harness.Folders {
				return harness.Folders{Home: env.UserHome(r.home), Skills: []string{env.UserHome(r.home, "skills")}, ProjectSkills: r.skills}
			},
		}, r.agent))
	}
	return list
}

// Generic declares the type "acp", for a backend whose command starts any ACP agent.
func Generic() *harness.Harness {
	return newHarness(harness.Harness{
		Type: "acp", Title: "An ACP agent", Untested: true, Access: clientOnlyAccess(),
		LoginHint: "Start the agent by itself, and log in there.",
	}, agent{})
}

// clientOnlyAccess returns the access levels that the client can enforce by itself.
// Read-only is not among them, because an agent may act without asking.
func clientOnlyAccess() map[access.Level]harness.Confinement {
	return map[access.Level]harness.Confinement{
		access.Ask:       {Summary: "Each request that it raises waits for you, but its own settings decide what it asks about."},
		access.Workspace: {Summary: "Its requests are granted, except for edits outside the folder; its shell is unconfined."},
		access.Full:      unconfined(),
	}
}

func unconfined() harness.Confinement {
	return harness.Confinement{Summary: "Everything runs unasked and unconfined, except what its own settings deny."}
}

// agentHome returns an agent's folder: the value of variable if it is set, or else names
// joined to the user's home.
func agentHome(env harness.Env, variable string, names ...string) string {
	return cmp.Or(env(variable), env.UserHome(names...))
}

// foldersWithSharedSkills returns the folders of an agent that reads the shared skills too.
func foldersWithSharedSkills(env harness.Env, home string, projectSkills ...string) harness.Folders {
	return harness.Folders{
		Home:          home,
		Skills:        []string{env.UserHome(harness.SharedSkills), filepath.Join(home, "skills")},
		ProjectSkills: append([]string{harness.SharedSkills}, projectSkills...),
	}
}
