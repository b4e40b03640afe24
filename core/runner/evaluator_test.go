package runner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func TestAChildLeavesItsSandboxOnlyWhereItsParentCould(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", home)
	dir, note := filepath.Join(home, "app"), filepath.Join(home, "note")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(note, nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), nil, 0o600))
	allow := func(text string) core.Rules { return core.Rules{Allow: []core.Rule{{Text: text}}} }
	local := allow("Local")
	keptInside := core.Rules{Allow: local.Allow, Deny: []core.Rule{{Text: "Outside"}}}

	for _, c := range []struct {
		child, parent core.Rules
		command       string
		verdict       core.Verdict
		place         core.Place
	}{
		{local, local, "make", core.Allow, core.Inside},
		{local, core.Rules{}, "make", core.Ask, core.Inside},
		{allow("Outside(make)"), allow("Outside(make)"), "make", core.Allow, core.Outside},
		{allow("Outside(make)"), local, "make", core.Allow, core.Inside},
		{local, allow("Outside(make)"), "make", core.Allow, core.Inside},
		{allow("Bash(npm publish)"), local, "npm publish", core.Serious, core.Outside},
		{allow("Bash(cat .env)"), local, "cat .env", core.Allow, core.Inside},
		{allow("Bash(source .env)"), local, "source .env", core.Allow, core.Inside},
		{allow("Read(~/note)"), local, "cat " + note, core.Allow, core.ReadOutside},
		{core.Rules{}, keptInside, "sudo make", core.Deny, core.Outside},
	} {
		e := newEvaluator(core.Assignment{Rules: c.child, Ancestors: []core.Rules{c.parent}}, &config.Config{}, nil)
		view := core.SandboxView{Level: core.LevelFull, HoldsCommands: true}
		require.NoError(t, e.configure(dir, core.AgentSetup{}, view))
		e.fixReach(nil)
		got := e.evaluate(core.Action{Tool: core.ToolBash, Command: c.command})
		assert.Equal(t, c.verdict, got.Verdict, "%+v", c)
		assert.Equal(t, c.place, got.Needs.Place, "%+v", c)
		assert.NotContains(t, got.Needs.Reads, filepath.Join(dir, ".env"), "%+v", c)
	}
}
