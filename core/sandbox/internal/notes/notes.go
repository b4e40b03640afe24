package proxy

import (
	"slices"
	"sync"
)

// maxNotes bounds what one command's output gains. The oldest notes are dropped.
const maxNotes = 20

// Notes are what the agent has yet to be told. Some clients print only a status, or nothing, and an answer may come long
// after the connection is gone.
type Notes struct {
	// Changed is called when the first note comes, and when the last one goes.
	Changed func(areWaiting bool)

	mu      sync.Mutex
	waiting []note
}

type note struct{ topic, text string }

// Take gives the waiting notes, oldest first, and forgets them.
func (n *Notes) Take() (texts []string) {
	n.change(func() {
		for _, one := range n.waiting {
			texts = append(texts, one.text)
		}
		n.waiting = nil
	})
	return texts
}

func (n *Notes) set(topic, text string) {
	n.change(func() {
		n.drop(topic)
		n.waiting = append(n.waiting[max(0, len(n.waiting)+1-maxNotes):], note{topic, text})
	})
}

func (n *Notes) remove(topic string) (wasWaiting bool) {
	n.change(func() { wasWaiting = n.drop(topic) })
	return wasWaiting
}

func (n *Notes) drop(topic string) bool {
	before := len(n.waiting)
	n.waiting = slices.DeleteFunc(n.waiting, func(one note) bool { return one.topic == topic })
	return len(n.waiting) < before
}

func (n *Notes) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	wereWaiting := len(n.waiting) > 0
	apply()
	if areWaiting := len(n.waiting) > 0; areWaiting != wereWaiting && n.Changed != nil {
		n.Changed(areWaiting)
	}
}
