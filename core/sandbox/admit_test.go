package sandbox_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestAnAnswerAboutOneFileLeavesTheRestOfItsFolderGuarded(t *testing.T) {
	m := anyMachine(t)
	secrets := []string{".aws/config", ".aws/credentials", ".aws/sso/a", ".aws/sso/b"}
	for _, name := range secrets {
		m.Write("code/app/"+name, name+"\n")
	}
	rules, hook := m.Write("code/app/.claude/rules", "rules"), m.Write("code/app/.claude/hooks/run", "hook")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{
		Hidden: []string{m.Project + "/.aws"}, Frozen: []string{filepath.Dir(rules)},
	}})
	admit := func(needs core.Needs) func() {
		done, err := s.Admit(core.Action{Tool: core.ToolBash}, needs)
		require.NoError(t, err)
		return done
	}
	reading := func(name string) func() { return admit(core.Needs{Reads: []string{m.Project + "/" + name}}) }
	readable := func() string {
		return s.Run("cat .aws/{config,credentials,sso/a,sso/b} /proc/1/fd/*/credentials 2>/dev/null").Output
	}

	config := reading(".aws/config")
	assert.Equal(t, ".aws/config\n", readable())
	deeper := reading(".aws/sso/a")
	assert.Equal(t, ".aws/config\n.aws/sso/a\n", readable())
	config()
	assert.Equal(t, ".aws/sso/a\n", readable())
	whole := reading(".aws")
	assert.Equal(t, ".aws/config\n.aws/credentials\n.aws/sso/a\n.aws/sso/b\n", readable())
	whole()
	assert.Equal(t, ".aws/sso/a\n", readable())
	deeper()
	assert.Empty(t, readable())

	for range 2 {
		done := admit(core.Needs{Writes: []string{rules}})
		succeeds(t, s.Run("sed -i s/rules/my-rules/ .claude/rules"))
		fails(t, s.Run("echo x >.claude/hooks/run"))
		done()
		fails(t, s.Run("echo x >.claude/rules"))
	}
	assert.Equal(t, "my-my-rules hook", contentOf(t, rules)+" "+contentOf(t, hook))
}

func TestTheExceptionsInAGuardedFolderOutlastAnAnswerAboutAnotherFile(t *testing.T) {
	m := fullMachine(t)
	in := func(name string) string { return m.Project + "/" + name }
	for _, name := range []string{"keys/a", "keys/b", "keys/open", "keys/docs/open", "keys/in/open"} {
		m.Write("code/app/"+name, name+" ")
	}
	rules, notes := m.Write("code/app/.claude/rules", ""), m.Write("code/app/.claude/notes/today", "")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{
		Hidden: []string{in("keys")}, Read: []string{in("keys/open"), in("keys/docs"), in("keys/in/open")},
		Frozen: []string{in(".claude")}, Write: []string{filepath.Dir(notes)},
	}})
	const exceptions = "keys/open keys/docs/open keys/in/open "
	check := func(readable string) {
		t.Helper()
		assert.Equal(t, readable, s.Run("cat keys/{a,b,open,docs/open,in/open} 2>/dev/null").Output)
		succeeds(t, s.Run("echo x >.claude/notes/today"))
		fails(t, s.Run("echo x >keys/docs/open"))
	}
	admit := func(needs core.Needs) func() {
		done, err := s.Admit(core.Action{Tool: core.ToolBash}, needs)
		require.NoError(t, err)
		return done
	}
	for range 2 {
		check(exceptions)
		done := admit(core.Needs{Reads: []string{in("keys/a")}, Writes: []string{rules}})
		check("keys/a " + exceptions)
		done()
		check(exceptions)
		fails(t, s.Run("echo x >.claude/rules"))

		done = admit(core.Needs{Writes: []string{in("keys/open")}})
		succeeds(t, s.Run(": >>keys/open"))
		done()
		fails(t, s.Run(": >>keys/open"))
	}
}
