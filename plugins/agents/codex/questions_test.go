package codex

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

const (
	asking = opening + `
	< {"method": "item/completed", "params": {"threadId": "S", "item": {"type": "agentMessage", "id": "Q",
		"text": "Why?", "delivery": "async", "questions": [{"title": "Why?"}]}}}`
	answerInput = `[{"text": "You asked: Why?\nNo answer was given.\n\nNot tonight."}]`
	steering    = `
	> {"method": "turn/steer", "params": {"input": ` + answerInput + `}}`
	recorded = `
	< {"method": "item/completed", "params": {"threadId": "S",
		"item": {"type": "userMessage", "content": ` + answerInput + `}}}`
	turnEnds = `
	< {"method": "turn/completed", "params": {"threadId": "S", "turn": {"status": "completed"}}}`
	nextTurn = `
	> {"method": "turn/start", "params": {"input": ` + answerInput + `}}
	< {"id": $ID, "result": {}}`
)

func TestAnAnswerBeginsATurnOnlyIfTheModelHasNotReadIt(t *testing.T) {
	const accepted = "\n" + `< {"id": $ID, "result": {}}`
	for name, transcript := range map[string]string{
		"read":              accepted + recorded,
		"refused":           notSteered + turnEnds + nextTurn + recorded,
		"recorded too late": accepted + recorded + turnEnds + nextTurn + recorded,
	} {
		transcript = asking + steering + transcript + success
		result := new(proctest.Supervisor).Converse(t.Context(), t, New(), sdk.Work{}, transcript)
		assert.Equal(t, sdk.Result{Summary: "Done."}, result, name)
	}
}

func TestARunWithAnOpenQuestionDoesNotEndAsDone(t *testing.T) {
	s := &proctest.Supervisor{Decide: func(ctx context.Context, _ sdk.Action) sdk.Permission {
		<-ctx.Done()
		return sdk.Permission{}
	}}

	result := s.Converse(t.Context(), t, New(), sdk.Work{}, asking+turnEnds+"\nexit Killed")

	assert.Equal(t, sdk.FailedOther, result.Failure)
	assert.Empty(t, result.Summary)
	assert.Len(t, s.Asked, 1)
}

const notSteered = "\n" + `< {"id": $ID, "error": {"message": "No."}}`

func TestALateAnswerAddsToTheSummary(t *testing.T) {
	const said = `
	< {"method": "item/completed", "params": {"threadId": "S", "item": {"type": "agentMessage", "text": "Two fail."}}}`
	for _, between := range []string{"", turnEnds + nextTurn} {
		transcript := asking + steering + notSteered + said + between + recorded + success
		result := new(proctest.Supervisor).Converse(t.Context(), t, New(), sdk.Work{}, transcript)
		assert.Equal(t, sdk.Result{Summary: "Two fail.\n\nDone."}, result)
	}
}

func TestAnAnswerIsKeptForTheRunThatResumesAfterAFailedTurn(t *testing.T) {
	transcript := asking + steering + notSteered + `
	< {"method": "turn/completed", "params": {"threadId": "S",
		"turn": {"status": "failed", "error": {"codexErrorInfo": "serverOverloaded"}}}}
	> {"method": "thread/inject_items", "params": {"items": [{"content": ` + answerInput + `}]}}
	< {"id": $ID, "result": {}}`
	result := new(proctest.Supervisor).Converse(t.Context(), t, New(), sdk.Work{}, transcript)
	assert.Equal(t, sdk.FailedProvider, result.Failure)
}
