package acp

import (
	"strings"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// withTells adds the tells that came during a turn to the next prompt, which may be empty.
func (c *conversation) withTells(prompt string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		select {
		case tell := <-c.work.Tells:
			prompt, c.told = strings.TrimSpace(prompt+"\n\n"+tell.Text), append(c.told, tell.ID)
			// The last message may have been the whole result, to which the reply only adds.
			c.saidEarlier, c.lastSaid = c.said(), ""
		default:
			return prompt
		}
	}
}

// observeHeard is for when the model answers the prompt. It needs mu.
func (c *conversation) observeHeard() {
	for _, id := range c.told {
		c.supervisor.Observe(sdk.Event{Heard: id})
	}
	c.told = nil
}

// said needs mu.
func (c *conversation) said() string { return strings.TrimSpace(c.saidEarlier + "\n\n" + c.lastSaid) }
