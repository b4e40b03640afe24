package chat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// project is a night whose one job works in private copies of a repository with a remote.
type project struct {
	*night
	repo gittest.Repo
}

// newProject takes the job's keys other than its folder and its rules.
func newProject(t *testing.T, fake transporttest.Fake, job, keys string) project {
	repo := gittest.New(t)
	remote := t.TempDir()
	repo.Git("init", "--bare", "--initial-branch=main", remote)
	repo.Git("remote", "add", "origin", remote)
	repo.Commit("README", "Begin")
	repo.Git("push", "--set-upstream", "origin", "main")
	n := prepare(t, fmt.Sprintf("jobs: {%s: {dir: %q, allow: [Edit], %s}}", job, repo.Dir, keys), fake)
	n.environ = slices.Concat(repo.Command().Env, []string{"HOME=" + t.TempDir()})
	return project{n.start(), repo}
}

func inTelegramAndDiscord(t *testing.T, keys string, test func(*testing.T, project)) {
	t.Parallel()
	t.Run("telegram", func(t *testing.T) {
		t.Parallel()
		test(t, newProject(t, telegramtest.New(t), "fixer", keys))
	})
	t.Run("discord", func(t *testing.T) {
		t.Parallel()
		test(t, newProject(t, discordtest.New(t), "fixer", keys))
	})
}

func (p project) copyOf(a *agent) gittest.Repo {
	copied := p.repo
	copied.Dir = a.work.Dir
	return copied
}

// fix has the job commit a file, and gives the result's card.
func (p project) fix(file, subject string) transporttest.Message {
	p.t.Helper()
	fixer := p.run("fixer")
	p.copyOf(fixer).Commit(file, subject)
	fixer.finishes("Mended.")
	return p.Next("fixer · done", subject)
}

func (p project) change(id string) api.Change {
	return apitest.Call(p.t, p.api, api.GetChange, api.ChangeRef{ID: id})
}

const reviewed = "prompt: Fix., land: review"

func TestAChangeIsMergedPushedAndUndoneFromItsResult(t *testing.T) {
	inTelegramAndDiscord(t, reviewed, func(t *testing.T, p project) {
		p.say("/undo", "nothing to undo")
		card := p.fix("@everyone.txt", "Mend *it* @everyone /stopall")
		assert.Subset(t, strings.Split(card.Text, "\n"), []string{
			"✅ fixer · done", "Change 1 · waiting", "→ main · 1 file, +1 −0 · not verified", "• @everyone.txt +1 −0",
			"At the desk: git checkout veglia/1",
		})
		assert.Empty(t, card.Live)
		assert.Equal(t,
			[]string{"Diff", "Merge", "Push", "Open PR", "Ask for changes", "Discard", "Reply", "Log"}, card.Labels())
		p.say("/status", "Changes waiting: 1")

		p.tap(card, "Merge")
		merged := p.WaitEdit(card, "Change 1 · merged")
		assert.FileExists(t, filepath.Join(p.repo.Dir, "@everyone.txt"))
		assert.Equal(t, []string{"Diff", "Push", "Undo", "Reply", "Log"}, merged.Labels())
		p.tap(card, "Merge")
		p.Next("Change 1 is merged")
		p.tap(merged, "Push")
		p.WaitEdit(card, "Change 1 · pushed", "origin/main")
		p.tap(merged, "Undo")
		p.Next("no longer what you were shown")
		p.Next("fixer · Change 1 · pushed")

		p.say("/undo", "Nothing is undone yet")
		own := p.Next("fixer · Change 1 · pushed")
		p.tap(own, "Undo")
		undone := p.WaitEdit(own, "Change 1 · undone")
		assert.NoFileExists(t, filepath.Join(p.repo.Dir, "@everyone.txt"))
		p.owner.Tap(undone, "Add a reason")
		p.owner.Fill("it was right before")
		p.Next("fixer will read your reason")
		assert.Contains(t, p.run("fixer").work.Prompt, "it was right before")
	})
}

func TestAReplyToAResultWhoseChangeWasDiscardedIsTheReason(t *testing.T) {
	t.Parallel()
	server := telegramtest.New(t)
	p := newProject(t, server, "fixer", reviewed)
	result := p.fix("a.txt", "First try")
	p.tap(result, "Discard")
	server.User(telegramtest.OwnerID).Reply(p.WaitEdit(result, "Change 1 · discarded"), "this breaks the login")
	p.Next("fixer will read your reason")
	assert.Equal(t, "this breaks the login", p.change("1").Note)
}

func TestAButtonActsOnlyOnTheRevisionThatWasShown(t *testing.T) {
	inTelegramAndDiscord(t, reviewed, func(t *testing.T, p project) {
		shown := p.fix("a.txt", "First try")
		p.owner.Tap(shown, "Ask for changes")
		p.owner.Fill("add b too")
		fixer := p.agent()
		assert.Equal(t, "conversation", fixer.work.Session)
		assert.Contains(t, fixer.work.Prompt, "add b too")
		assert.Equal(t, []string{"Reply", "Log"}, p.WaitEdit(shown, "the agent is at work on it").Labels())
		p.copyOf(fixer).Commit("b.txt", "Add b")
		fixer.finishes("Added.")
		p.Next("Added.", "2 files")

		for _, label := range []string{"Merge", "Push", "Discard", "Diff", "Ask for changes"} {
			p.tap(shown, label)
			p.Next("no longer what you were shown")
			p.Next("fixer · Change 1 · waiting", "b.txt")
		}
		assert.Equal(t, core.ChangeWaiting, p.change("1").Status)
		assert.Equal(t, "Begin", p.repo.Git("log", "--format=%s", "main"))
	})
}

func TestATapInTheReportIsAnsweredAndAFailureSaysWhy(t *testing.T) {
	t.Parallel()
	p := newProject(t, telegramtest.New(t), "fixer", reviewed)
	p.fix("README", "Rewrite it")
	report := p.say("/report now", "1 waiting for you", "change 1 for main")
	p.repo.Write("README", "the owner's draft")
	assert.Equal(t, "Change 1: being merged.", p.tap(report, "1. Merge"))
	p.WaitMessage("⚠️ fixer · Change 1 · waiting", "unfinished work")
	p.WaitMessage("⚠️ fixer · done")
	p.WaitEdit(report, "→ Your unfinished work")

	p.tap(report, "1. Discard")
	discarded := p.WaitEdit(report, "→ discarded")
	p.tap(discarded, "1. Undo")
	p.eventually(func() bool { return p.change("1").Status == core.ChangeWaiting })
	p.tap(discarded, "1. Undo")
	p.WaitMessage("no longer what you were shown")
	list := p.say("/changes fixer", "#1 fixer · waiting", "Rewrite it")
	p.tap(list, "#1")
	p.Next("fixer · Change 1 · waiting")
}

func TestTheChatGoesOnWhileAnActionIsUnderWay(t *testing.T) {
	t.Parallel()
	p := newProject(t, telegramtest.New(t), "fixer", reviewed)
	card := p.fix("a.txt", "Mend it")
	// The remote takes the push only once the test lets it.
	remote := p.repo.Git("remote", "get-url", "origin")
	release := filepath.Join(remote, "release")
	hook := fmt.Sprintf("#!/bin/sh\nwhile [ -d %q ] && [ ! -e %q ]; do sleep 0.05; done\n", remote, release)
	require.NoError(t, os.WriteFile(filepath.Join(remote, "hooks", "pre-receive"), []byte(hook), 0o700))

	p.tap(card, "Push")
	assert.Equal(t, []string{"Diff", "Reply", "Log"}, p.WaitEdit(card, "Change 1 · being pushed").Labels())
	p.say("/changes", "being pushed")
	require.NoError(t, os.WriteFile(release, nil, 0o600))
	p.WaitEdit(card, "Change 1 · pushed")
}

func TestADiffIsReadPageByPageAndAsAFile(t *testing.T) {
	inTelegramAndDiscord(t, reviewed, func(t *testing.T, p project) {
		p.say("/diff", "no change yet")
		withSecret := *p.live.Current()
		withSecret.Secrets = []string{"hunter2-hunter2"}
		p.live.Replace(&withSecret)
		fixer := p.run("fixer")
		copied := p.copyOf(fixer)
		var long strings.Builder
		for i := range 90 {
			fmt.Fprintf(&long, "line %d ``` <b> @everyone\n", i)
		}
		copied.Write("a-long", long.String()+strings.Repeat("*_", 1000)+"\n")
		copied.Write("b-binary", "\x00\x01\x02")
		copied.Write("c-latin1", "caf\xe9\u202e hunter2-hunter2\r\n")
		fixer.finishes(strings.Repeat("A long account. ", 100))
		p.Next("fixer · done", "A long account.")
		card := p.Next("fixer · Change 1 · waiting", "3 files not committed", "b-binary binary")

		p.tap(card, "Diff")
		page := p.Next("file 1 of 3", "adds a credential", "+caf⟨0xE9⟩⟨U+202E⟩ ", "⟨U+000D⟩")
		assert.NotContains(t, page.Text, "hunter2")
		p.tap(page, "Next file »")
		page = p.WaitEdit(page, "file 2 of 3 · page 1 of")
		pages := []string{page.Text}
		for number := 2; slices.Contains(page.Labels(), "Next ›"); number++ {
			p.tap(page, "Next ›")
			page = p.WaitEdit(page, fmt.Sprintf("page %d of", number))
			assert.Empty(t, page.Live)
			pages = append(pages, page.Text)
		}
		read := strings.Join(pages, "\n")
		for i := range 90 {
			assert.Equal(t, 1, strings.Count(read, fmt.Sprintf("+line %d ", i)), i)
		}
		assert.Equal(t, 1000, strings.Count(read, "*"))
		p.tap(page, "Next file »")
		page = p.WaitEdit(page, "file 3 of 3", "a binary file")
		assert.Equal(t, []string{"« Previous file", "Merge", "As a file", "As a page", "Show the change"},
			page.Labels())

		p.tap(page, "As a file")
		file := p.WaitFor("the diff", func(m transporttest.Message) bool { return len(m.Files) == 1 }).Files[0]
		assert.Equal(t, "change-1.diff", file.Name)
		assert.Contains(t, string(file.Data), "+caf\xe9")
		assert.NotContains(t, string(file.Data), "hunter2")
		assert.True(t, strings.HasSuffix(string(file.Data), "\nBinary files differ\n"),
			"a mask cannot see into such data")

		p.tap(page, "As a page")
		isPage := func(m transporttest.Message) bool { return len(m.Files) == 1 && m.Files[0].Name == "change-1.html" }
		html := string(p.WaitFor("the diff as a page", isPage).Files[0].Data)
		assert.Contains(t, html, "caf⟨0xE9⟩")
		assert.NotContains(t, html, "hunter2")
	})
}

func TestRunAgainOffersToGoOnFromTheStepThatFailed(t *testing.T) {
	t.Parallel()
	p := newProject(t, telegramtest.New(t), "docs",
		"land: review, steps: [{name: writer, prompt: Write.}, {name: reviewer, prompt: Review.}]")
	writer := p.run("docs")
	p.copyOf(writer).Commit("guide.md", "Write the guide")
	writer.finishes("Written.")
	p.agent().fails("it crashed")
	p.tap(p.Next("❌ docs › reviewer · failed", "Write the guide", "did not finish"), "Run again")
	choice := p.Next("The team stopped at docs › reviewer")
	assert.Equal(t, []string{"From the failed step", "From the start"}, choice.Labels())

	p.tap(choice, "From the failed step")
	reviewer := p.agent()
	assert.Contains(t, reviewer.work.Prompt, "Review.")
	assert.FileExists(t, filepath.Join(reviewer.work.Dir, "guide.md"))
	reviewer.finishes("Fine.")
	p.Next("✅ docs › reviewer · done", "Change 1 · waiting")
}
