package codex

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestFailedTurnsAreClassified(t *testing.T) {
	const limit, other = `"usageLimitExceeded"`, `"other"`
	status := func(code string) string { return `{"httpConnectionFailed": {"httpStatusCode": ` + code + `}}` }
	const lost = "stream disconnected before completion: "
	for _, each := range []struct {
		info, message string
		want          sdk.FailureKind
	}{
		{status("401"), "", sdk.FailedLogin},
		{status("402"), "", sdk.FailedCredit},
		{status("403"), "", sdk.FailedOther},
		{status("413"), "", sdk.FailedConversation},
		{status("529"), "cannot read the encrypted content now", sdk.FailedProvider},
		{status("null"), "", sdk.FailedProvider},
		{`{"responseTooManyFailedAttempts": {"httpStatusCode": 429}}`, "", sdk.FailedProvider},
		{`"serverOverloaded"`, "", sdk.FailedProvider},
		{other, lost + "idle timeout waiting for SSE", sdk.FailedProvider},
		{other, "workspace routing discovery timed out", sdk.FailedProvider},
		{other, lost + "Incomplete response returned, reason: max_output_tokens", sdk.FailedOther},
		{other, lost + "The encrypted content gAAA could not be verified.", sdk.FailedConversation},
		{other, `{"error": {"code": "invalid_encrypted_content"}}`, sdk.FailedConversation},
		{other, `{"error": {"message": "No tool output found for function call c1."}}`, sdk.FailedConversation},
		{`"badRequest"`, "Invalid image in your last message.", sdk.FailedConversation},
		{`"apiKeySpendLimitExceeded"`, "", sdk.FailedCredit},
		{`"organizationSpendLimitExceeded"`, "", sdk.FailedCredit},
		{other, `{"error": {"code": "billing_hard_limit_reached"}}`, sdk.FailedCredit},
		{limit, "Your workspace is out of credits.", sdk.FailedCredit},
		{limit, "You hit your spend cap set in your workspace.", sdk.FailedCredit},
		{limit, "You’ve hit your usage limit. Visit the settings to purchase more credits.", sdk.FailedUsageLimit},
		{`"modelNotFound"`, "", sdk.FailedOther},
		{`null`, "", sdk.FailedOther},
	} {
		got := failureOfTurn(turnError{Info: json.RawMessage(each.info), Message: each.message})
		assert.Equal(t, each.want, got, each.info+" "+each.message)
	}
}

func TestRefusedCallsAreClassified(t *testing.T) {
	for message, want := range map[string]sdk.FailureKind{
		"workspace routing discovery timed out":                                             sdk.FailedProvider,
		"failed to load workspace requirements: cloud config: request timed out":            sdk.FailedProvider,
		"failed to load configuration: timed out waiting for cloud config bundle after 20s": sdk.FailedProvider,
		"workspace routing discovery unauthorized (401)":                                    sdk.FailedLogin,
		"Your access token could not be refreshed.":                                         sdk.FailedLogin,
		"failed to load configuration: unknown variant":                                     sdk.FailedOther,
	} {
		assert.Equal(t, want, failureOfCall(&rpcError{Message: message}), message)
	}
}

func TestAResetTimeComesFromTheMessageOrTheWindows(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	at := func(day, hour, minute, second int) time.Time {
		return time.Date(2030, time.March, day, hour, minute, second, 0, zone)
	}
	var windows rateLimits
	windows.Primary.ResetsAt = at(1, 14, 5, 20).Unix()

	for message, want := range map[string]time.Time{
		"Try again later.":                      at(1, 14, 5, 20),
		"Try again at 2:05 PM.":                 at(1, 14, 5, 20),
		"Pay or try again at 11:59 PM.":         at(2, 0, 0, 0),
		"Try again at Mar 22nd, 2030 12:30 AM.": at(22, 0, 31, 0),
	} {
		assert.WithinDuration(t, want, resetOf(message, windows, at(1, 12, 0, 0)), 0, message)
	}
	assert.Zero(t, resetOf("Try again later.", rateLimits{}, at(1, 12, 0, 0)))
}
