package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/text"
)

// settings is what an agent says about a session that it has opened.
type settings struct {
	ID      string   `json:"sessionId"`
	Options []option `json:"configOptions"`
	// Models is the older way to offer them.
	Models struct {
		Current   string `json:"currentModelId"`
		Available []struct {
			ID   string `json:"modelId"`
			Name string `json:"name"`
		} `json:"availableModels"`
	} `json:"models"`
}

// An option is a setting of a session.
type option struct {
	ID       string    `json:"id"`
	Category string    `json:"category"`
	Current  jsonl.Raw `json:"currentValue"`
	Choices  []choice  `json:"options"`
}

// A choice is a value of an option, or a group of them.
type choice struct {
	Value string   `json:"value"`
	Name  string   `json:"name"`
	Group []choice `json:"options"`
}

// A menu is an option's flat list of choices.
type menu struct {
	id      string // empty if the session has no such option
	current string
	choices []choice
}

func (s *settings) menu(category string) menu {
	i := slices.IndexFunc(s.Options, func(o option) bool { return cmp.Or(o.Category, o.ID) == category })
	if i < 0 {
		return menu{}
	}
	m := menu{id: s.Options[i].ID, current: jsonl.As[string](s.Options[i].Current)}
	for _, c := range s.Options[i].Choices {
		m.choices = append(m.choices, c.Group...)
		if c.Group == nil {
			m.choices = append(m.choices, c)
		}
	}
	return m
}

// models returns the models on offer, in whichever way they are offered.
func (s *settings) models() menu {
	m := s.menu("model")
	if m.id == "" {
		m.current = s.Models.Current
		for _, model := range s.Models.Available {
			m.choices = append(m.choices, choice{Value: model.ID, Name: model.Name})
		}
	}
	return m
}

// match returns the values that a person may mean by a word: the value itself,
// else those with that name, or that ending after a provider's.
func (m menu) match(word string) []string {
	var values []string
	for _, c := range m.choices {
		switch {
		case c.Value == word:
			return []string{word}
		case strings.EqualFold(c.Value, word), strings.EqualFold(c.Name, word), strings.HasSuffix(c.Value, "/"+word):
			values = append(values, c.Value)
		}
	}
	return values
}

// refuse explains that a word is none of m's choices, or more than one.
func (m menu) refuse(title, what, word string) error {
	failure := &event.Failure{Kind: event.Other, Message: fmt.Sprintf("%s has no %s %q", title, what, word)}
	values := m.match(word)
	if len(values) > 1 {
		failure.Message = fmt.Sprintf("%s has more than one %s %q", title, what, word)
	} else {
		values = nil
		for _, c := range m.choices {
			values = append(values, c.Value)
		}
	}
	failure.Next = "Leave the choice to its own settings."
	if values != nil {
		failure.Next = "Use one of " + text.Line(strings.Join(values, ", "), 600) + "."
	}
	return failure
}

// set sets an option, which may change what the others offer.
func (c *client) set(ctx context.Context, s *settings, id, value string) error {
	return c.peer.Call(ctx, "session/set_config_option", object{"sessionId": c.session, "configId": id, "value": value}, s)
}

// chooseModel sets the model unless it is set already. An agent may know more
// models than it lists, so it is the judge of one that is not listed.
func (c *client) chooseModel(ctx context.Context, s *settings, wanted string) error {
	m := s.models()
	model, matches := cmp.Or(wanted, m.current), m.match(wanted)
	switch {
	case wanted == "" || slices.Contains(matches, m.current):
		model = m.current
	case len(matches) > 1:
		return m.refuse(c.title, "model", wanted)
	case len(matches) == 1:
		model = matches[0]
	}
	var err error
	switch {
	case model == m.current:
	case m.id != "":
		err = c.set(ctx, s, m.id, model)
	default:
		err = c.peer.Call(ctx, "session/set_model", object{"sessionId": c.session, "modelId": model}, nil)
	}
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && matches == nil {
		return m.refuse(c.title, "model", wanted)
	}
	c.model = model
	return err
}

func (c *client) chooseEffort(ctx context.Context, s *settings, wanted string) error {
	if wanted == "" {
		return nil
	}
	m := s.menu("thought_level")
	matches := m.match(wanted)
	if len(matches) != 1 {
		return m.refuse(c.title+" with this model", "reasoning level", wanted)
	}
	return c.set(ctx, s, m.id, matches[0])
}
