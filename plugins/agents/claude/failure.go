package claude

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// conversationReasons are the ends of a turn at which the conversation, or an image or a document in it, is too large.
var conversationReasons = []string{"prompt_too_long", "blocking_limit", "rapid_refill_breaker", "image_error"}

// refusedHistory matches the refusals of a conversation for which Claude Code has no code. The API begins its message
// with the place of the fault in the request, such as messages.1.content.0.
const refusedHistory = `API Error: 400 .*(\bmessages(\.\d+|:)|request body is not valid JSON)|context window limit`

// passingCompactionFault matches a conversation that is too long only because the call to shorten it failed.
const passingCompactionFault = `(?i)compaction failed: .*(API Error: (5\d\d|429)|overloaded|connect|timed out)`

// failureOf says why a turn ended badly. The result line calls most failed calls to the model only "api_error", so the
// assistant line before it is read too.
func (c *conversation) failureOf(end line, detail string) sdk.FailureKind {
	call := c.lastReply
	compactionFailed := strings.Contains(detail, "compaction failed")
	switch {
	case end.Subtype == "error_max_budget_usd":
		return sdk.FailedBudget
	case c.work.Session != "" && regexp.MustCompile(`No conversation found|Failed to resume`).MatchString(detail):
		if hasTranscript(c.userDir, c.work.Session) {
			return sdk.FailedConversation
		}
		return sdk.FailedSession
	case call.APIError == "usage_limit_reached",
		c.limit.isReached() && (call.Error == "rate_limit" || compactionFailed):
		return sdk.FailedUsageLimit
	case regexp.MustCompile(passingCompactionFault).MatchString(detail):
		return sdk.FailedProvider
	case slices.Contains(conversationReasons, end.Reason), call.APIError == "tool_history_mismatch",
		call.Status == http.StatusRequestEntityTooLarge, regexp.MustCompile(refusedHistory).MatchString(detail):
		return sdk.FailedConversation
	case call.Status == http.StatusUnauthorized && c.account.isStoredLogin() && refreshFailed(c.userDir, detail):
		return sdk.FailedProvider
	}
	switch call.Error {
	case "authentication_failed", "oauth_org_not_allowed":
		return sdk.FailedLogin
	case "billing_error":
		return sdk.FailedCredit
	case "rate_limit", "server_error", "overloaded":
		return sdk.FailedProvider
	}
	return sdk.FailedOther
}

func (l rateLimit) isReached() bool { return l.Status == "rejected" && !l.UsingOverage }

// resetTime is zero when it is not known.
func (l rateLimit) resetTime() time.Time {
	if l.ResetsAt <= 0 {
		return time.Time{}
	}
	return time.Unix(l.ResetsAt, 0)
}

// isOfOneModel reports whether the limit's type names a family, as seven_day_opus does. Fable's does not.
func (l rateLimit) isOfOneModel() bool {
	return l.Type == "seven_day_overage_included" ||
		slices.ContainsFunc(listPrices, func(p price) bool { return strings.Contains(l.Type, p.family) })
}
