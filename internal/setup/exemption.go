package setup

import (
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"handoff/internal/harness"
	"handoff/internal/plumbing/home"
)

// An exemption is an item in the file that also holds a harness's hooks. One step changes
// both, and they share the record that restores the file.

const exemptionExplanation = `This lets %[1]s run one command outside its sandbox, under its usual permission rules:
` + launchExplanation

// exemptionOf returns the exemption of a type of harness, or nil if it has none.
func exemptionOf(harnessType string) *harness.Exemption {
	for _, h := range Targets() {
		if h.Type == harnessType && h.Sandbox != nil {
			return h.Sandbox.Exemption
		}
	}
	return nil
}

// installExemption returns content, which has our hooks, with the exemption if that was
// requested. It also updates an exemption that was installed earlier. An account has the
// exemption for as long as the user's own settings do.
func (p *Plan) installExemption(h Target, content string, r *hooksRecord) (string, error) {
	if h.Sandbox == nil || h.Sandbox.Exemption == nil {
		return content, nil
	}
	e, requested := h.Sandbox.Exemption, p.allow[h.Type]
	if h.account != "" && !requested && !p.gaveExemption(h.Type) {
		content, err := withoutExemption(content, r)
		r.Exemption = ""
		return content, err
	}
	s, err := parseSettings(content)
	if err != nil {
		return "", err
	}
	s.original = r.Original
	want := e.Pattern(p.manifest.Program)
	switch earlier := s.findExemption(e, r.Exemption); {
	case s.findExemption(e, want) != nil:
	case earlier != nil:
		earlier.Value = hujson.String(want)
	case requested || h.account != "":
		if err := s.addExemption(e, want); err != nil {
			return "", err
		}
	default:
		if e.Needed() {
			p.Hints = append(p.Hints, cannotDelegateHint(h))
		}
		r.Exemption = ""
		return content, nil
	}
	if requested && h.account == "" {
		p.Grants = append(p.Grants, fmt.Sprintf(exemptionExplanation, h.Title, p.manifest.Program))
	}
	r.Exemption, r.Original = want, s.original
	return s.String(), nil
}

// gaveExemption reports whether the user's own settings have the exemption that init added.
func (p *Plan) gaveExemption(harnessType string) bool {
	return slices.ContainsFunc(Targets(), func(h Target) bool {
		if h.Type != harnessType {
			return false
		}
		r := p.manifest.Hooks[h.Hooks.Path]
		return r != nil && hasExemption(h, r.Exemption)
	})
}

// withoutExemption returns the settings in content without the recorded exemption. If the
// manifest was lost, it removes the one that init would write now.
func withoutExemption(content string, r *hooksRecord) (string, error) {
	e := exemptionOf(r.Harness)
	if e == nil {
		return content, nil
	}
	pattern := r.Exemption
	if r.Command == "" {
		program, _ := executablePath()
		pattern = e.Pattern(program)
	}
	s, err := parseSettings(content)
	if err != nil || s.findExemption(e, pattern) == nil {
		return content, err
	}
	s.original = r.Original
	s.prune(&s.root, "", func(name string, object *hujson.Value) bool {
		return name == e.Object && s.prune(object, "/"+e.Object, func(name string, list *hujson.Value) bool {
			return name == e.List && s.prune(list, "/"+e.Object+"/"+e.List, func(_ string, item *hujson.Value) bool {
				return stringOf(item) == pattern
			})
		})
	})
	return s.String(), nil
}

func (s *settings) findExemption(e *harness.Exemption, pattern string) *hujson.Value {
	items := elementsOf(member(member(&s.root, e.Object), e.List))
	at := slices.IndexFunc(items, func(item hujson.Value) bool { return stringOf(&item) == pattern })
	if at < 0 || pattern == "" {
		return nil
	}
	return &items[at]
}

func (s *settings) addExemption(e *harness.Exemption, pattern string) error {
	object := s.ensureMember(&s.root, "", e.Object, &hujson.Object{})
	if object.Value.Kind() != '{' {
		return fmt.Errorf("its %q is not an object", e.Object)
	}
	list, ok := s.ensureMember(object, "/"+e.Object, e.List, &hujson.Array{}).Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("its %q is not a list", e.List)
	}
	if len(list.Elements) == 0 {
		s.expandEmpty("/"+e.Object+"/"+e.List, &list.AfterExtra)
	}
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: hujson.Extra(s.newline(3)), Value: hujson.String(pattern)})
	return nil
}

// isExempt reports whether a harness's settings let program launch runs from the sandbox.
func isExempt(h Target, program string) bool {
	return hasExemption(h, h.Sandbox.Exemption.Pattern(program))
}

func hasExemption(h Target, pattern string) bool {
	content, _, _ := readUserFile(h.Hooks.Path)
	s, err := parseSettings(content)
	return err == nil && s.findExemption(h.Sandbox.Exemption, pattern) != nil
}

// checkExemption has no finding for a sandbox that is off.
func (p *Plan) checkExemption(check string, h Target) Finding {
	switch {
	case isExempt(h, p.manifest.Program):
		return Finding{check, OK, "`handoff launch` is exempt in " + home.Abbreviate(h.Hooks.Path), ""}
	case h.Sandbox.Exemption.Needed():
		return cannotDelegateFinding(check, h)
	}
	return Finding{}
}
