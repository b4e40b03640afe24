package agentproc_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	proctest.PlayIfAsked()
	m.Run()
}

type message struct{ Name string }

func TestJunkAndHugeLinesAreSkipped(t *testing.T) {
	supervisor := &proctest.Supervisor{}
	long := strings.Repeat("x", 1<<20)
	program, err := agentproc.Start(t.Context(), proctest.Profile(t, `
		< {"name": "`+long+`"}
		flood 104857600
		flood 4
		< Welcome!
		< {"name": 7}
		< {"name": "last"}
		exit out of luck`), agentproc.Launch{}, supervisor)
	require.NoError(t, err)

	messages := slices.Collect(agentproc.Messages[message](program))

	assert.Equal(t, []message{{long}, {}, {"last"}}, messages)
	assert.EqualError(t, program.EndedEarly(),
		"the agent's program ended before it had finished (exit status 2)\nout of luck")
	for _, text := range []string{"skipped a line of 100 MiB", "\xff\x00\xff\x00\n", "Welcome!\n"} {
		assert.Contains(t, supervisor.Output, text)
	}
}

func TestAFrozenProgramIsKilledWhenStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	supervisor := &proctest.Supervisor{OnEvent: func(sdk.Event) { stop() }}
	program, err := agentproc.Start(ctx, proctest.Profile(t, "freeze"), agentproc.Launch{}, supervisor)
	require.NoError(t, err)

	program.Send(strings.Repeat("more than a pipe holds", 1<<16))

	assert.Empty(t, slices.Collect(agentproc.Messages[message](program)))
	assert.Regexp(t, "killed|exit status 1", program.EndedEarly().Error())
}

func TestAnAnswerThatCrossesAStopRefuses(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	supervisor := &proctest.Supervisor{Decide: func(context.Context, sdk.Action) sdk.Permission {
		stop()
		return sdk.Permission{Allowed: true}
	}}
	tracker := agentproc.NewCallTracker(ctx, supervisor)

	assert.False(t, tracker.Permit(t.Context(), "call", sdk.Action{Tool: sdk.ToolBash}).Allowed)
	assert.Equal(t, agentproc.Refused, tracker.Finish("call"))
	assert.Empty(t, supervisor.Finished)
}

func TestProjectFoldersEndAtTheRepository(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "app", "web")
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(root, ".git"), []byte("gitdir: elsewhere"), 0o600))

	assert.Equal(t, []string{dir, filepath.Dir(dir), root}, agentproc.ProjectFolders(dir))
	assert.Empty(t, agentproc.ProjectFolders(""))
}

func TestOnlyASmallRegularFileIsDiffed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "small"), []byte("text"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "large"), make([]byte, 3<<20), 0o600))

	assert.Equal(t, "text", agentproc.TextOf(dir, "small"))
	for _, name := range []string{"large", "missing", "."} {
		assert.Empty(t, agentproc.TextOf(dir, name), name)
	}
}

func TestSettingsWithoutAValueChangeNothing(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "null"), []byte("null"), 0o600))
	settings := map[string]string{"kept": "yes"}

	for _, name := range []string{"missing", "null"} {
		require.NoError(t, agentproc.DecodeSettings(filepath.Join(dir, name), &settings))
		assert.Equal(t, map[string]string{"kept": "yes"}, settings, name)
	}
}
