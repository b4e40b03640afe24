package drive_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/internal/drive"
	"github.com/veglia-bot/veglia/plugins/agents/internal/drive/drivetest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	drivetest.PlayIfAsked()
	m.Run()
}

type message struct{ Name string }

func TestJunkAndHugeLinesAreSkipped(t *testing.T) {
	supervisor := &drivetest.Supervisor{}
	long := strings.Repeat("x", 1<<20)
	program, err := drive.Start(t.Context(), drivetest.Profile(t, `
		< {"name": "`+long+`"}
		flood 104857600
		flood 4
		< Welcome!
		< {"name": 7}
		< {"name": "last"}
		exit out of luck`), drive.Launch{}, supervisor)
	require.NoError(t, err)

	messages := slices.Collect(drive.Messages[message](program))

	assert.Equal(t, []message{{long}, {}, {"last"}}, messages)
	assert.EqualError(t, program.EndedEarly(), "the agent's program ended before it had finished (exit status 2)\nout of luck")
	for _, text := range []string{"skipped a line of 100 MiB", "\xff\x00\xff\x00\n", "Welcome!\n"} {
		assert.Contains(t, supervisor.Output, text)
	}
}

func TestAFrozenProgramIsKilledWhenStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	supervisor := &drivetest.Supervisor{Hear: func(sdk.Event) { stop() }}
	program, err := drive.Start(ctx, drivetest.Profile(t, "freeze"), drive.Launch{}, supervisor)
	require.NoError(t, err)

	program.Send(strings.Repeat("more than a pipe holds", 1<<16))

	assert.Empty(t, slices.Collect(drive.Messages[message](program)))
	assert.Regexp(t, "killed|exit status 1", program.EndedEarly().Error())
}

func TestAnAnswerThatCrossesAStopRefuses(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	supervisor := &drivetest.Supervisor{Decide: func(context.Context, sdk.Action) sdk.Permission {
		stop()
		return sdk.Permission{Allowed: true}
	}}
	gate := drive.NewGate(ctx, supervisor)

	assert.False(t, gate.Permit(t.Context(), "call", sdk.Action{Tool: sdk.ToolBash}).Allowed)
	assert.Equal(t, drive.Refused, gate.Finish("call"))
	assert.Empty(t, supervisor.Finished)
}

func TestProjectFoldersEndAtTheRepository(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "app", "web")
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(root, ".git"), []byte("gitdir: elsewhere"), 0o600))

	assert.Equal(t, []string{dir, filepath.Dir(dir), root}, drive.ProjectFolders(dir))
	assert.Empty(t, drive.ProjectFolders(""))
}

func TestOnlyASmallRegularFileIsDiffed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "small"), []byte("text"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "large"), make([]byte, 3<<20), 0o600))

	assert.Equal(t, "text", drive.TextOf(dir, "small"))
	for _, name := range []string{"large", "missing", "."} {
		assert.Empty(t, drive.TextOf(dir, name), name)
	}
}
