package checkpoint

import "testing"

func TestLongFunctionNameIsNotACallID(t *testing.T) {
	const name = "call_handleIncomingConnectionV2"
	if got := stripCallIDs(name + " call_Hq4n8TzK2wVb6Jc9Xd3MuR7k"); got != name+" [id]" {
		t.Errorf("got %q", got)
	}
}
