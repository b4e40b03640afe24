package codex

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// asyncQuestions follows the questions that the model asks without waiting. Each answer is a message from the user.
type asyncQuestions struct {
	answers chan string
	// open counts those whose answer has not been taken from answers.
	open atomic.Int32
}

// passToOwner handles a message that the model addresses to the user while it works on. The answer to a subagent's
// question goes to the main agent, since a subagent may take no input.
func (c *conversation) passToOwner(sent item) {
	if len(sent.Questions) == 0 {
		c.supervisor.Observe(sdk.Event{ToOwner: sent.Text})
		return
	}
	action := sdk.Action{Tool: sdk.ToolQuestion, Dir: c.work.Dir}
	for _, asked := range sent.Questions {
		question := sdk.Question{Text: asked.Title}
		for _, label := range asked.Options {
			question.Options = append(question.Options, sdk.Option{Label: label})
		}
		action.Questions = append(action.Questions, question)
	}
	c.questions.open.Add(1)
	call := "question " + sent.ID
	c.tracker.Serve(call, func(ctx context.Context) {
		permission := c.tracker.Permit(ctx, call, action)
		c.tracker.Finish(call)
		if ctx.Err() != nil {
			return
		}
		select {
		case c.questions.answers <- answerText(action.Questions, permission):
		case <-ctx.Done():
		}
	})
}

func answerText(questions []sdk.Question, permission sdk.Permission) string {
	var text strings.Builder
	for i, question := range questions {
		fmt.Fprintf(&text, "You asked: %s\n", question.Text)
		if permission.Allowed && i < len(permission.Choices) {
			fmt.Fprintf(&text, "The answer: %s\n\n", permission.Choices[i])
		} else {
			text.WriteString("No answer was given.\n\n")
		}
	}
	return strings.TrimSpace(text.String() + permission.Message)
}
