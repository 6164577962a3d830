package mcpserver

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
)

// arguments has a field for every argument of every tool.
type arguments struct {
	Checkpoint string `json:"checkpoint"`
	Page       int    `json:"page"`
	Role       string `json:"role"`
	From       int    `json:"from"`
	Kind       string `json:"kind"`
	Unresolved bool   `json:"unresolved"`
	ID         string `json:"id"`
	Query      string `json:"query"`
}

type tool struct {
	name, description string
	properties        object
	required          []string
	run               func(*checkpoint.Checkpoint, arguments) (string, error)
}

func property(kind, description string) object {
	return object{"type": kind, "description": description}
}

func tools() []tool {
	return []tool{
		{"get_checkpoint", "Who worked on the task, its mode and note, and what is unresolved.", object{}, nil, getCheckpoint},
		{"list_conversation", "The numbered messages of the conversation, whole and oldest first.", object{
			"role": property("string", "Only this role: person, agent, subagent or summary."),
			"from": property("integer", "Begin at this message number."),
		}, nil, listConversation},
		{"list_evidence", "Tests, builds, commands and errors with their ids and outcomes, newest first.", object{
			"kind":       property("string", "Only this kind: test, build, command or error."),
			"unresolved": property("boolean", "Only what failed when it was last tried."),
		}, nil, listEvidence},
		{"read_evidence", "The command and output of one piece of evidence.", object{
			"id": property("string", "Its id, such as e12."),
		}, []string{"id"}, readEvidence},
		{"list_files", "The files that were edited, and the state of git.", object{}, nil, listFiles},
		{"read_plan", "The latest plan and todos, whole.", object{}, nil, readPlan},
		{"search", "Find words in the conversation, plan, evidence and file names.", object{
			"query": property("string", "Words that must all occur, in any case."),
		}, []string{"query"}, search},
	}
}

func (t tool) declaration() object {
	t.properties["page"] = property("integer", "The page of a long result, from 1.")
	t.properties["checkpoint"] = property("string", "An earlier checkpoint of this task. Leave it out for the current one.")
	return object{
		"name": t.name, "description": t.description,
		"inputSchema": object{"type": "object", "properties": t.properties, "required": t.required},
		"annotations": object{"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false},
	}
}

func getCheckpoint(c *checkpoint.Checkpoint, _ arguments) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "checkpoint: %s\ntask: %s\nfirst request: %s\nfolder: %s\ntarget: %s\nmode: %s\nwithheld: %v\nnote: %s\n",
		c.ID, c.Task, c.Title, c.Source.Dir, c.Target, c.Mode, c.Omit, c.Note)
	fmt.Fprintf(&b, "holds: %d messages, %d todos, %d edited files, %d pieces of evidence\n", len(c.Conversation), len(c.Todos), len(c.Files), len(c.Evidence))
	if d := c.Dropped; d != (checkpoint.Dropped{}) {
		fmt.Fprintf(&b, "too old to be kept: %d prompts, %d messages, %d pieces of evidence\n", d.Prompts, d.Messages, d.Evidence)
	}
	for _, segment := range c.Segments {
		if segment.Worked {
			fmt.Fprintf(&b, "worked on by: %s", cmp.Or(segment.Backend, segment.Harness))
			if segment.After != "" {
				b.WriteString(", from checkpoint " + segment.After)
			}
			b.WriteString("\n")
		}
	}
	unresolved, err := listEvidence(c, arguments{Unresolved: true})
	return b.String() + "unresolved:\n" + cmp.Or(unresolved, "none"), err
}

func listConversation(c *checkpoint.Checkpoint, a arguments) (string, error) {
	var b strings.Builder
	role := checkpoint.Role(a.Role)
	if !slices.Contains([]checkpoint.Role{"", checkpoint.Person, checkpoint.Agent, checkpoint.Subagent, checkpoint.Summary}, role) {
		return "", fmt.Errorf("unknown role %q\nUse person, agent, subagent or summary.", role)
	}
	for i, e := range c.Conversation {
		if i+1 >= a.From && (role == "" || role == e.Role) {
			// Indented, so that a message's text cannot look like the start of another message.
			fmt.Fprintf(&b, "message %d, %s:\n  %s\n", i+1, e.Role, strings.ReplaceAll(e.Text, "\n", "\n  "))
		}
	}
	return b.String(), nil
}

func evidenceHeading(e checkpoint.Evidence) string {
	s := fmt.Sprintf("%s %s, %s", e.ID, e.Kind, e.Outcome)
	if e.ExitCode != nil {
		s += fmt.Sprintf(", exit %d", *e.ExitCode)
	}
	if e.Unresolved {
		s += ", unresolved"
	}
	return s + ": "
}

func listEvidence(c *checkpoint.Checkpoint, a arguments) (string, error) {
	var b strings.Builder
	kind := checkpoint.EvidenceKind(a.Kind)
	if !slices.Contains([]checkpoint.EvidenceKind{"", checkpoint.Test, checkpoint.Build, checkpoint.Command, checkpoint.Error}, kind) {
		return "", fmt.Errorf("unknown kind %q\nUse test, build, command or error.", kind)
	}
	for _, e := range slices.Backward(c.Evidence) {
		if (kind == "" || kind == e.Kind) && (e.Unresolved || !a.Unresolved) {
			b.WriteString(evidenceHeading(e) + text.Line(e.Command, 160) + "\n")
			if len(e.Lines) > 0 {
				b.WriteString("  " + e.Lines[0] + "\n")
			}
		}
	}
	return b.String(), nil
}

func readEvidence(c *checkpoint.Checkpoint, a arguments) (string, error) {
	i := slices.IndexFunc(c.Evidence, func(e checkpoint.Evidence) bool { return e.ID == strings.Trim(a.ID, "[] ") })
	if i < 0 {
		return "", fmt.Errorf("there is no evidence %q\nCall list_evidence for the ids.", a.ID)
	}
	e := c.Evidence[i]
	s := evidenceHeading(e) + e.Command + "\ndigest: " + e.Digest + "\n"
	if len(e.Lines) > 0 {
		s += "the lines that matter:\n  " + strings.Join(e.Lines, "\n  ") + "\n"
	}
	return s + "output:\n" + cmp.Or(e.Output, "(there was none, or it was not kept)"), nil
}

func listFiles(c *checkpoint.Checkpoint, _ arguments) (string, error) {
	var b strings.Builder
	for _, f := range c.Files {
		b.WriteString("edited: " + f.Path + "\n")
	}
	if git := c.Workspace; git != nil && git.Root != "" {
		fmt.Fprintf(&b, "repository: %s\nbranch: %s\nHEAD: %s\ndiff digest: %s\n", git.Root, git.Branch, git.Head, git.DiffDigest)
		for _, f := range git.Files {
			fmt.Fprintf(&b, "uncommitted, %s: %s %s\n", f.Status, f.Path, f.Hash)
		}
	}
	return b.String(), nil
}

func readPlan(c *checkpoint.Checkpoint, _ arguments) (string, error) {
	var b strings.Builder
	for _, todo := range c.Todos {
		fmt.Fprintf(&b, "todo, %s: %s\n", todo.Status, todo.Text)
	}
	return b.String() + c.Plan, nil
}

func search(c *checkpoint.Checkpoint, a arguments) (string, error) {
	terms := strings.Fields(strings.ToLower(a.Query))
	if len(terms) == 0 || len(a.Query) > 1000 {
		return "", errors.New("the query is empty, or over 1,000 bytes\nGive a few words to look for.")
	}
	// Lower case can change a text's length, so find the position in the original text.
	first := regexp.MustCompile("(?i)" + regexp.QuoteMeta(terms[0]))
	var b strings.Builder
	searchIn := func(where, s string) {
		lower := strings.ToLower(s)
		if slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(lower, term) }) {
			return
		}
		at := append(first.FindStringIndex(s), 0)[0]
		b.WriteString(where + text.Line(text.Tail(s[:at], 150)+text.Head(s[at:], 350), 500) + "\n")
	}
	for i, e := range c.Conversation {
		searchIn(fmt.Sprintf("message %d, %s: ", i+1, e.Role), e.Text)
	}
	searchIn("plan: ", c.Plan)
	for _, todo := range c.Todos {
		searchIn("todo, "+string(todo.Status)+": ", todo.Text)
	}
	for _, e := range slices.Backward(c.Evidence) {
		searchIn(evidenceHeading(e), e.Command+"\n"+strings.Join(e.Lines, "\n")+"\n"+e.Output)
	}
	for _, f := range c.Files {
		searchIn("edited: ", f.Path)
	}
	return cmp.Or(b.String(), "Nothing matches."), nil
}
