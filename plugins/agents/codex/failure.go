package codex

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// planLacksCodex is in the message for a ChatGPT plan that does not include Codex.
const planLacksCodex = "To use Codex with your ChatGPT plan"

// failureTexts classify the errors to which Codex gives no cause of their own. The first row that has a part of the
// message decides.
var failureTexts = []struct {
	kind  sdk.FailureKind
	parts []string
}{
	// Codex calls some of these a usage limit, but no wait ends them.
	{sdk.FailedCredit, []string{
		planLacksCodex, "Quota exceeded", "out of credits", "spend cap", "spend limit", "spend_limit_exceeded",
		"insufficient_quota", "billing_hard_limit_reached", "billing_not_active",
	}},
	{sdk.FailedConversation, []string{
		"context_length_exceeded", "maximum context length", "exceeds the context window", "_above_max_length",
		"invalid_encrypted_content", "encrypted content", "Invalid image", "invalid_image", "image_parse_error",
		"No tool output found", "No tool call found", `"param": "input`, `"param":"input`,
		"failed to read session metadata", "failed to load thread history", "failed to load rollout",
	}},
	{sdk.FailedLogin, []string{
		"unauthorized (401)", "could not be refreshed", "sign in again", "cloud config: authentication failed",
		"selected workspace missing", "requires a ChatGPT account id",
	}},
	// The model itself ended the reply, though Codex words that as a lost stream.
	{sdk.FailedOther, []string{"Incomplete response returned"}},
	{sdk.FailedProvider, []string{
		"stream disconnected", "timed out", "error sending request", "Connection failed", "routing discovery failed",
		"during workspace routing discovery", "cloud config: request failed", "cloud config: internal error",
		"failed to load cloud config bundle",
	}},
}

func failureOfText(message string) (kind sdk.FailureKind, isKnown bool) {
	message = strings.ToLower(message)
	isIn := func(part string) bool { return strings.Contains(message, strings.ToLower(part)) }
	for _, row := range failureTexts {
		if slices.ContainsFunc(row.parts, isIn) {
			return row.kind, true
		}
	}
	return sdk.FailedOther, false
}

// failureOfCall classifies an error that came outside a turn.
func failureOfCall(err error) sdk.FailureKind {
	refused, byCodex := errors.AsType[*rpcError](err)
	switch {
	case errors.Is(err, errNotLoggedIn):
		return sdk.FailedLogin
	case errors.Is(err, errNoAnswer), errors.Is(err, errNotRenewed):
		return sdk.FailedProvider
	case !byCodex:
		return sdk.FailedOther
	case isUnknownThread(err):
		return sdk.FailedSession
	}
	kind, _ := failureOfText(refused.Message)
	return kind
}

func isUnknownThread(err error) bool {
	refused, byCodex := errors.AsType[*rpcError](err)
	return byCodex && (strings.Contains(refused.Message, "no rollout found") ||
		strings.Contains(refused.Message, "invalid session id"))
}

// failureOfTurn classifies the error of a turn that did not complete.
func failureOfTurn(problem turnError) sdk.FailureKind {
	byText, isKnown := failureOfText(problem.Message)
	var withStatus map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(problem.Info, &withStatus) // Otherwise it is a plain name.
	for cause, response := range withStatus {
		switch status := response.HTTPStatusCode; {
		case status != 0 && agentproc.FailureOfStatus(status) != sdk.FailedOther:
			return agentproc.FailureOfStatus(status)
		case status == 0 && !isKnown && (strings.HasPrefix(cause, "http") || strings.HasPrefix(cause, "response")):
			return sdk.FailedProvider
		}
	}

	cause := strings.Trim(string(problem.Info), `"`)
	if strings.HasSuffix(cause, "SpendLimitExceeded") {
		return sdk.FailedCredit
	}
	switch cause {
	case "usageLimitExceeded":
		if byText != sdk.FailedCredit {
			return sdk.FailedUsageLimit
		}
	case "unauthorized":
		return sdk.FailedLogin
	case "sessionBudgetExceeded":
		return sdk.FailedBudget
	case "contextWindowExceeded":
		return sdk.FailedConversation
	case "rateLimitExceeded", "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		return sdk.FailedProvider
	}
	return byText
}

// detailOf is Codex's message, with the fix where that leaves it out.
func detailOf(failed turn) string {
	switch message := failed.Error.Message; {
	case message == "":
		return "the turn was " + failed.Status
	case strings.Contains(message, planLacksCodex):
		return "The ChatGPT plan of this login does not include Codex. Upgrade it, or run `codex login` with another " +
			"account or an API key. Codex says: " + message
	default:
		return message
	}
}
