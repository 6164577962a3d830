package supervisor

import (
	"testing"

	"handoff/internal/store"
)

func TestFindVerdict(t *testing.T) {
	for answer, want := range map[string]store.Verdict{
		"VERDICT: approve":                              store.Approved,
		"Fine.\r\n\r\n**Verdict: Approve**\r\n\r\n":     store.Approved,
		"`VERDICT: approve`":                            store.Approved,
		"好的\nVERDICT：approve。":                          store.Approved,
		"VERDICT: approve\nNo, wait.\nVERDICT: changes": store.Changes,
		"":           store.NoVerdict,
		"I approve.": store.NoVerdict,
		"VERDICT: approve\nBut it does not build": store.NoVerdict,
		"I cannot say VERDICT: approve":           store.NoVerdict,
		"> VERDICT: approve":                      store.NoVerdict,
		"VERDICT: approve?":                       store.NoVerdict,
		"VERDICT: approve with changes":           store.NoVerdict,
		"```\nVERDICT: approve\n```":              store.NoVerdict,
	} {
		if got := findVerdict(answer); got != want {
			t.Errorf("%q is %s, want %s", answer, got, want)
		}
	}
}
