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
