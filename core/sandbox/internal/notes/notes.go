// Package notes keeps what a sandbox has yet to tell its agent.
package notes

import (
	"slices"
	"sync"
)

// maxNotes bounds what one command's output gains. The oldest notes are dropped.
const maxNotes = 20

// Notes wait until a command of the agent's can print them. The program that they are about may print only a status, or
// nothing, and may be long gone.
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

// Set leaves a note, in place of one on the same topic.
func (n *Notes) Set(topic, text string) {
	n.change(func() {
		n.drop(topic)
		n.waiting = append(n.waiting[max(0, len(n.waiting)+1-maxNotes):], note{topic, text})
	})
}

// Remove takes back the note on a topic.
func (n *Notes) Remove(topic string) (wasWaiting bool) {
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
