// Package hints keeps what a sandbox has yet to tell its agent.
package hints

import (
	"slices"
	"sync"
)

// maxHints bounds what one command's output gains. The oldest hints are dropped.
const maxHints = 20

// Hints wait until a command of the agent's can print them. The program that they are about may print only a status, or
// nothing, and may be long gone.
type Hints struct {
	// Changed is called when the first hint comes, and when the last one goes.
	Changed func(areWaiting bool)

	mu      sync.Mutex
	waiting []hint
}

type hint struct{ topic, text string }

// Take gives the waiting hints, oldest first, and forgets them.
func (n *Hints) Take() (texts []string) {
	n.change(func() {
		for _, one := range n.waiting {
			texts = append(texts, one.text)
		}
		n.waiting = nil
	})
	return texts
}

// Set leaves a hint, in place of one on the same topic.
func (n *Hints) Set(topic, text string) {
	n.change(func() {
		n.drop(topic)
		n.waiting = append(n.waiting[max(0, len(n.waiting)+1-maxHints):], hint{topic, text})
	})
}

// Remove takes back the hint on a topic.
func (n *Hints) Remove(topic string) (wasWaiting bool) {
	n.change(func() { wasWaiting = n.drop(topic) })
	return wasWaiting
}

func (n *Hints) drop(topic string) bool {
	before := len(n.waiting)
	n.waiting = slices.DeleteFunc(n.waiting, func(one hint) bool { return one.topic == topic })
	return len(n.waiting) < before
}

func (n *Hints) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	wereWaiting := len(n.waiting) > 0
	apply()
	if areWaiting := len(n.waiting) > 0; areWaiting != wereWaiting && n.Changed != nil {
		n.Changed(areWaiting)
	}
}
