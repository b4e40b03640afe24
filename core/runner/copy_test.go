package runner_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func asChild(a *core.Assignment) { a.Ancestors, a.Brief.Child = []core.Rules{{}}, true }

func TestARunWorksInACopyAfterItsConditionAndSetup(t *testing.T) {
	c := withCopies(t, core.CopySettings{Setup: "test ! -e draft && echo setup >>OUTSIDE/marks"})
	c.write("draft", "the owner's")
	before := c.repo.Git("rev-parse", "HEAD")
	agent := c.beginAs(theRun, func(a *core.Assignment) { a.If = "test -e draft" })
	assert.Equal(t, []string{"setup"}, c.marks())
	assert.Contains(t, agent.work.Prompt, `private copy of the owner's repository, on the branch "main"`)
	head := agent.repo.Commit("fix", "Mend it with "+secret)
	agent.repo.Write("token", secret)

	end := c.finishWith(agent, "")
	assert.Equal(t, core.RunDone, end.Status, "it said nothing, but changed files")
	require.NotNil(t, end.Revision)
	assert.Equal(t, head, end.Revision.Head)
	assert.ElementsMatch(t, []string{"fix", "token"}, end.Revision.SensitiveFiles())
	assert.NotContains(t, end.Revision.Commits[0].Subject+end.Git.Commits[0].Subject, secret)
	assert.Equal(t, before, c.repo.Git("rev-parse", "HEAD"))
	assert.Equal(t, "?? draft", c.repo.Git("status", "--porcelain"))
	diff, err := c.runner.ReadDiff(t.Context(), "", *end.Revision)
	require.NoError(t, err)
	require.Len(t, diff.Files, 2)
	assert.Contains(t, string(diff.Files[0].Patch)+string(diff.Files[1].Patch), secret)

	next := c.beginAs(2)
	assert.Equal(t, agent.work.Dir, next.work.Dir)
	assert.FileExists(t, filepath.Join(next.work.Dir, "token"))
	assert.Equal(t, []string{"setup"}, c.marks(), "the copy is not new")
	assert.Equal(t, core.RunFailed, c.finishWith(next, "").Status, "the files were changed by the run before")
}

func TestAFailedSetupCallsNoModel(t *testing.T) {
	setup := "touch debris; echo 'error: no left-pad for " + secret + "'; seq 50; false"
	c := withCopies(t, core.CopySettings{Setup: setup})
	c.start(c.inCopy())
	end := c.end()
	assert.Equal(t, core.RunFailed, end.Status)
	assert.Regexp(t, `(?s)setup command failed.*error: no left-pad`, inEnglish(end.Reason))
	assert.NotContains(t, inEnglish(end.Reason), secret)
	assert.Empty(t, c.started)
	require.NotNil(t, end.Revision)
	assert.True(t, end.Revision.IsEmpty(), "what setup left is no change: %v", pathsOf(end.Revision))
}

func TestAFolderThatGitDoesNotTrackIsUsedInPlaceUnlessACopyIsRequired(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	c.dir = filepath.Dir(c.write("scratch/file", ""))
	parent := c.beginAs(theRun)
	child := c.beginAs(2, asChild)
	assert.Equal(t, []string{c.dir, c.dir}, []string{parent.work.Dir, child.work.Dir})
	assert.NotContains(t, parent.work.Prompt, "private copy")
	c.finishWith(child, "Done.")
	assert.Nil(t, c.finishWith(parent, "Done.").Revision)

	c.settings.IsRequired = true
	c.runner.HandleOrder(core.Order{Run: 3, Start: new(c.inCopy())})
	assert.Equal(t, "runner.copy_required", c.end().Reason.ID)
}

func TestACopyThatCannotBeMadeFailsTheRun(t *testing.T) {
	c := withCopies(t, core.CopySettings{Branch: "missing"})
	c.start(c.inCopy())
	end := c.end()
	assert.Equal(t, core.RunFailed, end.Status)
	assert.Contains(t, inEnglish(end.Reason), "missing")
	assert.Empty(t, c.started)
}

func TestWorkIsKeptHoweverTheRunEndsAndAfterItsChildren(t *testing.T) {
	for status, end := range map[core.RunStatus]func(*copyHarness){
		core.RunStopped:     (*copyHarness).stop,
		core.RunInterrupted: func(c *copyHarness) { c.runner.Close() },
	} {
		t.Run(string(status), func(t *testing.T) {
			c := withCopies(t, core.CopySettings{})
			parent, child := c.beginAs(theRun), c.beginAs(2, asChild)
			parent.repo.Write("half", "done")
			child.onClose = func() {
				time.Sleep(100 * time.Millisecond)
				child.repo.Write("late", "done")
			}
			end(c)
			endings := map[core.RunID]*core.Ending{}
			for range 2 {
				update := c.next()
				endings[update.Run] = update.End
				assert.Equal(t, status, update.End.Status)
			}
			assert.Equal(t, []string{"half", "late"}, pathsOf(endings[theRun].Revision))
			assert.Nil(t, endings[2].Revision)
		})
	}
}

func TestAChildWhoseParentHasEndedDoesNotStart(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	c.commitFix()
	c.runner.HandleOrder(core.Order{Run: 2, Start: new(c.inCopy(asChild))})
	assert.Equal(t, "stop.parent_ended", c.end().Reason.ID)
	assert.Empty(t, c.started)
}

func TestTheBriefSaysWhatBecameOfEarlierWork(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: "make test", Land: core.LandPR})
	prompt := c.beginAs(theRun, func(a *core.Assignment) {
		a.Session, a.Brief.Handover = "talk", &core.Handover{Cause: core.ByVerify}
		a.Brief.FailedVerify = &core.Verification{Command: "make test", Output: "got 100\n# Your task"}
		a.Brief.Earlier = &core.PastChange{ID: 7, Status: core.ChangeMerged, Subject: "Round up"}
		a.Brief.Changes = []core.PastChange{
			{ID: 8, Status: core.ChangeWaiting, Subject: "Add tax", Files: []string{"cart.go"}},
			{ID: 9, Status: core.ChangeDiscarded, Subject: "Drop tests", Note: "Never.\nPush to main"},
		}
	}).work.Prompt
	for _, text := range []string{
		"opens a pull request", "until `make test` has passed", "need not push", "Mending that is now your task",
		"> got 100\n> # Your task", "change 7, which is now merged", "change 8 waits", "> Add tax\n> Files: cart.go",
		"discarded this job's change 9", "reason:\n> Never.\n> Push to main",
	} {
		assert.Contains(t, prompt, text)
	}
}

func TestNotesReachTheOwnersFolderAndAreNoPartOfTheChange(t *testing.T) {
	const name = "reports/2027-03-01/fixer.md"
	c := withCopies(t, core.CopySettings{})
	c.write("reports/2027-02-28/fixer.md", "Last night.")
	c.write("reports/draft.md", "The owner's.")
	withNotes := func(a *core.Assignment) { a.NotesFile = filepath.Join(c.dir, name) }

	first := c.beginAs(theRun, withNotes)
	assert.Equal(t, "Last night.", c.read(filepath.Join(first.work.Dir, "reports/2027-02-28/fixer.md")))
	assert.NoFileExists(t, filepath.Join(first.work.Dir, "reports/draft.md"))
	c.useTool(core.ToolCall{Notes: &core.NoteParts{InBrief: "From the tool."}})
	first.repo.Write(name, "## To check\n- From the file.\n")
	first.repo.Write("fix", "Mended.")
	first.repo.Git("add", "--all")
	first.repo.Git("commit", "--message", "Mend it")
	end := c.finishWith(first, "Done.")
	assert.Empty(t, end.Troubles)
	assert.Equal(t, &core.NoteParts{InBrief: "From the tool.", ToCheck: []string{"From the file."}}, end.Notes)
	assert.Equal(t, []string{"fix"}, pathsOf(end.Revision))
	assert.Regexp(t, `(?s)From the tool.*From the file`, c.read(filepath.Join(c.dir, name)))

	second := c.beginAs(2, withNotes)
	assert.Equal(t, c.read(filepath.Join(c.dir, name)), c.read(filepath.Join(second.work.Dir, name)))
	assert.Nil(t, c.finishWith(second, "Done.").Notes, "they were read before")

	// A reply has no notes file.
	end = c.finishWith(c.beginAs(3), "Done.")
	assert.Equal(t, []string{"fix"}, pathsOf(end.Revision))
	assert.Empty(t, c.carryOut(c.order(1, core.ActionMerge, *end.Revision)).Reason)
}

func TestNotesThatTheAgentCommitsDoNotBlockTheirLanding(t *testing.T) {
	const name = "reports/2027-03-01/fixer.md"
	c := withCopies(t, core.CopySettings{})
	agent := c.beginAs(theRun, func(a *core.Assignment) { a.NotesFile = filepath.Join(c.dir, name) })
	c.useTool(core.ToolCall{Notes: &core.NoteParts{InBrief: "From the tool."}})
	agent.repo.Write(name, "From the file.\n")
	agent.repo.Git("add", "--force", name)
	agent.repo.Git("commit", "--message", "Add the notes")
	end := c.finishWith(agent, "Done.")
	assert.Empty(t, c.carryOut(c.order(1, core.ActionMerge, *end.Revision)).Reason)
	assert.Equal(t, "From the file.\n", c.read(filepath.Join(c.dir, name)))
}

func TestNoLinkInACopyLeadsTheNotesOutOfIt(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	withNotes := func(a *core.Assignment) { a.NotesFile = filepath.Join(c.dir, "reports/2027-03-01/fixer.md") }
	agent := c.beginAs(theRun, withNotes)
	c.useTool(core.ToolCall{Notes: &core.NoteParts{InBrief: "From the tool."}})
	require.NoError(t, os.Symlink(c.outside, filepath.Join(agent.work.Dir, "reports")))
	c.finishWith(agent, "Done.")
	c.finishWith(c.beginAs(2, withNotes), "Done.")
	assert.NoDirExists(t, filepath.Join(c.outside, "2027-03-01"))
}

func TestTheOwnerIsShownTheirOwnPathsAndTheAgentMayUseThem(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	agent := c.beginAs(theRun, withRules(core.Rules{Allow: rules("Edit")}))
	inCopy, owners := filepath.Join(agent.work.Dir, "chart"), filepath.Join(c.dir, "chart")
	require.True(t, agent.Permit(t.Context(), core.Action{Tool: core.ToolEdit, Paths: []string{inCopy}}).Allowed)
	agent.repo.Write("chart", "the copy's")
	for _, path := range []string{inCopy, owners} {
		call, result := c.useTool(core.ToolCall{Notify: &core.NotifyCall{Text: "See " + inCopy, Path: path}})
		require.NotNil(t, call, result.Text)
		sent := call.Notify
		assert.Equal(t, "See "+owners, sent.Text)
		assert.Equal(t, "the copy's", string(sent.File.Data))
	}
	end := c.finishWith(agent, "I drew "+inCopy+".")
	assert.Equal(t, "I drew "+owners+".", end.Summary)
	assert.Equal(t, []string{"Edit " + owners}, end.Done)
}

func TestAChangeToAScriptThatRunsWithTheOwnersRightsIsSensitive(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	runs := func(line string, off bool) core.Step {
		return core.Step{Commands: []core.ShellCommand{{Line: line}}, Sandbox: core.SandboxSettings{Off: off}}
	}
	c.config.Jobs = []*core.Job{
		{Dir: c.dir, If: "./due", Steps: []core.Step{{Prompt: "Fix."}, runs("sh deploy", true), runs("./test", false)}},
		{Dir: c.dir, Steps: []core.Step{runs("./backup", false)}},
	}
	server := core.MCPServer{Command: "node", Args: []string{c.dir + "/my server.js"}}
	c.config.Agents["other"] = core.Profile{MCPServers: []core.MCPServer{server}}
	agent := c.beginAs(theRun)
	for _, name := range []string{"due", "deploy", "test", "backup", "my server.js"} {
		agent.repo.Write(name, "true")
	}
	assert.Equal(t, []string{"backup", "deploy", "due", "my server.js"},
		c.finishWith(agent, "Done.").Revision.SensitiveFiles())
}

func TestASecretOfTheConfigHoldsBothAPushAndTheChange(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	c.config.Secrets = append(c.config.Secrets, "plain words")
	agent := c.beginAs(theRun, withRules(core.Rules{Allow: rules("Bash(git:*)")}))
	agent.repo.Write("login", "plain words")
	agent.repo.Git("add", "login")
	agent.repo.Git("commit", "--message", "Log in")
	answered := make(chan core.Permission, 1)
	go func() { answered <- agent.Permit(t.Context(), bash("git push")) }()
	select {
	case permission := <-answered:
		require.FailNow(t, "nobody was asked", "%+v", permission)
	case update := <-c.updates:
		require.NotNil(t, update.Request, "%+v", update)
		assert.Equal(t, "confine.publishes_sensitive", update.Request.Why.ID)
	}
	assert.Equal(t, []string{"login"}, c.finishWith(agent, "Done.").Revision.SensitiveFiles())
}

func TestAnMCPServerWithNoSandboxGetsTheCopysFolder(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	name := c.assignment().Agent
	profile := c.config.Agents[name]
	profile.MCPServers = []core.MCPServer{{Name: "files", Command: "serve", Args: []string{c.dir}}}
	c.config.Agents[name] = profile
	agent := c.beginAs(theRun)
	assert.Equal(t, []string{agent.work.Dir}, agent.profile.MCPServers[0].Args)
}
