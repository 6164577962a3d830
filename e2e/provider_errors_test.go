package e2e

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/claude"
	"handoff/internal/harness/codex"
	"handoff/internal/store"
)

// A providerError is an error as a provider sends it.
type providerError struct {
	name   string
	status int
	body   string // with %q in place of words
	words  string
	kind   event.ErrorKind
	reset  string // in UTC
}

func (p providerError) reply() model.Reply {
	return model.Reply{Status: p.status, Body: fmt.Sprintf(p.body, p.words)}
}

func anthropicBody(kind string) string {
	return `{"type":"error","error":{"type":"` + kind + `","message":%q}}`
}

func openAIBody(code string) string {
	return `{"error":{"message":%q,"type":"` + code + `","param":null,"code":"` + code + `"}}`
}

func numberedBody(code int) string { return fmt.Sprintf(`{"error":{"code":%d,"message":%%q}}`, code) }

var glmLimit = providerError{"GLM limit", 429, anthropicBody("1308"), "Usage limit reached for 5 hour. Your limit will reset at 2099-01-02 07:41:44", event.Quota, "2099-01-01 23:41:44"}

var miniMaxBalance = providerError{"MiniMax balance", 500, anthropicBody("api_error"), "insufficient balance (1008)", event.Billing, ""}

// providerErrors lists errors that no retry mends.
var providerErrors = []providerError{
	{"Anthropic balance", 400, anthropicBody("invalid_request_error"), "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.", event.Billing, ""},
	{"Anthropic limit", 400, anthropicBody("invalid_request_error"), "You have reached your specified API usage limits. You will regain access on 2099-03-01 at 00:00 UTC.", event.Quota, "2099-03-01 00:00:00"},
	{"Anthropic model", 404, anthropicBody("not_found_error"), "model: claude-2.1", event.Model, ""},
	{"OpenAI balance", 429, openAIBody("insufficient_quota"), "You exceeded your current quota, please check your plan and billing details.", event.Billing, ""},
	{"OpenAI model", 404, openAIBody("model_not_found"), "The model `gpt-0` does not exist or you do not have access to it.", event.Model, ""},
	{"ChatGPT model", 400, `{"detail":%q}`, "The 'gpt-5.5' model is not supported when using Codex with a ChatGPT account.", event.Model, ""},
	{"DeepSeek balance", 402, openAIBody("unknown_error"), "Insufficient Balance", event.Billing, ""},
	{"DeepSeek model", 400, openAIBody("invalid_request_error"), "Model Not Exist", event.Model, ""},
	{"Gemini limit", 429, numberedBody(429), "You exceeded your current quota, please check your plan and billing details. * Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: 20. Please retry in 44m10.167255338s.", event.Quota, "later"},
	{"Gemini model", 404, numberedBody(404), "models/gemini-0 is not found for API version v1beta, or is not supported for generateContent.", event.Model, ""},
	{"Kimi limit", 403, anthropicBody("permission_error"), "You've reached your usage limit for this billing cycle. Your quota will be refreshed in the next cycle.", event.Quota, ""},
	{"OpenRouter key limit", 403, numberedBody(403), "Key limit exceeded (total limit). Manage it using https://openrouter.ai/settings/keys", event.Billing, ""},
	{"OpenRouter model", 400, numberedBody(400), "acme/none is not a valid model ID", event.Model, ""},
	glmLimit,
	{"GLM limit in Chinese", 429, openAIBody("1308"), "已达到 5 小时的使用上限。您的限额将在 2099-01-02 07:41:44 重置。", event.Quota, "2099-01-01 23:41:44"},
	{"GLM balance", 429, anthropicBody("1113"), "Insufficient balance or no resource package. Please recharge.", event.Billing, ""},
	{"MiniMax limit", 429, anthropicBody("rate_limit_error"), "usage limit exceeded, 5-hour usage limit reached for Token Plan Starter (0/0 used), resets at 2099-05-15T15:00:00Z (2056)", event.Quota, "2099-05-15 15:00:00"},
	miniMaxBalance,
	{"Qwen balance", 400, openAIBody("Arrearage"), "Access denied, please make sure your account is in good standing.", event.Billing, ""},
	{"Qwen limit", 429, openAIBody("throttling"), "hour allocated quota exceeded.", event.Quota, ""},
}

func (p providerError) check(t *testing.T, failure *event.Failure) {
	t.Helper()
	reset := ""
	if !failure.ResetAt.IsZero() {
		reset = failure.ResetAt.UTC().Format(time.DateTime)
	}
	if p.reset == "later" && failure.ResetAt.After(time.Now()) {
		reset = "later"
	}
	if failure.Kind != p.kind || reset != p.reset || !strings.Contains(failure.Message, p.words) || strings.Contains(failure.Message, `{"`) {
		t.Errorf("got %s, resetting at %q: %s", failure.Kind, reset, failure.Message)
	}
}

func TestProviderErrorsAreClassified(t *testing.T) {
	for _, p := range providerErrors {
		t.Run(p.name, func(t *testing.T) {
			problem := harness.ProviderError{Status: p.status, Message: p.reply().Body}
			p.check(t, problem.Failure(time.Now()))
			if !problem.Lasting(time.Now()) {
				t.Error("it would be retried")
			}
		})
	}
}

// failMidTask returns a script that runs one command and then sends failure, and the count
// of those failures.
func failMidTask(failure model.Reply) (model.Script, *atomic.Int32) {
	count := new(atomic.Int32)
	return func(request model.Request) model.Reply {
		if len(request.Results) == 0 {
			return model.Reply{Shell: "touch half-done"}
		}
		count.Add(1)
		return failure
	}, count
}

func driveToFailure(t *testing.T, h *harness.Harness, turn harness.Turn) *event.Failure {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Timeout)
	defer cancel()
	w := new(rig.Watcher)
	_, err := h.Driver.Drive(ctx, turn, w)
	failure, ok := errors.AsType[*event.Failure](err)
	if !ok {
		t.Fatalf("ended with %v\n%s", err, w)
	}
	return failure
}

// Claude Code sends its fifth request about 8 seconds after the first.
const requestsInTenSeconds = 5

func TestProviderErrorsStopClaudeMidTask(t *testing.T) {
	for _, p := range providerErrors {
		t.Run(p.name, func(t *testing.T) {
			script, failures := failMidTask(p.reply())
			r := rig.New(t, script).Claude()
			failure := driveToFailure(t, claude.Harness(), r.Turn("claude", "work"))
			switch { // Claude Code has its own words for these
			case p.status == 404:
				p.words = "issue with the selected model"
			case p.name == "Anthropic balance":
				p.words = "Credit balance is too low"
			}
			p.check(t, failure)
			if failures.Load() >= requestsInTenSeconds {
				t.Errorf("it took %d requests", failures.Load())
			}
		})
	}
}

func TestProviderErrorsStopCodexMidTask(t *testing.T) {
	for _, p := range providerErrors {
		t.Run(p.name, func(t *testing.T) {
			script, failures := failMidTask(p.reply())
			r := rig.New(t, script).Codex()
			switch { // Codex discards the body of a 429 or 500, unless it is OpenAI's
			case p.name == "OpenAI balance":
				p.words = "plan and billing"
			case p.status == 429:
				p.kind, p.words, p.reset = event.Quota, "429", ""
			case p.status == 500:
				p.kind, p.words = event.Overloaded, "high demand"
				r.Model.SetScript(model.Always(p.reply())) // mid-task and without a fallback, an outage is waited out
				r.Write(codexConfig(r), r.Read(codexConfig(r))+"request_max_retries = 0\nstream_max_retries = 0\n")
			}
			p.check(t, driveToFailure(t, codex.Harness(), r.Turn("codex", "work")))
			if failures.Load() >= requestsInTenSeconds {
				t.Errorf("it took %d requests", failures.Load())
			}
		})
	}
}

func TestClaudeDoesNotSitOutRetryAfterAtALimit(t *testing.T) {
	reply := glmLimit.reply()
	reply.RetryAfter = 50
	script, failures := failMidTask(reply)
	r := rig.New(t, script).Claude()
	glmLimit.check(t, driveToFailure(t, claude.Harness(), r.Turn("claude", "work")))
	if failures.Load() != 1 {
		t.Errorf("it took %d requests", failures.Load())
	}
}

func TestClaudeOutlastsThrottlingMidTask(t *testing.T) {
	script, failures := failMidTask(model.Reply{Status: 429, Code: "1302", Error: "Rate limit reached for requests"})
	r := rig.New(t, func(request model.Request) model.Reply {
		if failures.Load() == requestsInTenSeconds {
			return model.Reply{Say: "Back."}
		}
		return script(request)
	}).Claude()
	if answer, _ := driveClaude(t, r.Turn("claude", "work"), nil); answer != "Back." {
		t.Errorf("answer = %q", answer)
	}
}

func TestProviderLimitFailsOverMidTask(t *testing.T) {
	script, _ := failMidTask(glmLimit.reply())
	r := rig.New(t, func(request model.Request) model.Reply {
		if request.Credential == rig.CodexKey {
			return model.Reply{Say: "Finished."}
		}
		return script(request)
	}).WithAgents()
	r.Run("handoff", "run", "--backend", "opus", "--fallback", "codex", "--text", "work")
	runs := r.Runs()
	if len(runs) != 2 || runs[0].ErrorKind != event.Quota || !strings.Contains(runs[0].Error, glmLimit.words) || runs[1].Status != store.Success {
		t.Errorf("runs = %+v", runs)
	}
}

// Codex makes five requests, in about 3 seconds, for each error that it reports. To fail over
// within 10 seconds, handoff must stop at the second report.
func TestCodexFailsOverFromAHiddenEmptyBalance(t *testing.T) {
	t.Parallel()
	script, failures := failMidTask(miniMaxBalance.reply())
	r := rig.New(t, nil).WithAgents().WithScriptedBackends()
	reported := func() bool {
		paths, _ := filepath.Glob(filepath.Join(r.Home, ".handoff", "runs", "*.events.jsonl"))
		return len(paths) > 0 && strings.Contains(r.Read(paths[0]), "high demand")
	}
	r.Model.SetScript(func(request model.Request) model.Reply {
		switch failures.Load() {
		case 5:
			rig.Eventually(t, "the first report", reported)
		case 10:
			return model.Reply{Hang: true}
		}
		return script(request)
	})
	r.Run("handoff", "run", "--backend", "codex", "--fallback", "other", "--timeout", rig.Timeout.String(), "--text", "work")
	if runs := r.Runs(); len(runs) != 2 || runs[0].ErrorKind != event.Overloaded || runs[1].Status != store.Success {
		t.Errorf("runs = %+v", runs)
	}
}

func TestCodexOutlastsServerErrorsMidTask(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fallback string
		status   int
		requests int32 // how many fail
	}{
		"without a fallback":    {"", 500, 12},
		"with a spent fallback": {"spent", 500, 12},
		"of another status":     {"other", 503, 12},
		"that pass quickly":     {"other", 500, 7},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script, failures := failMidTask(model.Reply{Status: c.status})
			r := rig.New(t, func(request model.Request) model.Reply {
				if failures.Load() == c.requests {
					return model.Reply{Say: "Back."}
				}
				return script(request)
			}).WithAgents().WithScriptedBackends()
			r.Run("handoff", "run", "--backend", "spent", "--text", "reach the limit")
			out := r.Run("handoff", "run", "--backend", "codex", "--fallback="+c.fallback, "--text", "work")
			if run := r.Show(); run.Backend != "codex" || !strings.Contains(out, "Back.") {
				t.Errorf("%s answered:\n%s", run.Backend, out)
			}
		})
	}
}

func TestRefusedModelSaysHowToChooseAnother(t *testing.T) {
	r := rig.New(t, func(request model.Request) model.Reply {
		if request.Model == rig.CodexModel {
			return model.Reply{Status: 400, Body: `{"detail":"The 'gpt-5.5' model is not supported when using Codex with a ChatGPT account."}`}
		}
		return model.Reply{}
	}).WithAgents()
	_ = r.Command("handoff", "run", "--backend", "codex", "--text", "work").Run() // it fails
	run := r.Show()
	next := []string{"run", "--from", run.ID, "--backend", "codex", "--model"}
	if result := r.Read(run.ResultPath); run.ErrorKind != event.Model || !strings.Contains(result, "handoff models codex") || !strings.Contains(result, strings.Join(next, " ")) {
		t.Fatalf("%s: %s", run.ErrorKind, result)
	}
	r.Run("handoff", append(next, codexCodeMode)...)
}
