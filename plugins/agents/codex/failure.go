package codex

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func failureOf(problem turnError) sdk.FailureKind {
	var withStatus map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(problem.Info, &withStatus) // Otherwise it is a plain name.
	for cause, http := range withStatus {
		if http.HTTPStatusCode != 0 {
			return agentproc.FailureOfStatus(http.HTTPStatusCode)
		}
		if strings.HasPrefix(cause, "http") || strings.HasPrefix(cause, "response") {
			return sdk.FailedProvider
		}
	}

	switch strings.Trim(string(problem.Info), `"`) {
	case "usageLimitExceeded":
		// Codex gives the same cause for an API account with no credit left, which no wait will fix.
		if strings.HasPrefix(problem.Message, "Quota exceeded") {
			return sdk.FailedCredit
		}
		return sdk.FailedUsageLimit
	case "unauthorized":
		return sdk.FailedLogin
	case "sessionBudgetExceeded":
		return sdk.FailedBudget
	case "rateLimitExceeded", "serverOverloaded", "internalServerError", "flexUnavailable":
		return sdk.FailedProvider
	}
	return sdk.FailedOther
}

func isUnknownThread(err error) bool {
	refused, byCodex := errors.AsType[*rpcError](err)
	return byCodex && (strings.Contains(refused.Message, "no rollout found") ||
		strings.Contains(refused.Message, "invalid session id"))
}

// resetOf says when a usage limit ends. Codex has a short and a long window: it is the end of the short one, or
// of the long one if that is used up and ends later.
func resetOf(update params) time.Time {
	short, long := update.RateLimits.Primary, update.RateLimits.Secondary
	seconds := short.ResetsAt
	if long.UsedPercent >= 100 {
		seconds = max(seconds, long.ResetsAt)
	}
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
