package codex

import (
	"strconv"
	"testing"
)

func TestRecentIDsKeepTheLatestAndStayBounded(t *testing.T) {
	var ids recentIDs
	for i := range 5 * maxRecentIDs {
		ids.add(strconv.Itoa(i))
		ids.add("")
		if oldest := max(0, i-maxRecentIDs+1); !ids.has(strconv.Itoa(oldest)) || !ids.has(strconv.Itoa(i)) {
			t.Fatalf("after id %d, it or id %d is missing", i, oldest)
		}
	}
	if ids.has("0") || ids.has("") {
		t.Error("it holds the first id, or the empty one")
	}
}
