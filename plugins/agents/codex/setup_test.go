package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestAnOldCodexAndWindowsAreNotSupported(t *testing.T) {
	for _, version := range []string{"0.99.0", "0.168.9", oldestVersion + "-alpha.1"} {
		assert.ErrorContains(t, checkSupported("linux", version), oldestVersion+" or later: update it")
	}
	for _, version := range []string{oldestVersion, "0.1000.0-alpha.2", "1.0.0", "my own build"} {
		assert.NoError(t, checkSupported("darwin", version))
	}
	assert.ErrorContains(t, checkSupported("windows", oldestVersion), "needs WSL")
}

func TestALoginShellIsUnwrappedUnlessARunCouldHaveWrittenIt(t *testing.T) {
	project := agenttest.Folder(t, agenttest.Files{"bin/zsh": ""})
	elsewhere := agenttest.Folder(t, nil)
	require.NoError(t, os.Symlink(project+"/bin/zsh", elsewhere+"/zsh"))
	require.NoError(t, os.Symlink("/bin/sh", project+"/sh"))
	const nix = "/run/current-system/sw/bin/bash"
	accounts := "other:x:1001:100::/home/other:/home/other/bash\nowner:x:1000:100::/home/owner:" + nix + "\n"
	permitted := "# Shells\n/opt/local/bin/zsh\n/opt/local/bin/fish\n" +
		project + "/bin/zsh\n" + project + "/sh\n" + elsewhere + "/zsh\n"
	shells := findLoginShells(accounts, permitted, 1000, []string{project})

	for program, isWrapper := range map[string]bool{
		nix: true, "/opt/local/bin/zsh": true, "/opt/local/bin/fish": false, "/home/other/bash": false,
		project + "/bin/zsh": false, project + "/sh": false, elsewhere + "/zsh": false,
	} {
		assert.Equal(t, isWrapper, commandAction(program+" -lc ls", "", shells).Command == "ls", program)
	}
}

func TestASkillIsFoundByItsFolderOrItsName(t *testing.T) {
	root := agenttest.Folder(t, agenttest.Files{
		"project/both/SKILL.md": "", "project/off/SKILL.md": "", "owner/unlisted/SKILL.md": "",
	})
	at := func(folder string) string { return filepath.Join(root, folder, "SKILL.md") }
	known := []skill{
		{Name: "both", Path: at("owner/both"), Enabled: true}, {Name: "other-name", Path: at("project/off")},
		{Name: "named", Path: at("project/folder"), Scope: projectScope, Enabled: true},
	}

	for name, want := range map[string]skill{
		"both":              {Name: "both", Path: at("project/both"), Scope: projectScope, Enabled: true},
		"off":               {Name: "off", Path: at("project/off"), Scope: projectScope},
		"named":             known[2],
		"unlisted":          {Name: "unlisted", Path: at("owner/unlisted"), Enabled: true},
		"../owner/unlisted": {},
	} {
		found, _ := findSkill(name, known, []string{root + "/project"}, []string{root + "/owner"})
		assert.Equal(t, want, found, name)
	}
}

func TestAMissingSkillIsToldUnlessItsNameIsAPath(t *testing.T) {
	transcript := strings.Replace(opening, `> {"method": "turn/start"`, `> {"method": "skills/list"}
	< {"id": $ID, "result": {"data": []}}
	> {"method": "turn/start"`, 1) + success
	for name, troubles := range map[string]int{"no-such-skill": 1, "usr": 0} {
		s, work := &proctest.Supervisor{}, sdk.Work{Skill: &sdk.SkillCall{Name: name}}
		assert.Empty(t, s.Converse(t.Context(), t, New(), work, transcript).Failure)
		require.Len(t, s.Troubles, troubles, name)
		for _, trouble := range s.Troubles {
			assert.Equal(t, sdk.MissingInstructions, trouble.Kind)
			assert.Equal(t, "/"+name, trouble.Subject)
		}
	}
}

func TestForgetFollowsNoLinkOutOfTheHome(t *testing.T) {
	const session = "11111111-1111-4111-8111-111111111111"
	for _, link := range []string{"sessions", "state_5.sqlite", "veglia", "veglia/sessions", "veglia/config.toml"} {
		outside := agenttest.Folder(t, agenttest.Files{"rollout-" + session + ".jsonl": ""})
		home := t.TempDir()
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, link)), 0o700))
		require.NoError(t, os.Symlink(outside, filepath.Join(home, link)))
		profile := sdk.Profile{Command: filepath.Join(home, "never-started"), Env: []string{"CODEX_HOME=" + home}}

		err := agent{}.Forget(t.Context(), profile, []string{session}, time.Now())

		require.ErrorContains(t, err, link)
		assert.NotContains(t, err.Error(), "never-started")
		assert.FileExists(t, filepath.Join(outside, "rollout-"+session+".jsonl"))
	}
}
