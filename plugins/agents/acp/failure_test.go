package acp

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestTheModelsFailuresAreToldApart(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    sdk.FailureKind
	}{
		{400, "The input token count (9) exceeds the maximum number of tokens allowed (8).", sdk.FailedConversation},
		{400, "the number of function response parts is not that of function call parts", sdk.FailedConversation},
		{400, "Unknown model", sdk.FailedOther},
		{413, "Request Entity Too Large", sdk.FailedConversation},
		{429, "Too Many Requests", sdk.FailedProvider},
		{429, "You have exhausted your daily quota.", sdk.FailedUsageLimit},
		{503, "Service Unavailable", sdk.FailedProvider},
	} {
		assert.Equal(t, sdk.Result{Failure: c.want, Detail: c.message}, failureOfModel(c.status, c.message))
	}

	limit := failureOfModel(429, "You have exhausted your capacity on this model. Your quota will reset after 3h2m1s.")
	assert.True(t, limit.LimitsModel)
	assert.WithinDuration(t, time.Now().Add(3*time.Hour), limit.ResetsAt, 30*time.Minute)
}
