package config

const (
	MaxSocketPath = maxSocketPath
	DefaultLease  = defaultLease
	SettleTime    = settleTime
)

// KeysByPath gives the keys that each part of the file may have. In a path, * stands for any name.
func KeysByPath(types Types) map[string][]string {
	keys := map[string][]string{
		"": topKeys(types), "/quiet_hours": hoursKeys, "/budget": budgetKeys, "/report": reportKeys,
		"/report/prose": proseKeys, "/retention": retentionKeys, "/assistant": assistantKeys, "/nats": natsKeys,
		"/worker": workerKeys, "/notifiers/*": notifierKeys, "/agents/*": agentKeys, "/agents/*/prices": priceKeys,
		"/agents/*/mcp_servers/*": serverKeys, "/jobs/*": jobKeys(types), "/jobs/*/steps": stepKeys,
	}
	for _, chat := range types.Chats {
		keys["/"+chat.Name] = chatKeys(chat)
	}
	return keys
}
