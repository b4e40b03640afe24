package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// filesInBrief gives the paths that the agent's first message lists, and what each file holds.
func (s *stage) filesInBrief() (paths, texts []string) {
	for line := range strings.Lines(s.agent.work.Prompt) {
		if path, found := strings.CutPrefix(strings.TrimSpace(line), "- "); found {
			paths, texts = append(paths, path), append(texts, s.read(path))
		}
	}
	return paths, texts
}

// upload writes a file inside the data folder, where the daemon keeps what the owner sends.
func (s *stage) upload(name, text string) string {
	path := filepath.Join(s.config.DataDir, "uploads", name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheOwnersFilesCanBeReadUntilTheRunEnds(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		const name = "../../photo\n.png"
		s.begin(func(a *core.Assignment) {
			a.Files = []core.File{{Name: name, Data: []byte("one")}, {Name: name, Data: []byte("two")}}
		})
		paths, texts := s.filesInBrief()
		require.Equal(t, []string{"one", "two"}, texts)
		assert.True(t, s.permit(core.Action{Tool: core.ToolRead, Paths: paths}).Allowed)
		s.finish()
		assert.NoFileExists(t, paths[0])
	})
}

func TestTheAgentReadsCopiesOfTheUploadsAndNotTheDataFolder(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		uploads := []string{s.upload("1/photo.png", "\x89PNG\xff"), s.upload("2/photo.png", "")}
		s.begin(func(a *core.Assignment) { a.Uploads = uploads })

		copies, texts := s.filesInBrief()
		require.Equal(t, []string{"\x89PNG\xff", ""}, texts)
		assert.True(t, strings.HasSuffix(copies[0], "photo.png"), copies[0])
		assert.True(t, s.permit(core.Action{Tool: core.ToolRead, Paths: copies}).Allowed)
		assert.False(t, s.permit(core.Action{Tool: core.ToolRead, Paths: uploads}).Allowed)

		s.finish()
		assert.NoFileExists(t, copies[0])
		assert.FileExists(t, uploads[0], "a resumed run needs it again")
	})
}

func TestAnUploadThatHasGoneFailsTheRunBeforeItsAgentStarts(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		assignment := s.assignment()
		assignment.Uploads = []string{s.upload("kept.txt", "a"), s.upload("gone.txt", "b")}
		require.NoError(t, os.Remove(assignment.Uploads[1]))
		s.start(assignment)

		end := s.end()
		assert.Equal(t, core.RunFailed, end.Status)
		assert.Regexp(t, `^it could not start: .*gone\.txt`, words(end.Reason))
		assert.Zero(t, s.agent.launches.Load())
	})
}
