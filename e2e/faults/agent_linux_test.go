package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	agentArg = "play-agent"
	answer   = "The work is done."
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == agentArg {
		runFakeAgent()
		return
	}
	m.Run()
}

// runFakeAgent is an ACP agent that runs in its own process. It records each job in
// $HOME/jobs.log. Like a real agent, it starts a command that could outlive it.
func runFakeAgent() {
	type object = map[string]any
	out := json.NewEncoder(os.Stdout)
	say := func(text string) {
		_ = out.Encode(object{"jsonrpc": "2.0", "method": "session/update", "params": object{"sessionId": "s",
			"update": object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": text}}}})
	}
	in := bufio.NewScanner(os.Stdin)
	for in.Buffer(nil, 64<<20); in.Scan(); {
		var call struct {
			ID     any
			Method string
		}
		if json.Unmarshal(in.Bytes(), &call) != nil || call.ID == nil {
			continue
		}
		if call.Method == "session/prompt" {
			work(in.Text())
			say(answer)
		}
		_ = out.Encode(object{"jsonrpc": "2.0", "id": call.ID, "result": object{
			"protocolVersion": 1, "agentCapabilities": object{"loadSession": true}, "sessionId": "s", "stopReason": "end_turn"}})
	}
}

func work(prompt string) {
	if size, err := strconv.Atoi(os.Getenv("LONG_LINE")); err == nil {
		const before, after = `{"jsonrpc":"2.0","method":"_padding","params":"`, `"}`
		fmt.Println(before + strings.Repeat("x", size-len(before)-len(after)) + after)
	}
	jobs := regexp.MustCompile(`job-\d+`).FindAllString(prompt, -1)
	if len(jobs) == 0 {
		return
	}
	jobLog, _ := os.OpenFile(os.Getenv("HOME")+"/jobs.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	fmt.Fprintln(jobLog, jobs[len(jobs)-1])
	command := exec.Command("setsid", "sleep", "300")
	_ = command.Start()
	time.Sleep(30 * time.Millisecond)
	_ = command.Process.Kill()
}
