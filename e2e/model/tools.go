package model

import (
	"slices"
	"strings"
)

// This file maps a Reply's call to the tools that an agent offers, for the formats that
// many agents share. To support an agent with other tool names, add those names here.

type tool struct {
	Name       string
	Parameters schema
}

type schema struct {
	Required   []string
	Properties map[string]struct{ Type any }
}

func (r *Request) addTool(t tool) {
	r.Tools, r.offered = append(r.Tools, t.Name), append(r.offered, t)
}

// call returns the tool that reply calls, and its arguments. It returns the tool even
// if the agent did not offer it, as a misbehaving model would.
func (r Request) call(reply Reply) (string, any) {
	more, _ := reply.Input.(object)
	switch {
	case reply.Shell != "":
		shell := r.find("bash", "shell", "run_shell_command", "run_terminal_command", "exec")
		return shell.Name, shell.complete(mergeObjects(object{"command": reply.Shell}, more))
	case reply.Write != nil:
		write := r.find("write", "write_file", "create")
		return write.Name, write.complete(object{
			write.parameter("path", "file_path", "filePath"): reply.Write.Path,
			write.parameter("content", "file_text"):          reply.Write.Content,
		})
	case strings.HasPrefix(reply.Tool, "mcp__"):
		return r.callServer(reply.Tool, mergeObjects(more))
	case reply.Input == nil:
		return reply.Tool, object{}
	}
	return reply.Tool, reply.Input
}

// callServer calls mcp__SERVER__TOOL under the agent's name for it. If the agent does
// not list it, the call goes through the agent's generic tool for unlisted tools.
func (r Request) callServer(name string, input object) (string, any) {
	server, member, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	listed := r.find(name, server+"_"+member, server+"-"+member, "mcp_"+server+"_"+member, "mcp__"+server+"_"+member)
	switch {
	case slices.Contains(r.Tools, listed.Name):
		return listed.Name, listed.complete(input)
	case slices.Contains(r.Tools, "use_tool"):
		return "use_tool", object{"tool_name": server + "__" + member, "tool_input": input}
	case slices.Contains(r.Tools, "tool_call"):
		return "tool_call", object{"name": name, "arguments": input}
	case strings.Contains(r.Text, "xd://"):
		return r.call(Reply{Write: &File{Path: "xd://mcp__" + server + "_" + member, Content: marshal(input)}})
	}
	return name, input
}

// find returns the first tool on offer that has one of names, or else a tool
// with the first name.
func (r Request) find(names ...string) tool {
	for _, t := range r.offered {
		if slices.Contains(names, t.Name) {
			return t
		}
	}
	return tool{Name: names[0]}
}

// parameter returns the name in names that t accepts, or else the first name.
func (t tool) parameter(names ...string) string {
	for _, name := range names {
		if _, ok := t.Parameters.Properties[name]; ok {
			return name
		}
	}
	return names[0]
}

// complete adds the required arguments that input lacks, such as a description.
func (t tool) complete(input object) object {
	for _, name := range t.Parameters.Required {
		if _, given := input[name]; given {
			continue
		}
		switch t.Parameters.Properties[name].Type {
		case "number", "integer":
			input[name] = 60
		case "boolean":
			input[name] = false
		default:
			input[name] = "As the script says"
		}
	}
	return input
}
