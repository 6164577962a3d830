package acp

import (
	"cmp"
	"path/filepath"
	"runtime"

	"handoff/internal/access"
	"handoff/internal/harness"
)

// A row is an agent that is known only from documentation.
type row struct {
	typ, title string
	command    []string
	agent      agent
	opener     harness.Opener
	home       string   // its folder in the user's home, which holds its skills
	skills     []string // its skill folders in a project
	install    string
}

// Documented declares the agents that no test has run.
func Documented() []*harness.Harness {
	antigravity := []string{"agy_acp_server.par"}
	if runtime.GOOS == "linux" {
		antigravity = append(antigravity, "--uid=")
	}
	var list []*harness.Harness
	for _, r := range []row{
		{"qoder", "Qoder", []string{"qodercli"}, agent{serve: serves("--acp")}, resumes("--resume"), ".qoder", []string{".qoder/skills"}, "npm install -g @qoder-ai/qodercli"},
		{"codebuddy", "CodeBuddy", []string{"codebuddy"}, agent{serve: serves("--acp")}, nil, ".codebuddy", []string{".codebuddy/skills"}, "npm install -g @tencent-ai/codebuddy-code"},
		{"kiro", "Kiro", []string{"kiro-cli"}, agent{serve: serves("acp")}, resumes("chat", "--resume-id"), ".kiro", []string{".kiro/skills"}, ""},
		{"cursor", "Cursor", []string{"cursor-agent"}, agent{serve: serves("acp"), login: "cursor_login"}, resumes("--resume"), ".cursor", []string{harness.SharedSkills, ".cursor/skills"}, ""},
		{"hermes", "Hermes", []string{"hermes"}, agent{serve: serves("acp")}, resumes("--resume"), ".hermes", []string{".hermes/skills"}, ""},
		{"trae", "Trae", []string{"traecli"}, agent{serve: serves("acp", "serve")}, nil, ".traecli", []string{".traecli/skills"}, ""},
		{"antigravity", "Antigravity", antigravity, agent{}, nil, ".gemini/antigravity-cli", []string{harness.SharedSkills}, ""},
		// ZCode speaks ACP only through a bridge, which the backend's command names.
		{"zcode", "ZCode", nil, agent{}, nil, ".zcode", []string{".zcode/skills"}, ""},
	} {
		list = append(list, declare(harness.Harness{
			Type: r.typ, Title: r.title, Command: r.command, Install: r.install, Untested: true,
			Login:  "Start " + r.title + " by itself, and log in there.",
			Access: unproven(), Opener: r.opener,
			Folders: func(env harness.Env) harness.Folders {
				return harness.Folders{Home: env.UserHome(r.home), Skills: []string{env.UserHome(r.home, "skills")}, ProjectSkills: r.skills}
			},
		}, r.agent))
	}
	return list
}

// Any declares the type by which a backend's command is any agent at all.
func Any() *harness.Harness {
	return declare(harness.Harness{
		Type: "acp", Title: "An ACP agent", Untested: true, Access: unproven(),
		Login: "Start the agent by itself, and log in there.",
	}, agent{})
}

// unproven returns the levels that the client alone can give. Read-only is not
// one, since an agent may act without asking.
func unproven() map[access.Level]harness.Confinement {
	return map[access.Level]harness.Confinement{
		access.Ask:       {Summary: "Each request that it raises waits for you, but its own settings decide what it asks about."},
		access.Workspace: {Summary: "Its requests are granted, except for edits outside the folder; its shell is unconfined."},
		access.Full:      unconfined(),
	}
}

func unconfined() harness.Confinement {
	return harness.Confinement{Summary: "Everything runs unasked and unconfined, except what its own settings deny."}
}

// homeIn returns an agent's folder: the one that a variable names, else the one
// in the user's home.
func homeIn(env harness.Env, variable string, names ...string) string {
	return cmp.Or(env(variable), env.UserHome(names...))
}

// sharing returns the folders of an agent that reads the shared skills too.
func sharing(env harness.Env, home string, projectSkills ...string) harness.Folders {
	return harness.Folders{
		Home:          home,
		Skills:        []string{env.UserHome(harness.SharedSkills), filepath.Join(home, "skills")},
		ProjectSkills: append([]string{harness.SharedSkills}, projectSkills...),
	}
}
