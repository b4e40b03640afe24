package codex

import (
	"slices"
	"strings"
	"sync"
)

// input is a message from the user that comes after the prompt: the answer to a question, or a tell.
type input struct {
	text string
	// tell is zero for an answer.
	tell uint64
}

// unreadInputs follows inputs until the model has read them. Codex can accept one as a turn ends and never call the
// model with it, so it is read only once the model has done something after it.
type unreadInputs struct {
	mu sync.Mutex
	// pending are not yet in the thread's history. Those inHistory are in the model's next call, and so are those
	// inPrompt, which began the turn and must not begin another.
	pending, inHistory, inPrompt []input
}

func (u *unreadInputs) add(more input) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.pending = append(u.pending, more)
}

// noteRecorded takes a user's message that the main thread has completed.
func (u *unreadInputs) noteRecorded(message item) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, part := range message.Content {
		if i := slices.IndexFunc(u.pending, func(one input) bool { return one.text == part.Text }); i >= 0 {
			u.inHistory = append(u.inHistory, u.pending[i])
			u.pending = slices.Delete(u.pending, i, i+1)
		}
	}
}

// noteReply is for when the model speaks or acts in the main thread. It gives what the model has thereby read.
func (u *unreadInputs) noteReply() []input {
	u.mu.Lock()
	defer u.mu.Unlock()
	read := slices.Concat(u.inPrompt, u.inHistory)
	u.inPrompt, u.inHistory = nil, nil
	return read
}

// takeForPrompt gives the unread inputs, which are to begin the next turn.
func (u *unreadInputs) takeForPrompt() []input {
	u.mu.Lock()
	defer u.mu.Unlock()
	unread := slices.Concat(u.inHistory, u.pending)
	u.pending, u.inHistory, u.inPrompt = nil, nil, append(u.inPrompt, unread...)
	return unread
}

// joined gives inputs as one message.
func joined(inputs []input) string {
	texts := make([]string, len(inputs))
	for i, one := range inputs {
		texts[i] = one.text
	}
	return strings.Join(texts, "\n\n")
}
