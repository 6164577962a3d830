package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
)

// hookTimeout is how many seconds a harness waits for our hook. The hook has its own,
// much shorter deadline.
const hookTimeout = 10

// owns reports whether init wrote a command. That is true for the recorded command, and
// for the same command with another path to a program named handoff.
func (r *hooksRecord) owns(command string) bool {
	return command != "" && command == r.Command || harness.IsHookCommand(command, r.Harness)
}

// withHooks returns the settings in content with our hook on exactly the given events.
// The hook runs command. withHooks stores in r what is needed to undo the change.
func withHooks(content string, r *hooksRecord, command string, events []string) (string, error) {
	s, err := parseSettings(content)
	if err != nil {
		return "", err
	}
	hooked := map[string]bool{}
	for event, commands := range s.commands() {
		for _, c := range commands {
			switch current := stringOf(c); {
			case current == command && command != "" || r.owns(current):
				hooked[event], s.original = true, r.Original
				if current != command && slices.Contains(events, event) {
					c.Value = hujson.String(command)
				}
			case strings.Contains(current, "handoff hook "+r.Harness), strings.Contains(current, "handoff.exe hook "+r.Harness):
				hooked[event] = true // the user wrote their own command for our hook
			}
		}
	}
	for _, event := range events {
		if !hooked[event] {
			if err := s.add(event, command); err != nil {
				return "", err
			}
		}
	}
	s.remove(func(event, command string) bool { return r.owns(command) && !slices.Contains(events, event) })
	r.Command, r.Original = command, s.original
	return s.String(), nil
}

func (p *Plan) installHooks(h Target, trust bool) {
	path, known := h.Hooks.Path, hooksRecord{Harness: h.Type}
	if r := p.manifest.Hooks[path]; r != nil {
		known = *r
	}
	step := Step{Action: Edit, Path: path, What: "hooks for " + h.Title}
	old, found, err := readUserFile(path)
	if err != nil {
		p.add(step.skip(err))
		return
	}
	content, err := withHooks(old, &known, harness.HookCommand(p.manifest.Program, h.Type, h.Hooks.Shell), h.Hooks.Events)
	if err == nil {
		content, err = p.installExemption(h, content, &known)
	}
	switch {
	case err != nil:
		p.add(step.skip(err))
		return
	case !found:
		step.Action, known.Original.Missing = Create, true
	case content == old:
		step.Action = Unchanged
	}
	step.do = func(context.Context) error {
		p.manifest.Hooks[path] = &known
		if content == old {
			return nil
		}
		return p.manifest.write(path, content)
	}
	p.add(step)

	switch {
	case trust && h.NeedsTrust():
		p.Grants = append(p.Grants, fmt.Sprintf("This has %s trust, and so run unasked, the hooks whose command is\n    %s\nand no others.", h.Title, known.Command))
		p.add(Step{Action: Edit, Path: h.Hooks.TrustPath, What: "trust in those hooks", do: func(ctx context.Context) error {
			known.Trusted = true
			if err := p.manifest.save(); err != nil {
				return err
			}
			return p.setTrust(ctx, h, known.Command, true)
		}})
	case h.NeedsTrust() && content != old:
		p.Hints = append(p.Hints, fmt.Sprintf("%s skips the hooks until you trust them, in %[1]s or with `handoff init --%s`.", h.Title, h.TrustFlag()))
	}
}

func (p *Plan) setTrust(ctx context.Context, h Target, command string, trusted bool) error {
	launch, err := h.launch(p.service)
	if err != nil {
		return err
	}
	return h.Hooks.Trust.Set(ctx, launch, command, trusted)
}

// readWithoutHooks returns the content of a settings file as it is, and with our hooks
// removed. It updates r as withHooks does.
func readWithoutHooks(path string, r *hooksRecord) (old, content string, err error) {
	old, found, err := readUserFile(path)
	if err != nil || !found {
		return old, old, err
	}
	content, err = withoutExemption(old, r)
	if err != nil || strings.TrimSpace(content) == "" {
		return old, content, err
	}
	content, err = withHooks(content, r, "", nil)
	return old, content, err
}

func (p *Plan) uninstallHooks(path string, r *hooksRecord) {
	step, after := Step{Action: Edit, Path: path, What: "take out handoff's hooks"}, *r
	old, content, err := readWithoutHooks(path, &after)
	switch {
	case r.Command == "" && (content == old || !strings.Contains(old, "handoff")):
		return
	case err != nil:
		p.add(step.skip(err))
		return
	case content == old:
		step.Action = Unchanged
	case content == "" && after.Original.Missing:
		step.Action, step.What = Remove, ""
	}
	for _, h := range p.allTargets() {
		// Remove the trust first: the harness can identify the hooks only while they are in its
		// file.
		if r.Trusted && content != old && h.NeedsTrust() && h.Hooks.Path == path && h.OnPath() {
			p.add(Step{Action: Edit, Path: h.Hooks.TrustPath, What: "take back the trust in handoff's hooks", do: func(ctx context.Context) error {
				return p.setTrust(ctx, h, r.Command, false)
			}})
		}
	}
	step.do = func(context.Context) error {
		var err error
		switch {
		case step.Action == Remove && !isLink(path):
			err = removeFile(path)
		case step.Action == Remove:
			err = atomicfile.Write(path, []byte("{}\n")) // the user replaced the file with a link after init
		case step.Action == Edit:
			err = atomicfile.Write(path, []byte(content))
		}
		if err != nil {
			return err
		}
		delete(p.manifest.Hooks, path)
		return nil
	}
	p.add(step)
}
