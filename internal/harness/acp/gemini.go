package acp

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/gemini"
	"handoff/internal/jsonl"
	"handoff/internal/text"
)

// Gemini declares Gemini CLI.
func Gemini() *harness.Harness {
	return declare(harness.Harness{
		Type: "gemini", Title: "Gemini CLI", Command: []string{"gemini"},
		Install:  "npm install -g @google/gemini-cli",
		Login:    "Start `gemini` and log in, or set GEMINI_API_KEY.",
		Exported: []string{"GEMINI_CLI"},
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "Its edits and MCP tools are refused, and its shell runs only plain reading commands, unless an administrator's policy replaces handoff's; your hooks still run."},
			access.Ask:       {Summary: "Every edit, command and MCP tool waits for you."},
			access.Workspace: {Summary: "Its edit tools stay in the folder, but its shell is unconfined unless you turned its sandbox on."},
			access.Full:      {Summary: "Its shell runs unasked and unconfined, except what its own settings deny; its edit tools still stay in the folder."},
		},
		MCP:         true,
		Transcripts: gemini.Transcripts(),
		Opener: opener(func(p *plan) {
			configureGemini(p, byAccess(p.Access, "default", "default", "auto_edit", "yolo"))
			p.flag("--resume", p.Session)
			p.flag("--prompt-interactive", p.Prompt)
		}),
		Folders: func(env harness.Env) harness.Folders { return sharing(env, geminiHome(env), ".gemini/skills") },
	}, agent{
		serve: func(p *plan) {
			p.args("--acp")
			configureGemini(p, "default")
		},
		settle: func(turn harness.Turn) func(string, *event.Event) {
			return (&geminiLog{home: geminiHome(turn.Getenv)}).settle
		},
	})
}

func geminiHome(env harness.Env) string {
	return filepath.Join(homeIn(env, "GEMINI_CLI_HOME"), ".gemini")
}

// configureGemini sets the turn's model and access. Only a policy of the
// administrator's tier beats the user's own.
func configureGemini(p *plan, mode string) {
	p.flag("--model", p.Model)
	p.flag("--approval-mode", mode)
	var policy strings.Builder
	rule := func(match, decision string, priority int) {
		fmt.Fprintf(&policy, "[[rule]]\n%s\ndecision = %q\npriority = %d\n", match, decision, priority)
	}
	if !p.Access.Exceeds(access.Ask) {
		rule(`toolName = ["run_shell_command", "write_file", "replace", "save_memory"]`, "ask_user", 900)
		rule("toolName = \"*\"\nmcpName = \"*\"", "ask_user", 900)
	}
	for _, server := range p.MCP {
		if server.Trusted {
			rule(fmt.Sprintf("toolName = \"*\"\nmcpName = %q", server.Name), "allow", 950)
		}
	}
	if policy.Len() > 0 {
		p.flag("--admin-policy", p.file("policy.toml", policy.String()))
	}
}

// A geminiLog follows a session's transcript, which is the only place where Gemini
// gives a command's exit code.
type geminiLog struct {
	home    string
	offset  int64
	results map[string]string // what the model was told, by call id
}

// geminiLag is how long the transcript may take to catch up with the protocol.
const geminiLag = 2 * time.Second

func (l *geminiLog) settle(session string, command *event.Event) {
	for deadline := time.Now().Add(geminiLag); ; time.Sleep(10 * time.Millisecond) {
		l.catchUp(session)
		if result, ok := l.results[command.ID]; ok {
			readGeminiResult(result, command)
			return
		}
		if time.Now().After(deadline) {
			return
		}
	}
}

func (l *geminiLog) catchUp(session string) {
	if l.results == nil {
		l.results = map[string]string{}
	}
	paths, _ := filepath.Glob(filepath.Join(l.home, "tmp", "*", "chats", "session-*-"+text.Head(session, 8)+".jsonl"))
	if len(paths) == 0 {
		return
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return
	}
	defer file.Close()
	fresh, _ := io.ReadAll(io.NewSectionReader(file, l.offset, 1<<62))
	fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1]
	l.offset += int64(len(fresh))
	for line := range bytes.Lines(fresh) {
		for _, c := range jsonl.As[geminiRecord](line).Calls {
			for _, part := range c.Result {
				if strings.HasPrefix(c.Name, "run_shell") && part.Function.Response.Output != "" {
					l.results[c.ID] = part.Function.Response.Output
				}
			}
		}
	}
}

type geminiRecord struct {
	Calls []struct {
		ID     string `json:"id"`
		Name   string `json:"name"`
		Result []struct {
			Function struct {
				Response struct {
					Output string `json:"output"`
				} `json:"response"`
			} `json:"functionResponse"`
		} `json:"result"`
	} `json:"toolCalls"`
}

// readGeminiResult reads the output and the lines that follow it, among which a
// code of zero is left out.
func readGeminiResult(result string, command *event.Event) {
	result = strings.TrimSuffix(strings.TrimPrefix(result, "<untrusted_context>\n"), "\n</untrusted_context>")
	output, ended := strings.CutPrefix(result, "Output: ")
	if command.Output = output; !ended {
		return // it was cancelled, or left in the background
	}
	cut := func(label string) (value string, found bool) {
		i := strings.LastIndex(command.Output, "\n")
		if value, found = strings.CutPrefix(command.Output[i+1:], label); found && i >= 0 {
			command.Output = command.Output[:i]
		}
		return value, found
	}
	cut("Process Group PGID: ")
	cut("Background PIDs: ")
	_, killed := cut("Signal: ")
	code := 0
	if value, found := cut("Exit Code: "); found {
		code, _ = strconv.Atoi(value)
	}
	if command.Outcome, command.ExitCode = byExit(code), &code; killed && code == 0 {
		command.Outcome, command.ExitCode = event.Failed, nil
	}
}
