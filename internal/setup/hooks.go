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

// hookTimeout is how many seconds a harness waits for our hook, which keeps a
// much shorter deadline of its own.
const hookTimeout = 10

// owns reports whether init wrote a command: the one on record, or the same for
// a program named handoff in another place.
func (r *hooksRecord) owns(command string) bool {
	word, ok := strings.CutSuffix(command, strings.TrimPrefix(harness.HookCommand("x", r.Harness), "x"))
	path, quoted := strings.CutPrefix(strings.TrimSuffix(word, "'"), "'")
	named := strings.HasSuffix(strings.TrimSuffix(path, ".exe"), "/handoff") && (quoted || !strings.Contains(path, " "))
	return ok && (named || command == r.Command)
}

// withHooks returns a settings file in which exactly the given events have our
// hook, as command. It updates r, which holds what is needed to undo that.
func withHooks(content string, r *hooksRecord, command string, events []string) (string, error) {
	s, err := parseSettings(content)
	if err != nil {
		return "", err
	}
	hooked := map[string]bool{}
	for event, commands := range s.commands() {
		for _, c := range commands {
			switch now := stringOf(c); {
			case now == command && command != "" || r.owns(now):
				hooked[event], s.before = true, r.Before
				if now != command && slices.Contains(events, event) {
					c.Value = hujson.String(command)
				}
			case strings.Contains(now, "handoff hook "+r.Harness):
				hooked[event] = true // in the user's own words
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
	r.Command, r.Before = command, s.before
	return s.String(), nil
}

func (p *Plan) installHooks(h Host, trust bool) {
	path, known := h.Hooks.Path, hooksRecord{Harness: h.Type}
	if r := p.record.Hooks[path]; r != nil {
		known = *r
	}
	step := Step{Action: Edit, Path: path, What: "hooks for " + h.Title}
	old, found, err := readForeign(path)
	content := ""
	if err == nil {
		content, err = withHooks(old, &known, harness.HookCommand(p.record.Program, h.Type), h.Hooks.Events)
	}
	switch {
	case err != nil:
		p.add(step.skip(err))
		return
	case !found:
		step.Action, known.Before.Missing = Create, true
	case content == old:
		step.Action = Unchanged
	}
	step.do = func(context.Context) error {
		p.record.Hooks[path] = &known
		if content == old {
			return nil
		}
		return p.record.write(path, content)
	}
	p.add(step)

	switch {
	case trust && h.NeedsTrust():
		p.Grants = append(p.Grants, fmt.Sprintf("This has %s trust, and so run unasked, the hooks whose command is\n    %s\nand no others.", h.Title, known.Command))
		p.add(Step{Action: Edit, Path: h.Hooks.TrustPath, What: "trust in those hooks", do: func(ctx context.Context) error {
			known.Trusted = true
			if err := p.record.save(); err != nil {
				return err
			}
			return p.setTrust(ctx, h, known.Command, true)
		}})
	case h.NeedsTrust() && content != old:
		p.Hints = append(p.Hints, fmt.Sprintf("%s skips the hooks until you trust them, in %[1]s or with `handoff init --%s`.", h.Title, h.TrustFlag()))
	}
}

func (p *Plan) setTrust(ctx context.Context, h Host, command string, trusted bool) error {
	launch, err := h.launch(p.service)
	if err != nil {
		return err
	}
	return h.Hooks.Trust.Set(ctx, launch, command, trusted)
}

func (p *Plan) uninstallHooks(path string, r *hooksRecord) {
	step, after := Step{Action: Edit, Path: path, What: "take out handoff's hooks"}, *r
	old, found, err := readForeign(path)
	content := old
	if err == nil && found {
		content, err = withHooks(old, &after, "", nil)
	}
	switch {
	case r.Command == "" && (content == old || !strings.Contains(old, "handoff")):
		return
	case err != nil:
		p.add(step.skip(err))
		return
	case content == old:
		step.Action = Unchanged
	case content == "" && after.Before.Missing:
		step.Action, step.What = Remove, ""
	}
	for _, h := range Hosts() {
		// The harness can name the hooks only while they are in its file.
		if r.Trusted && content != old && h.NeedsTrust() && h.Hooks.Path == path && h.OnPath() {
			p.add(Step{Action: Edit, Path: h.Hooks.TrustPath, What: "take back the trust in handoff's hooks", do: func(ctx context.Context) error {
				return p.setTrust(ctx, h, r.Command, false)
			}})
		}
	}
	step.do = func(context.Context) (err error) {
		switch {
		case step.Action == Remove && !isLink(path):
			err = removeFile(path)
		case step.Action == Remove:
			err = atomicfile.Write(path, []byte("{}\n")) // the user has since linked it elsewhere
		case step.Action == Edit:
			err = atomicfile.Write(path, []byte(content))
		}
		if err == nil {
			delete(p.record.Hooks, path)
		}
		return err
	}
	p.add(step)
}
