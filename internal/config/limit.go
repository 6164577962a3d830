package config

import (
	"fmt"
	"strings"
)

// setOnLimit reads the value of `on_limit`.
func (c *Config) setOnLimit(value string) error {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "switch":
		c.SwitchOnLimit = true
	case "off", "false":
		c.SwitchOnLimit = false
	default:
		return fmt.Errorf("on_limit must be switch or off, not %q", value)
	}
	return nil
}
