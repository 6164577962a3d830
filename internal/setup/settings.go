package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const bom = "\uFEFF"

// An originalState holds the facts that are needed to restore a settings file exactly,
// and that cannot be seen in the file once our hooks are added.
type originalState struct {
	Missing bool    `json:"missing,omitempty"`
	Blank   *string `json:"blank,omitempty"` // the whole file, if it held no value
	// Empty maps the path of each object or array that was empty to the white space inside
	// it. If removing our hooks empties any other object or array, handoff added it.
	Empty map[string]string `json:"empty,omitempty"`
}

// settings is a hooks file as a syntax tree, which keeps every byte of it.
type settings struct {
	bom         string
	root        hujson.Value
	eol, indent string // both empty in a file of one line
	original    originalState
	added       map[string]bool // the paths of the objects and arrays that handoff added
}

func lineEnding(content string) string {
	if strings.Contains(content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// parseSettings accepts only strict JSON, as the harnesses do.
func parseSettings(content string) (*settings, error) {
	s := &settings{eol: lineEnding(content), indent: "  ", added: map[string]bool{}}
	body, hasBOM := strings.CutPrefix(content, bom)
	if hasBOM {
		s.bom = bom
	}
	if strings.Trim(body, " \t\r\n") == "" {
		s.original.Blank, s.added[""], body = &content, true, "{}"+s.eol
	}
	err := json.Unmarshal([]byte(body), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", strings.Count(body[:max(syntax.Offset-1, 0)], "\n")+1, err)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	s.root, err = hujson.Parse([]byte(body))
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	root, ok := s.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(root.Members) > 0 {
		space := string(root.Members[0].Name.BeforeExtra)
		if at := strings.LastIndexByte(space, '\n'); at >= 0 {
			s.indent = space[at+1:]
		} else {
			s.eol, s.indent = "", ""
		}
	}
	return s, nil
}

func (s *settings) String() string {
	if root := s.root.Value.(*hujson.Object); len(root.Members) == 0 && s.original.Blank != nil {
		return *s.original.Blank
	}
	return s.bom + string(s.root.Pack())
}

// member returns the value of a key. If the key appears twice, the last one is used.
func member(v *hujson.Value, name string) *hujson.Value {
	members := membersOf(v)
	for i := range slices.Backward(members) {
		if stringOf(&members[i].Name) == name {
			return &members[i].Value
		}
	}
	return nil
}

func membersOf(v *hujson.Value) []hujson.ObjectMember {
	if v == nil || v.Value.Kind() != '{' {
		return nil
	}
	return v.Value.(*hujson.Object).Members
}

func elementsOf(v *hujson.Value) []hujson.Value {
	if v == nil || v.Value.Kind() != '[' {
		return nil
	}
	return v.Value.(*hujson.Array).Elements
}

func stringOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

// commands returns the commands of all hooks, grouped by event.
func (s *settings) commands() map[string][]*hujson.Value {
	commands := map[string][]*hujson.Value{}
	hooks := member(&s.root, "hooks")
	for _, m := range membersOf(hooks) {
		event := stringOf(&m.Name)
		commands[event] = nil
		for _, group := range elementsOf(member(hooks, event)) {
			for _, hook := range elementsOf(member(&group, "hooks")) {
				if command := member(&hook, "command"); command != nil {
					commands[event] = append(commands[event], command)
				}
			}
		}
	}
	return commands
}

// add appends a hook to an event, so that no other hook changes its position.
func (s *settings) add(event, command string) error {
	hooks := s.ensureMember(&s.root, "", "hooks", &hujson.Object{})
	if hooks.Value.Kind() != '{' {
		return errors.New(`its "hooks" is not an object`)
	}
	groups, ok := s.ensureMember(hooks, "/hooks", event, &hujson.Array{}).Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("its %q is not a list", event)
	}
	compact := fmt.Sprintf(`{"hooks":[{"type":"command","command":%s,"timeout":%d}]}`, []byte(hujson.String(command)), hookTimeout)
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(compact), strings.Repeat(s.indent, 3), s.indent); err != nil {
		return err
	}
	value, err := hujson.Parse([]byte(s.newline(3) + strings.ReplaceAll(indented.String(), "\n", s.eol)))
	if err != nil {
		return err
	}
	if len(groups.Elements) == 0 {
		s.expandEmpty("/hooks/"+event, &groups.AfterExtra)
	}
	groups.Elements = append(groups.Elements, value)
	return nil
}

// ensureMember returns the member called name of the object at path. If it is missing,
// it is added with the value empty.
func (s *settings) ensureMember(parent *hujson.Value, path, name string, empty hujson.ValueTrimmed) *hujson.Value {
	if member(parent, name) == nil {
		object := parent.Value.(*hujson.Object)
		if len(object.Members) == 0 {
			s.expandEmpty(path, &object.AfterExtra)
		}
		object.Members = append(object.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: hujson.Extra(s.newline(strings.Count(path, "/") + 1)), Value: hujson.String(name)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
		})
		s.added[path+"/"+name] = true
	}
	return member(parent, name)
}

// expandEmpty moves the closing bracket of an empty object or array to its own line.
func (s *settings) expandEmpty(path string, inside *hujson.Extra) {
	if !s.added[path] {
		if s.original.Empty == nil {
			s.original.Empty = map[string]string{}
		}
		s.original.Empty[path] = string(*inside)
	}
	*inside = hujson.Extra(s.newline(strings.Count(path, "/")))
}

func (s *settings) newline(depth int) string { return s.eol + strings.Repeat(s.indent, depth) }

// remove removes the hooks that match, and the objects and arrays that were added only
// to hold them.
func (s *settings) remove(matches func(event, command string) bool) {
	s.prune(&s.root, "", func(name string, hooks *hujson.Value) bool {
		return name == "hooks" && s.prune(hooks, "/hooks", func(event string, groups *hujson.Value) bool {
			return s.prune(groups, "/hooks/"+event, func(_ string, group *hujson.Value) bool {
				return s.prune(member(group, "hooks"), "group", func(_ string, hook *hujson.Value) bool {
					return matches(event, stringOf(member(hook, "command")))
				})
			})
		})
	})
}

// prune removes the children of v for which drop returns true. It reports whether v
// should be removed too: it is now empty, and did not exist before our hooks were added.
func (s *settings) prune(v *hujson.Value, path string, drop func(name string, child *hujson.Value) bool) bool {
	var inside *hujson.Extra
	var last *hujson.Value
	switch {
	case len(membersOf(v)) > 0:
		o := v.Value.(*hujson.Object)
		o.Members = slices.DeleteFunc(o.Members, func(m hujson.ObjectMember) bool { return drop(stringOf(&m.Name), &m.Value) })
		inside = &o.AfterExtra
		if len(o.Members) > 0 {
			last = &o.Members[len(o.Members)-1].Value
		}
	case len(elementsOf(v)) > 0:
		a := v.Value.(*hujson.Array)
		a.Elements = slices.DeleteFunc(a.Elements, func(e hujson.Value) bool { return drop("", &e) })
		inside = &a.AfterExtra
		if len(a.Elements) > 0 {
			last = &a.Elements[len(a.Elements)-1]
		}
	default:
		return false
	}
	if last != nil {
		last.AfterExtra = nil // otherwise hujson writes a trailing comma
		return false
	}
	space, wasThere := s.original.Empty[path]
	*inside = hujson.Extra(space)
	return !wasThere
}
