package codex

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// asyncQuestions follows the questions that the model asks without waiting, until it has read their answers. Each
// answer is a message from the user.
type asyncQuestions struct {
	answers chan string

	mu   sync.Mutex
	open int
	// unread are the answers that the model has not replied to. Those in inHistory are in its next request.
	unread, inHistory []string
}

func (q *asyncQuestions) noteQuestion() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open++
}

func (q *asyncQuestions) noteAnswer(text string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open--
	q.unread = append(q.unread, text)
}

// noteItem takes each completed item of the main thread. Codex can accept an answer as a turn ends and never call the
// model with it, so an answer is read only once the model has spoken after it.
func (q *asyncQuestions) noteItem(done item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch done.Type {
	case "userMessage":
		for _, part := range done.Content {
			q.inHistory = append(q.inHistory, part.Text)
		}
	case agentMessage:
		for _, text := range q.inHistory {
			if i := slices.Index(q.unread, text); i >= 0 {
				q.unread = slices.Delete(q.unread, i, i+1)
			}
		}
		q.inHistory = nil
	}
}

// takeUnread gives the unread answers as one message, and says whether a question still waits for its answer.
func (q *asyncQuestions) takeUnread() (text string, isAnyOpen bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	text = strings.Join(q.unread, "\n\n")
	q.unread, q.inHistory = nil, nil
	return text, q.open > 0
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
	c.questions.noteQuestion()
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
