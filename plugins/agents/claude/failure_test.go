package claude

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestFailures(t *testing.T) {
	const (
		tooLong    = `"error": "invalid_request", "api_error_status": 400`
		unknown    = `"error": "unknown", "api_error_status": 400`
		compaction = "Prompt is too long · automatic compaction failed: "
		reached    = `"status": "rejected", "resetsAt": 1800000000`
	)
	for _, c := range []struct {
		limit, call, reason, detail string
		want                        sdk.FailureKind
	}{
		{call: `"error": "authentication_failed"`, want: sdk.FailedLogin},
		{call: `"error": "billing_error"`, want: sdk.FailedCredit},
		{call: `"error": "billing_error", "parent_tool_use_id": "T"`, want: sdk.FailedOther},
		{call: `"error": "rate_limit"`, want: sdk.FailedProvider},
		{call: `"error": "server_error", "api_error": "request_timeout"`, want: sdk.FailedProvider},
		{limit: reached, call: `"error": "rate_limit"`, want: sdk.FailedUsageLimit},
		{limit: reached + `, "isUsingOverage": true`, call: `"error": "rate_limit"`, want: sdk.FailedProvider},
		{limit: reached, call: `"error": "server_error"`, want: sdk.FailedProvider},

		{call: tooLong, reason: "prompt_too_long", want: sdk.FailedConversation},
		{call: tooLong, reason: "image_error", want: sdk.FailedConversation},
		{call: tooLong + `, "api_error": "tool_history_mismatch"`, want: sdk.FailedConversation},
		{call: `"error": "unknown", "api_error_status": 413`, want: sdk.FailedConversation},
		{call: unknown, detail: "API Error: 400 messages.1.content.0: Invalid signature", want: sdk.FailedConversation},
		{call: unknown, detail: "API Error: 400 messages: text must be non-empty", want: sdk.FailedConversation},
		{call: unknown, detail: "API Error: 400 The request body is not valid JSON", want: sdk.FailedConversation},
		{call: `"error": "max_output_tokens"`, detail: "its context window limit.", want: sdk.FailedConversation},
		{call: unknown, detail: "API Error: 400 tools.3.name: too long", want: sdk.FailedOther},

		{call: tooLong, reason: "prompt_too_long", detail: compaction + "API Error: 529", want: sdk.FailedProvider},
		{limit: reached, call: tooLong, reason: "prompt_too_long", detail: compaction, want: sdk.FailedUsageLimit},
	} {
		transcript := fmt.Sprintf(`
		< {"type": "rate_limit_event", "rate_limit_info": {%s}}
		< {"type": "assistant", "message": {"content": []}, %s}
		< {"type": "result", "subtype": "success", "is_error": true, "terminal_reason": %q, "result": %q}`,
			c.limit, c.call, c.reason, "Why: "+c.detail)
		want := sdk.Result{Failure: c.want, Detail: "Why: " + c.detail}
		if c.want == sdk.FailedUsageLimit {
			want.ResetsAt = time.Unix(1800000000, 0)
		}

		got := new(proctest.Supervisor).Converse(t.Context(), t, New(), sdk.Work{}, greeting+prompt+transcript)

		assert.Equal(t, want, got, transcript)
	}
}

func TestWhichLimitsAreOfOneModel(t *testing.T) {
	for limit, want := range map[string]bool{
		"seven_day_opus": true, "seven_day_sonnet": true, "seven_day_overage_included": true, "five_hour_fable": true,
		"five_hour": false, "seven_day": false, "seven_day_oauth_apps": false, "overage": false, "": false,
	} {
		assert.Equal(t, want, rateLimit{Type: limit}.isOfOneModel(), limit)
	}
}

func TestOnlyATokenThatMayYetBeRefreshedPasses(t *testing.T) {
	const expired, refused = "401 OAuth token has expired.", "401 Invalid bearer token"
	for _, c := range []struct {
		token, message string
		want           bool
	}{
		{`{"refreshToken": "r", "expiresAt": 1000}`, refused, true},
		{`{"refreshToken": "r", "expiresAt": 1000}`, "401 OAuth token has been revoked", false},
		{`{"refreshToken": "r", "expiresAt": 99999999999999}`, refused, false},
		{`{"expiresAt": 1000}`, expired, false},
		{`null`, expired, true},
		{`null`, refused, false},
	} {
		userDir := agenttest.Folder(t, agenttest.Files{".credentials.json": `{"claudeAiOauth": ` + c.token + `}`})
		assert.Equal(t, c.want, refreshFailed(userDir, c.message), c)
	}
}
