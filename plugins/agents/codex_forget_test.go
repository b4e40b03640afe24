package agents_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// codexFilesWith lists the files of the Codex home that hold a text.
func (r *rig) codexFilesWith(text string) (found []string) {
	require.NoError(r.t, filepath.WalkDir(r.inHome(".codex"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func (r *rig) rollouts() []string {
	found, err := filepath.Glob(r.inHome(".codex/sessions/*/*/*/*"))
	require.NoError(r.t, err)
	return found
}

func TestCodexForgetsVegliasThreadsAndNoOthers(t *testing.T) {
	r, account := newChatGPTRig(t)
	r.runDirectly("The owner's own prompt.", "exec", "--skip-git-repo-check")
	owners := r.rollouts()
	require.Len(t, owners, 1)
	name := strings.TrimSuffix(owners[0], ".jsonl")
	ownersSession := name[len(name)-36:]

	damaged := r.run().session
	require.NoError(t, os.WriteFile(r.rolloutOf(damaged), nil, 0o600))
	// With rules, Codex runs in a second home.
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{".codex/rules/a.rules": `prefix_rule(["a\.b"], "prompt")`})
	r.model.Route("HELP", modeltest.Say("Helped."))
	wait := modeltest.AwaitSubagent("Helped.")
	parent := r.run(modeltest.Subagent("HELP"), wait, wait).session
	require.Len(t, r.rollouts(), 4)
	snapshot := ".codex/shell_snapshots/" + parent + ".1.sh"
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{snapshot: ""})
	r.expireLogin(account)

	agent := r.launch(r.program.Profile(), nil)
	defer agent.Close()
	unknown := "11111111-1111-4111-8111-111111111111"
	sessions := []string{ownersSession, damaged, parent, unknown, "../..", "", "-"}
	require.NoError(t, agent.Forget(t.Context(), sessions, time.Now().Add(time.Second)))

	assert.Equal(t, owners, r.rollouts())
	assert.NoFileExists(t, r.inHome(snapshot))
	assert.Zero(t, account.Refreshes())
	r.work.Session = damaged
	assert.Equal(t, core.FailedSession, r.run().Failure)
}

func TestCodexKeepsNothingOfAConversationWithNoTools(t *testing.T) {
	r := newRig(t, agenttest.CodexSubscriber, nil)
	r.work.NoTools, r.work.Prompt = true, "Judge "+secret

	o := r.run(modeltest.AskAsync("May I?"), modeltest.Say("Allow."))

	assert.Equal(t, core.WorkResult{Summary: "Allow."}, o.WorkResult)
	assert.Empty(t, o.evaluated)
	assert.Empty(t, o.session)
	assert.Empty(t, r.codexFilesWith(secret))
	assert.Empty(t, r.rollouts())
	assert.False(t, r.model.Saw("You are Codex"))
	assert.False(t, r.model.Saw("SKILL.md"))
}
