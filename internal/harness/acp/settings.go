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

// sessionSettings is the agent's description of a session that it has opened.
type sessionSettings struct {
	ID      string   `json:"sessionId"`
	Options []option `json:"configOptions"`
	// Models is the older way to list the models.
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

// A choiceList is an option's flat list of choices.
type choiceList struct {
	id      string // empty if the session has no such option
	current string
	choices []choice
}

func (s *sessionSettings) choicesFor(category string) choiceList {
	i := slices.IndexFunc(s.Options, func(o option) bool { return cmp.Or(o.Category, o.ID) == category })
	if i < 0 {
		return choiceList{}
	}
	m := choiceList{id: s.Options[i].ID, current: jsonl.As[string](s.Options[i].Current)}
	for _, c := range s.Options[i].Choices {
		m.choices = append(m.choices, c.Group...)
		if c.Group == nil {
			m.choices = append(m.choices, c)
		}
	}
	return m
}

// models returns the available models, from the config option or else from the older list.
func (s *sessionSettings) models() choiceList {
	m := s.choicesFor("model")
	if m.id == "" {
		m.current = s.Models.Current
		for _, model := range s.Models.Available {
			m.choices = append(m.choices, choice{Value: model.ID, Name: model.Name})
		}
	}
	return m
}

// match returns the values that the user may mean by word. An exact value is the only
// match. Otherwise, a choice matches if its value or name is word in any case, or if its
// value is PROVIDER/word.
func (m choiceList) match(word string) []string {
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

// choiceError returns the error for a word that matches none of m's choices, or more than
// one.
func (m choiceList) choiceError(title, what, word string) error {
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

// setOption sets an option, which may change what the others offer.
func (c *client) setOption(ctx context.Context, s *sessionSettings, id, value string) error {
	return c.peer.Call(ctx, "session/set_config_option", object{"sessionId": c.session, "configId": id, "value": value}, s)
}

// chooseModel sets the model unless it is already set. An agent may support more models
// than it lists, so an unlisted model is sent anyway, and the agent accepts or rejects it.
func (c *client) chooseModel(ctx context.Context, s *sessionSettings, wanted string) error {
	m := s.models()
	model, matches := cmp.Or(wanted, m.current), m.match(wanted)
	switch {
	case wanted == "" || slices.Contains(matches, m.current):
		model = m.current
	case len(matches) > 1:
		return m.choiceError(c.title, "model", wanted)
	case len(matches) == 1:
		model = matches[0]
	}
	var err error
	switch {
	case model == m.current:
	case m.id != "":
		err = c.setOption(ctx, s, m.id, model)
	default:
		err = c.peer.Call(ctx, "session/set_model", object{"sessionId": c.session, "modelId": model}, nil)
	}
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && matches == nil {
		return m.choiceError(c.title, "model", wanted)
	}
	c.model = model
	return err
}

func (c *client) chooseEffort(ctx context.Context, s *sessionSettings, wanted string) error {
	if wanted == "" {
		return nil
	}
	m := s.choicesFor("thought_level")
	matches := m.match(wanted)
	if len(matches) != 1 {
		return m.choiceError(c.title+" with this model", "reasoning level", wanted)
	}
	return c.setOption(ctx, s, m.id, matches[0])
}
