package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const bom = "\uFEFF"

// before is what the syntax of a settings file cannot tell of how it was without
// our hooks.
type before struct {
	Missing bool    `json:"missing,omitempty"`
	Blank   *string `json:"blank,omitempty"` // the whole file, if it held no value
	// Empty holds the space inside each object or array that was empty, by its
	// path. Any other that taking our hooks out leaves empty was ours.
	Empty map[string]string `json:"empty,omitempty"`
}

// settings is a hooks file as a syntax tree, which keeps every byte of it.
type settings struct {
	bom         string
	root        hujson.Value
	eol, indent string // both empty in a file of one line
	before      before
	made        map[string]bool // the paths of the objects and arrays that are ours
}

func lineEnding(content string) string {
	if strings.Contains(content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// parseSettings accepts only strict JSON, as the harnesses do.
func parseSettings(content string) (*settings, error) {
	s := &settings{eol: lineEnding(content), indent: "  ", made: map[string]bool{}}
	body, marked := strings.CutPrefix(content, bom)
	if marked {
		s.bom = bom
	}
	if strings.Trim(body, " \t\r\n") == "" {
		s.before.Blank, s.made[""], body = &content, true, "{}"+s.eol
	}
	err := json.Unmarshal([]byte(body), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", strings.Count(body[:max(syntax.Offset-1, 0)], "\n")+1, err)
	}
	if err == nil {
		s.root, err = hujson.Parse([]byte(body))
	}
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
	if root := s.root.Value.(*hujson.Object); len(root.Members) == 0 && s.before.Blank != nil {
		return *s.before.Blank
	}
	return s.bom + string(s.root.Pack())
}

// member returns the value of a key. Of two with one name the last counts.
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

// commands returns the command of each hook, by its event.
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
	hooks := s.ensure(&s.root, "", "hooks", &hujson.Object{})
	if hooks.Value.Kind() != '{' {
		return errors.New(`its "hooks" is not an object`)
	}
	groups, ok := s.ensure(hooks, "/hooks", event, &hujson.Array{}).Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("its %q is not a list", event)
	}
	compact := fmt.Sprintf(`{"hooks":[{"type":"command","command":%s,"timeout":%d}]}`, []byte(hujson.String(command)), hookTimeout)
	var indented bytes.Buffer
	err := json.Indent(&indented, []byte(compact), strings.Repeat(s.indent, 3), s.indent)
	value, parseErr := hujson.Parse([]byte(s.line(3) + strings.ReplaceAll(indented.String(), "\n", s.eol)))
	if len(groups.Elements) == 0 {
		s.open("/hooks/"+event, &groups.AfterExtra)
	}
	groups.Elements = append(groups.Elements, value)
	return cmp.Or(err, parseErr)
}

// ensure returns a member of the object at path, and adds it as empty if need be.
func (s *settings) ensure(parent *hujson.Value, path, name string, empty hujson.ValueTrimmed) *hujson.Value {
	if member(parent, name) == nil {
		object := parent.Value.(*hujson.Object)
		if len(object.Members) == 0 {
			s.open(path, &object.AfterExtra)
		}
		object.Members = append(object.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: hujson.Extra(s.line(strings.Count(path, "/") + 1)), Value: hujson.String(name)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
		})
		s.made[path+"/"+name] = true
	}
	return member(parent, name)
}

// open moves the closing bracket of something empty to a line of its own.
func (s *settings) open(path string, inside *hujson.Extra) {
	if !s.made[path] {
		if s.before.Empty == nil {
			s.before.Empty = map[string]string{}
		}
		s.before.Empty[path] = string(*inside)
	}
	*inside = hujson.Extra(s.line(strings.Count(path, "/")))
}

func (s *settings) line(depth int) string { return s.eol + strings.Repeat(s.indent, depth) }

// remove takes out the hooks that match, and what was only there to hold them.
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

// prune removes the children of v for which drop is true. It reports whether
// that emptied a v which was not there before our hooks.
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
		last.AfterExtra = nil // or a comma would follow it
		return false
	}
	space, wasThere := s.before.Empty[path]
	*inside = hujson.Extra(space)
	return !wasThere
}
