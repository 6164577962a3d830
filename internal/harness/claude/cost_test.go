package claude

import (
	"slices"
	"testing"

	"handoff/internal/event"
)

func TestCostBasis(t *testing.T) {
	const subagent = `{"type":"assistant","parent_tool_use_id":"t","message":{"id":"a","model":"m","content":[]}}`
	limit := func(overage string) string {
		return `{"type":"rate_limit_event","rate_limit_info":{"status":"allowed","isUsingOverage":` + overage + `}}`
	}
	total := resultLine(`"result":"a","total_cost_usd":1,"usage":{"input_tokens":7,"cache_creation":{"ephemeral_1h_input_tokens":5}}`)
	listed := resultLine(`"result":"a","model_usage_since_last_result":{"x":{"cacheCreationEphemeral1hInputTokens":5,"costBasis":"list"},` +
		`"claude-y":{"inputTokens":1,"costBasis":"unknown"},"claude-z":{"inputTokens":1}}`)
	guess := event.Basis{Model: "m", Unpriced: true}
	for name, test := range map[string]struct {
		lines []string
		want  []event.Basis
	}{
		"each model":            {[]string{listed}, []event.Basis{{Model: "claude-y", Unpriced: true}, {Model: "claude-z"}, {Model: "x"}}},
		"only a total":          {[]string{total}, []event.Basis{guess}},
		"a total and subagents": {[]string{subagent, total}, []event.Basis{{Model: "m", Unpriced: true, PartialTokens: true}}},
		"a subscription":        {[]string{limit("false"), limit("false"), total}, []event.Basis{{Subscription: true}, guess}},
		"overage":               {[]string{limit("true"), total}, []event.Basis{guess}},
	} {
		_, w, err := driveFake(t, printCommand(append([]string{initLine}, test.lines...)...), event.Tokens{})
		var got []event.Basis
		var sum event.Tokens
		for _, e := range w.Events(event.Usage) {
			got = append(got, e.Basis)
			if e.Usage != nil {
				sum.Add(*e.Usage)
			}
		}
		if err != nil || !slices.Equal(got, test.want) || sum.HourCacheWrite != 5 {
			t.Errorf("%s: got %+v, %+v, %v", name, got, sum, err)
		}
	}
}
