package harness

import (
	"testing"

	"handoff/internal/event"
)

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    event.ErrorKind
	}{
		{429, "insufficient_quota", event.Billing},
		{429, "this API key is busy", event.Quota},
		{401, "no", event.Auth},
		{0, "No API key found for openai", event.Auth},
		{400, "maximum context length is 8192 tokens", event.Context},
		{503, "upstream timed out", event.Overloaded},
		{0, "Connection error.", event.Network},
		{400, "image input is not supported by this model", event.Other},
		{0, "API Error: 403 forbidden", event.Auth},
		{400, "the socket tool has a bad schema", event.Other},
	} {
		if got := (ProviderError{Status: c.status, Message: c.message}).Kind(); got != c.want {
			t.Errorf("%d %s: got %s, want %s", c.status, c.message, got, c.want)
		}
	}
}
