package harness

import (
	"errors"
	"fmt"
	"testing"

	"handoff/internal/event"
)

func TestWasSilent(t *testing.T) {
	timeout := WrapStartTimeout(&event.Failure{Kind: event.Timeout, Message: "no answer"})
	for name, c := range map[string]struct {
		err  error
		want bool
	}{
		"nil":             {nil, false},
		"sentinel":        {ErrStartTimeout, true},
		"failure":         {timeout, true},
		"wrapped failure": {fmt.Errorf("drive: %w", timeout), true},
		"same text":       {errors.New(ErrStartTimeout.Error()), false},
		"another timeout": {&event.Failure{Kind: event.Timeout, Message: "too slow"}, false},
	} {
		if got := WasSilent(c.err); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}

func TestWrapStartTimeoutKeepsTheFailure(t *testing.T) {
	failure := &event.Failure{Kind: event.Timeout, Message: "no answer", Next: "Check it."}
	err := WrapStartTimeout(failure)
	if got, _ := errors.AsType[*event.Failure](err); got != failure || event.Explain(err) != "no answer\nCheck it." {
		t.Errorf("got %#v, explained as %q", got, event.Explain(err))
	}
}
