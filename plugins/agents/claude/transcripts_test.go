package claude

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
)

const (
	ourSession    = "11111111-1111-4111-8111-111111111111"
	ownersSession = "22222222-2222-4222-8222-222222222222"
)

// later is after any file that a test writes.
var later = time.Now().Add(24 * time.Hour)

func TestOnlyTheGivenSessionsAreForgotten(t *testing.T) {
	gone := agenttest.Files{
		"projects/copy/" + ourSession + ".jsonl": "", "projects/copy/" + ourSession + "/subagents/a.jsonl": "",
		"projects/app/" + ourSession + ".jsonl": "", "projects/noted/" + ourSession + ".jsonl": "",
		"file-history/" + ourSession + "/a@v1": "", "session-env/" + ourSession + "/env": "",
		"todos/" + ourSession + "-agent-" + ourSession + ".json": "", "debug/" + ourSession + ".txt": "",
	}
	kept := agenttest.Files{
		"projects/app/" + ownersSession + ".jsonl": "", "debug/" + ownersSession + ".txt": "", "settings.json": "",
		"projects/noted/memory/MEMORY.md": "", "skills/" + ourSession + "/SKILL.md": "",
	}
	userDir := agenttest.Folder(t, gone)
	agenttest.WriteFiles(t, userDir, kept)
	require.NoError(t, os.Mkdir(filepath.Join(userDir, "projects/copy/memory"), 0o700))

	require.NoError(t, forget(userDir, []string{ourSession, "", "*", "..", "app", "2222", "../settings.json"}, later))

	for name := range gone {
		assert.NoFileExists(t, filepath.Join(userDir, name))
	}
	for name := range kept {
		assert.FileExists(t, filepath.Join(userDir, name))
	}
	assert.NoDirExists(t, filepath.Join(userDir, "projects/copy"))
	assert.NoError(t, forget(filepath.Join(userDir, "missing"), []string{ourSession}, later))
}

func TestForgettingFollowsNoLinkOut(t *testing.T) {
	outside := agenttest.Folder(t, agenttest.Files{ourSession + ".jsonl": "", "app/" + ourSession + ".jsonl": ""})
	for link, isReported := range map[string]bool{
		"projects": true, "projects/app": false, "debug": false, "session-env/" + ourSession: false,
	} {
		userDir := t.TempDir()
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(userDir, link)), 0o700))
		require.NoError(t, os.Symlink(outside, filepath.Join(userDir, link)))

		err := forget(userDir, []string{ourSession}, later)

		assert.Equal(t, isReported, err != nil, link)
		assert.FileExists(t, filepath.Join(outside, ourSession+".jsonl"))
		assert.FileExists(t, filepath.Join(outside, "app", ourSession+".jsonl"))
	}
}
