package acp

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

var errContextFull = errors.New("the conversation no longer fits in the model's context window")

// failure classifies an error. The protocol names only a missing login, and Gemini CLI uses its
// model's HTTP status as the code.
func (c *conversation) failure(err error) sdk.Result {
	result := agentproc.Failed(err)
	refused, byAgent := errors.AsType[*protocol.RequestError](err)
	switch {
	case c.isGone():
		c.program.Terminate()
		result = agentproc.Failed(c.program.EndedEarly())
	case byAgent && refused.Code == authRequired:
		result.Failure, result.Detail = sdk.FailedLogin, "the agent is not logged in: "+refused.Message
	case errors.Is(err, errNoSession):
		result.Failure = sdk.FailedSession
	case byAgent && refused.Code > 0:
		result = failureOfModel(refused.Code, refused.Message)
	case errors.Is(err, errContextFull):
		result.Failure = sdk.FailedConversation
	}
	result.Summary = c.summary()
	return result
}

// refusedConversation matches the words in which Gemini's API refuses a conversation as too long or as malformed.
const refusedConversation = `input token count.* exceeds|function (response|call) (turn|parts)|thought.signature`

// failureOfModel classifies an HTTP status from the model's API, with its message.
func failureOfModel(status int, message string) sdk.Result {
	result := sdk.Result{Failure: agentproc.FailureOfStatus(status), Detail: message}
	switch {
	case status == http.StatusBadRequest && regexp.MustCompile(refusedConversation).MatchString(message):
		result.Failure = sdk.FailedConversation
	case status == http.StatusTooManyRequests && strings.Contains(message, "You have exhausted your"):
		result.Failure, result.LimitsModel = sdk.FailedUsageLimit, strings.Contains(message, "on this model")
		if parts := regexp.MustCompile(`reset after ([\d.hms]+[hms])`).FindStringSubmatch(message); parts != nil {
			if wait, err := time.ParseDuration(parts[1]); err == nil {
				result.ResetsAt = time.Now().Add(wait)
			}
		}
	}
	return result
}

func (c *conversation) isGone() bool {
	select {
	case <-c.connection.Done():
		return true
	default:
		return false
	}
}
