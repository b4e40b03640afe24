package config

import "context"

const (
	MaxSocketPath = maxSocketPath
	DefaultLease  = defaultLease
	SettleTime    = settleTime
	DoubtTime     = doubtTime
	QuickPoll     = quickPoll
	LongestWait   = longestWait
)

// KeysByPath gives the keys that each part of the file may have. In a path, * stands for any name.
func KeysByPath(types Types) map[string][]string {
	keys := map[string][]string{
		"": topKeys(types), "/quiet_hours": hoursKeys, "/budget": budgetKeys, "/report": reportKeys,
		"/report/prose": proseKeys, "/retention": retentionKeys, "/assistant": assistantKeys, "/nats": natsKeys,
		"/worker": workerKeys, "/notifiers/*": notifierKeys, "/agents/*": agentKeys, "/agents/*/prices": priceKeys,
		"/agents/*/mcp_servers/*": serverKeys, "/jobs/*": jobKeys(types), "/jobs/*/steps": stepKeys,
		"/forges/*": forgeKeys, "/jobs/*/judge": judgeKeys,
	}
	for _, chat := range types.Chats {
		keys["/"+chat.Name] = chatKeys(chat)
	}
	return keys
}

// IsReducedIn reports whether Watch would wait before it puts the next config in force.
func (c *Config) IsReducedIn(next *Config) bool { return c.isReducedIn(next) }

// Poll is Watch on a system that gives no events and no signals.
func Poll(ctx context.Context, live *Live, loaded func(*Config, error)) {
	(&watcher{live: live, loaded: loaded}).run(ctx)
}
