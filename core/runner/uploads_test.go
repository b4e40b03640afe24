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
func (h *harness) filesInBrief() (paths, texts []string) {
	for line := range strings.Lines(h.agent.work.Prompt) {
		if path, found := strings.CutPrefix(strings.TrimSpace(line), "- "); found {
			paths, texts = append(paths, path), append(texts, h.read(path))
		}
	}
	return paths, texts
}

// upload writes a file inside the data folder, where the daemon keeps what the owner sends.
func (h *harness) upload(name, text string) string {
	path := filepath.Join(h.config.DataDir, "uploads", name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheOwnersFilesCanBeReadUntilTheRunEnds(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		const name = "../../photo\n.png"
		h.begin(func(a *core.Assignment) {
			a.Files = []core.File{{Name: name, Data: []byte("one")}, {Name: name, Data: []byte("two")}}
		})
		paths, texts := h.filesInBrief()
		require.Equal(t, []string{"one", "two"}, texts)
		assert.True(t, h.permit(core.Action{Tool: core.ToolRead, Paths: paths}).Allowed)
		h.finish()
		assert.NoFileExists(t, paths[0])
	})
}

func TestTheAgentReadsCopiesOfTheUploadsAndNotTheDataFolder(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		uploads := []string{h.upload("1/photo.png", "\x89PNG\xff"), h.upload("2/photo.png", "")}
		h.begin(func(a *core.Assignment) { a.Uploads = uploads })

		copies, texts := h.filesInBrief()
		require.Equal(t, []string{"\x89PNG\xff", ""}, texts)
		assert.True(t, strings.HasSuffix(copies[0], "photo.png"), copies[0])
		assert.True(t, h.permit(core.Action{Tool: core.ToolRead, Paths: copies}).Allowed)
		assert.False(t, h.permit(core.Action{Tool: core.ToolRead, Paths: uploads}).Allowed)

		h.finish()
		assert.NoFileExists(t, copies[0])
		assert.FileExists(t, uploads[0], "a resumed run needs it again")
	})
}

func TestAnUploadThatHasGoneFailsTheRunBeforeItsAgentStarts(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		assignment := h.assignment()
		assignment.Uploads = []string{h.upload("kept.txt", "a"), h.upload("gone.txt", "b")}
		require.NoError(t, os.Remove(assignment.Uploads[1]))
		h.start(assignment)

		end := h.end()
		assert.Equal(t, core.RunFailed, end.Status)
		assert.Regexp(t, `^it could not start: .*gone\.txt`, inEnglish(end.Reason))
		assert.Zero(t, h.agent.launches.Load())
	})
}

func TestALostFileOfATicketIsToldAndFailsNoRun(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		kept, lost := h.upload("aa-cart.png", "picture"), h.upload("bb-cart.png", "")
		require.NoError(t, os.Remove(lost))
		files := []core.TicketFile{{Name: "old.png", Stored: "bb-cart.png"}, {Name: "cart.png", Stored: "aa-cart.png"}}
		h.begin(func(a *core.Assignment) {
			task := core.Task{ID: 1, Kind: core.TicketTask, For: a.Job, Ticket: core.Ticket{Files: files}}
			a.Uploads, a.Brief.TakesTickets, a.Brief.Tasks = []string{lost, kept}, true, []core.Task{task}
		})

		_, listed, _ := strings.Cut(h.agent.work.Prompt, "- old.png has been lost. Say so if you need it.\n- ")
		listed, _, _ = strings.Cut(listed, "\n")
		assert.Equal(t, "picture", h.read(listed))
		assert.True(t, h.permit(core.Action{Tool: core.ToolRead, Paths: []string{listed}}).Allowed)
		end := h.finish()
		assert.Equal(t, core.RunDone, end.Status)
		require.Len(t, end.Troubles, 1)
		assert.Contains(t, inEnglish(end.Troubles[0]), "old.png of ticket 1 could not be read")
	})
}
