package definition_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestADefinitionKeepsItsStoredNames(t *testing.T) {
	const rules = `{"deny": [{"text": "Edit"}]}`
	keys := storagetest.StoredKeys(t, `{"id": "ab", "zone": "UTC", "common_allow": [{"text": "Read"}], "job": {
		"name": "bugs", "dir": "/app", "written_dir": "~/app", "team_rules": `+rules+`,
		"steps": [{"name": "fix", "agent": "claude", "model": "opus", "prompt": "Fix.", "rules": `+rules+`,
			"commands": [{"line": "make", "ask": true}]}],
		"catch_up": true, "window": 1, "timeout": 2, "idle_timeout": 3, "approval_timeout": 4, "max_cost": 5,
		"notify": "always", "chats": [{"channel": "console"}], "notes_dir": "/notes", "after": ["build"], "wait": 6,
		"lock": "repo", "if": "true", "wake": true, "hosts": ["office"], "resident": true,
		"hours": {"from": 540, "to": 1020}, "mail_to": ["desk"], "fault": {"id": "config.no_file"},
		"retry": 2, "pause_after": 5,
		"judge": {"may_allow": [{"text": "Edit"}], "guidance": "No.",
			"agent": "claude", "model": "haiku", "max_cost": 1}
	}}`, func(tx *core.Tx, kept core.Definition) { tx.Definitions().Put(kept) })
	assert.Equal(t, []string{"definition/ab"}, keys)
}
