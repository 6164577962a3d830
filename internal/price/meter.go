package price

import (
	"cmp"
	"slices"

	"handoff/internal/event"
)

// Terms are what pricing needs to know of a run's backend. They are stored when the agent
// starts, so that any process can price a run whose supervisor died.
type Terms struct {
	Rates *Rates `json:"rates,omitempty"` // the backend's own price, or nil
	// PartialTokens means that the harness reports only some of the tokens that it uses.
	PartialTokens bool `json:"partial_tokens,omitempty"`
}

// A Meter prices one run from its events.
type Meter struct {
	Terms Terms
	Model string // the run's, for events that name none

	shares       []*share
	answered     bool
	subscription bool
}

// A share is what a run used of one model. The tokens that the harness did not price are
// a share of their own.
type share struct {
	model         string
	used          event.Tokens
	tableCost     float64
	inTable       bool
	unpriced      bool
	partialTokens bool
}

// Add counts an event of the run.
func (m *Meter) Add(e event.Event) {
	switch e.Kind {
	case event.Usage:
		m.addUsage(e)
	case event.Message, event.Reasoning, event.Edit, event.ToolCall, event.Plan, event.Permission:
		m.answered = true
	case event.Command:
		m.answered = m.answered || e.Tool != string(event.Setup)
	default:
	}
}

func (m *Meter) addUsage(e event.Event) {
	m.subscription = m.subscription || e.Basis.Subscription
	if e.Usage == nil || !hasTokens(*e.Usage) && e.Usage.Cost == 0 {
		return
	}
	model := cmp.Or(e.Basis.Model, m.Model)
	i := slices.IndexFunc(m.shares, func(s *share) bool { return s.model == model && s.unpriced == e.Basis.Unpriced })
	if i < 0 {
		i = len(m.shares)
		m.shares = append(m.shares, &share{model: model, unpriced: e.Basis.Unpriced, partialTokens: m.Terms.PartialTokens})
	}
	s := m.shares[i]
	cost, inTable := tableCost(model, *e.Usage, e.Time)
	s.used.Add(*e.Usage)
	s.tableCost += cost
	s.inTable = inTable
	s.partialTokens = s.partialTokens || e.Basis.PartialTokens
}

func hasTokens(t event.Tokens) bool { return t.Input+t.Output+t.CacheRead+t.CacheWrite > 0 }

// Cost returns the run's cost in dollars, which is 0 if it is unknown.
func (m *Meter) Cost() (dollars float64, label Label) {
	if len(m.shares) == 0 && !m.answered {
		return 0, Label{Source: None}
	}
	largest := -1.0
	for _, s := range m.shares {
		cost, source := s.cost(m.Terms.Rates)
		dollars += cost
		label.Partial = label.Partial || source == Unknown || s.partialTokens && source != Harness
		if source != Unknown && cost > largest {
			largest, label.Source = cost, source
		}
	}
	if label.Source == "" {
		label = Label{Source: Unknown}
	}
	label.Notional = m.subscription
	return dollars, label
}

func (s *share) cost(own *Rates) (float64, Source) {
	harnessKnows := s.used.Cost > 0 && !s.unpriced
	switch {
	case own != nil && hasTokens(s.used):
		return own.cost(s.used), Backend
	case harnessKnows && s.partialTokens: // its figure covers the tokens that are missing
		return s.used.Cost, Harness
	case s.inTable && hasTokens(s.used):
		return s.tableCost, Table
	case harnessKnows:
		return s.used.Cost, Harness
	}
	return 0, Unknown
}
