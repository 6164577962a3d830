package conformance

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/rig"
)

func TestModelsComeFromTheHarness(t *testing.T) {
	for harnessType, wanted := range map[string]string{"claude": "haiku", "codex": rig.CodexModel, "opencode": "scripted/b"} {
		t.Run(harnessType, func(t *testing.T) {
			t.Parallel()
			x := withOnlyBackend(t, harnessType)
			if x.backendEnv != nil { // a backend with a URL of its own is not given the harness's list
				x.Config("backends: {subject: {type: " + harnessType + ", inherit_env: true}}\n")
			}
			chosen := func() (ids []string) {
				var models []struct {
					ID      string
					Default bool
				}
				if err := json.Unmarshal([]byte(x.Run("handoff", "models", "subject", "--json")), &models); err != nil || len(models) < 2 {
					t.Fatalf("%+v, %v", models, err)
				}
				for _, m := range models {
					if m.Default {
						ids = append(ids, m.ID)
					}
				}
				return ids
			}
			if own := chosen(); len(own) != 1 || own[0] == wanted {
				t.Errorf("the harness's own choice is %q", own)
			}
			x.Run("handoff", "models", "use", "subject", wanted)
			if now := chosen(); !slices.Equal(now, []string{wanted}) || len(x.Model.Requests()) > 0 {
				t.Errorf("the default is %q, after %d requests to the model", now, len(x.Model.Requests()))
			}
			x.Run("handoff", "run", "--text", "hello")
			if asked := x.Model.Last().Model; !strings.Contains(asked, strings.TrimPrefix(wanted, "scripted/")) {
				t.Errorf("the run asked for %s", asked)
			}
		})
	}
}
