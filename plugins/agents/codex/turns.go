package codex

import (
	"slices"
	"strings"
)

// takeTurns gives the model the prompt, and goes on until a turn fails or the model has read each tell, and the answer
// to each of its questions. It gives the last turn.
func (c *conversation) takeTurns(thread, firstTurn string) (last turn, err error) {
	var execServerLost <-chan struct{}
	if c.execServer != nil {
		execServerLost = c.execServer.lost
	}
	current, isActive := firstTurn, true
	steer := func(given input) {
		if c.unread.add(given); isActive {
			// This fails if the turn has just ended. The input then stays unread, and begins the next turn.
			_ = c.client.call("turn/steer",
				object{"threadId": thread, "expectedTurnId": current, "input": textInput(given.text)}, nil)
		}
	}
	for {
		select {
		case last = <-c.ended:
			if last.Status != "completed" {
				c.keepAnswers(thread)
				return last, nil
			}
			isActive = false
		case answer := <-c.questions.answers:
			c.questions.open.Add(-1)
			steer(input{text: answer})
		case tell := <-c.work.Tells:
			steer(input{text: tell.Text, tell: tell.ID})
		case <-execServerLost:
			return last, c.execServer.failure()
		case <-c.client.gone:
			// A turn that ended just before the program still counts.
			if len(c.ended) == 0 {
				return last, errGone
			}
		}
		if isActive {
			continue
		}
		if unread := joined(c.unread.takeForPrompt()); unread != "" {
			if current, err = c.startTurn(thread, unread); err != nil {
				return last, err
			}
			isActive = true
		} else if c.questions.open.Load() == 0 {
			return last, nil
		}
	}
}

// summary needs mu.
func (c *conversation) summary() string {
	return strings.TrimSpace(c.saidEarlier + "\n\n" + c.lastSaid)
}

// keepAnswers has the run that resumes after a failed turn read what became of the model's questions. Veglia
// gives that run the unheard tells by itself.
func (c *conversation) keepAnswers(thread string) {
	text := joined(slices.DeleteFunc(c.unread.takeForPrompt(), func(one input) bool { return one.tell != 0 }))
	if c.questions.open.Load() > 0 {
		text += "\n\nA question of yours was withdrawn before it had an answer. Ask it again if you still need one."
	}
	if text = strings.TrimSpace(text); text != "" {
		if err := c.addToHistory(thread, "user", text); err != nil {
			c.program.Note("the answers to the model's questions were not kept: %v", err)
		}
	}
}

// startTurn gives the id of the new turn.
func (c *conversation) startTurn(thread, text string) (string, error) {
	request := object{"threadId": thread, "input": textInput(text)}
	// A resumed thread has no environments of its own, so the turn names them.
	if c.work.NoTools || c.execServer != nil {
		request["environments"] = c.environments()
	}
	var started struct{ Turn turn }
	err := c.client.call("turn/start", request, &started)
	return started.Turn.ID, err
}

func textInput(text string) []object { return []object{{"type": "text", "text": text}} }

// addToHistory puts a message before the model, without starting a turn.
func (c *conversation) addToHistory(thread, role, text string) error {
	return c.client.call("thread/inject_items", object{"threadId": thread, "items": []object{{
		"type": "message", "role": role, "content": []object{{"type": "input_text", "text": text}},
	}}}, nil)
}
