package config

import (
	"strings"
	"testing"

	"handoff/internal/price"
)

func TestPrice(t *testing.T) {
	for _, test := range []struct {
		yaml    string
		want    price.Rates
		problem string
	}{
		{yaml: "{input: 1, output: 2.5, cache_read: 0, cache_write: 4}", want: price.Rates{Input: 1, Output: 2.5, CacheWrite: 4}},
		{yaml: "{input: 1, output: 2}", want: price.Rates{Input: 1, Output: 2, CacheRead: 1, CacheWrite: 1}},
		{yaml: "{input: 0, output: 0}"},
		{yaml: "3", problem: "each kind of token"},
		{yaml: "{input: 1}", problem: "needs input and output"},
		{yaml: "{input: 1, output: ''}", problem: "needs input and output"},
		{yaml: "{input: 1, output: 2, cached: 1}", problem: `unknown key "cached"`},
		{yaml: "{input: -1, output: 2}", problem: "must be a number"},
		{yaml: "{input: NaN, output: 2}", problem: "must be a number"},
		{yaml: "{input: Inf, output: 2}", problem: "must be a number"},
		{yaml: "{input: $1, output: 2}", problem: "must be a number"},
	} {
		c, err := load(t, "backends:\n  a:\n    price: "+test.yaml+"\n")
		if test.problem != "" {
			if err == nil || !strings.Contains(err.Error(), test.problem) {
				t.Errorf("%s: got %v, want %q", test.yaml, err, test.problem)
			}
		} else if err != nil || *c.Backends[0].Price != test.want {
			t.Errorf("%s: got %+v, %v", test.yaml, c, err)
		}
	}
}
