package config

import (
	"errors"
	"math"
	"strconv"

	"handoff/internal/price"
)

const priceExample = "\nWrite dollars per million tokens, as in `price: {input: 0.3, output: 1.2, cache_read: 0.006}`."

// decodePrice decodes a backend's `price`. A cache price that is left out is the input price.
func decodePrice(n *node) (*price.Rates, error) {
	if n.kind == null {
		return nil, nil
	}
	if n.kind != mapping {
		return nil, n.errorf("price must name each kind of token" + priceExample)
	}
	rates := new(price.Rates)
	missing := map[string]*float64{"input": &rates.Input, "output": &rates.Output, "cache_read": &rates.CacheRead, "cache_write": &rates.CacheWrite}
	for _, child := range n.children {
		rate, ok := missing[child.key]
		if !ok {
			return nil, child.errorf("unknown key %q in price\nUse input, output, cache_read and cache_write.", child.key)
		}
		err := child.parseWith(func(s string) (err error) {
			delete(missing, child.key)
			*rate, err = parseRate(s)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if missing["input"] != nil || missing["output"] != nil {
		return nil, n.errorf("price needs input and output" + priceExample)
	}
	for _, rate := range missing {
		*rate = rates.Input
	}
	return rates, nil
}

func parseRate(s string) (float64, error) {
	rate, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsNaN(rate) || rate < 0 || rate > 1e6 {
		return 0, errors.New("a price must be a number from 0 to 1000000" + priceExample)
	}
	return rate, nil
}
