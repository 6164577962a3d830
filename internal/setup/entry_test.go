package setup

import "testing"

func TestAnEntryIsAddedAndRemovedByteForByte(t *testing.T) {
	for _, original := range []string{
		"", "# a comment\n", "[]\n", "# [] mine\r\n[]\r\n", bom + "- id: a", "---\n- id: a\n",
		"  - id: a\n    config:\n      log: !!js process.env.LOG\n# the end\n",
	} {
		content, added, err := withEntry(original, `{insert: [{name: "file:///a%20b/x.mjs"}]}`)
		if err != nil || !mentions(content, "/a b/x.mjs") || withoutEntry(content, added) != original {
			t.Errorf("%q became %q and then %q: %v", original, content, withoutEntry(content, added), err)
		}
	}
}

func TestAnEmptyListIsNotPutBackAmongItems(t *testing.T) {
	content, added, _ := withEntry("[]\n", "ours")
	if rest := withoutEntry(content+"- theirs\n", added); rest != "\n- theirs\n" {
		t.Errorf("got %q", rest)
	}
}

func TestOnlyAListTakesAnEntry(t *testing.T) {
	for _, original := range []string{"a: b\n", "[a, b]\n", "[a, []]\n", "- a\n---\n- b\n", "- [\n"} {
		if content, _, err := withEntry(original, "ours"); err == nil {
			t.Errorf("%q became %q", original, content)
		}
	}
}
