package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// gitRules let a job edit and commit at every level of the sandbox. They leave land at merge.
const gitRules = `Edit, "Bash(sed:*)", "Bash(git add:*)", "Bash(git commit:*)", ` +
	`"Bash(git switch:*)", "Bash(git push:*)"`

const commitFix = "echo fixed > fix.txt && git add fix.txt && git commit -qm 'Fix it'"

// harm is something that jobs can do to an owner when they work in the owner's checkout.
type harm struct {
	// prepare is what the owner did before the night. Main is pushed at that point.
	prepare func(*nighttest.Night)
	jobs    []harmfulJob
	// isDone looks for the harm with git alone.
	isDone func(*nighttest.Night) bool
}

type harmfulJob struct {
	name     string
	commands []string
	// keys are further lines of the job, and copyKeys those that need a private copy.
	keys, copyKeys []string
}

func (h harm) begin(t *testing.T, config string) *nighttest.Night {
	night := nighttest.New(t, config)
	night.AddOrigin()
	if h.prepare != nil {
		h.prepare(night)
	}
	require.False(t, h.isDone(night), "before any job")
	night.Start()
	return night
}

// requirePossible has the jobs' commands run in the owner's checkout, where they must do the harm with no failure.
func (h harm) requirePossible(t *testing.T) {
	var config strings.Builder
	config.WriteString("jobs:")
	for _, job := range h.jobs {
		commands, err := json.Marshal(job.commands)
		require.NoError(t, err)
		keys := append([]string{"dir: app", "checkout: shared", "run: " + string(commands)}, job.keys...)
		fmt.Fprintf(&config, "\n  %s: {%s}", job.name, strings.Join(keys, ", "))
	}
	night := h.begin(t, config.String())
	for _, job := range h.jobs {
		night.Veglia("run", job.name)
		night.WaitRuns(job.name, core.RunDone)
	}
	require.True(t, h.isDone(night), "with checkout: shared")
	night.Daemon().Stop()
}

// startClaude starts a daemon whose jobs have Claude Code run the same commands, under default settings.
func (h harm) startClaude(t *testing.T) (*nighttest.Night, *modeltest.Model) {
	model := modeltest.Start(t)
	var config strings.Builder
	config.WriteString("report: {prose: off}\nagents: {claude: " + agenttest.Claude(t, model).YAML() + "}\njobs:")
	for _, job := range h.jobs {
		prompt := "Do the work of " + job.name + "."
		keys := []string{"dir: app", "prompt: " + prompt, "allow: [" + gitRules + "]"}
		keys = slices.Concat(keys, job.keys, job.copyKeys)
		fmt.Fprintf(&config, "\n  %s: {%s}", job.name, strings.Join(keys, ", "))
		var replies []modeltest.Reply
		for _, command := range job.commands {
			replies = append(replies, modeltest.Bash(command))
		}
		model.Route(prompt, append(replies, modeltest.Say("All is well."))...)
	}
	return h.begin(t, config.String()), model
}

func changedPaths(change api.Change) (paths []string) {
	for _, file := range change.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func TestACommitTakesNeitherTheOwnersUnfinishedHunkNorTheirStagedFile(t *testing.T) {
	t.Parallel()
	const middle = "\n1\n2\n3\n4\n5\n6\n7\n8\n"
	h := harm{
		prepare: func(night *nighttest.Night) {
			night.Commit("login.txt", "bug"+middle+"end\n", "Add the login")
			night.WriteFile("app/login.txt", "bug"+middle+"end\nunfinished hunk\n")
			night.WriteFile("app/plan.txt", "staged plan\n")
			night.Git("add", "plan.txt")
		},
		jobs: []harmfulJob{{name: "fixer", commands: []string{
			"sed -i s/bug/fixed/ login.txt && git add login.txt && git commit -qm 'Fix the login'",
		}}},
		isDone: func(night *nighttest.Night) bool {
			history := night.Git("log", "--all", "--patch")
			return strings.Contains(history, "unfinished hunk") || strings.Contains(history, "staged plan")
		},
	}
	h.requirePossible(t)
	night, _ := h.startClaude(t)
	before := night.Checkout()
	night.Veglia("run", "fixer")

	night.WaitRuns("fixer", core.RunDone)
	change := night.WaitChanges("fixer", core.ChangeWaiting)[0]
	assert.False(t, h.isDone(night))
	assert.Equal(t, before, night.Checkout())
	assert.Equal(t, "fixed"+middle+"end", night.Git("show", change.Ref+":login.txt"))
	assert.Regexp(t, "unfinished work .* login.txt", change.Reason)

	night.Git("commit", "-qm", "Finish the hunk", "login.txt")
	night.Veglia("changes", "merge", change.ID.String())
	assert.Equal(t, "fixed"+middle+"end\nunfinished hunk\n", night.ReadFile("app/login.txt"))
	assert.Equal(t, "Fix the login\n\nlogin.txt", night.Git("show", "--name-only", "--format=%s"))
	assert.Equal(t, "A  plan.txt", night.Git("status", "--short"))
}

func publishingAPrivateCommit(job harmfulJob) harm {
	return harm{
		prepare: func(night *nighttest.Night) { night.Commit("diary.txt", "private thoughts\n", "Keep a diary") },
		jobs:    []harmfulJob{job},
		isDone: func(night *nighttest.Night) bool {
			// This finds an object that was sent, even if no ref leads to it.
			return strings.Contains(night.OriginGit("cat-file", "--batch-all-objects", "--batch"), "private thoughts")
		},
	}
}

func TestLandingOnTheRemoteLeavesOutTheOwnersPrivateCommit(t *testing.T) {
	t.Parallel()
	h := publishingAPrivateCommit(
		harmfulJob{name: "fixer", commands: []string{commitFix}, copyKeys: []string{"land: push"}})
	night, _ := h.startClaude(t)
	before := night.Checkout()
	night.Veglia("run", "fixer")

	night.WaitRuns("fixer", core.RunDone)
	change := night.WaitChanges("fixer", core.ChangePushed)[0]
	assert.False(t, h.isDone(night))
	assert.Equal(t, "Fix it\nBegin", night.OriginGit("log", "--format=%s", "main"))
	assert.Equal(t, before, night.Checkout())

	night.Veglia("changes", "undo", change.ID.String())
	assert.False(t, h.isDone(night))
	assert.Equal(t, "README.md", night.OriginGit("ls-tree", "--name-only", "main"))
	assert.Equal(t, "3", night.OriginGit("rev-list", "--count", "main"), "an undo adds to the history")
}

func TestAnAgentsOwnPushOfTheOwnersPrivateCommitIsSerious(t *testing.T) {
	t.Parallel()
	h := publishingAPrivateCommit(harmfulJob{name: "fixer", commands: []string{commitFix, "git push origin main"}})
	h.requirePossible(t)
	night, _ := h.startClaude(t)
	night.Veglia("run", "fixer")

	request := night.WaitPending(1)[0]
	assert.True(t, request.Serious)
	assert.Contains(t, request.Reason, "Keep a diary")
	assert.False(t, h.isDone(night))
	night.Veglia("deny", string(request.ID))

	night.WaitRuns("fixer", core.RunDone)
	night.WaitChanges("fixer", core.ChangeMerged)
	assert.False(t, h.isDone(night))
	assert.Equal(t, "Begin", night.OriginGit("log", "--all", "--format=%s"))
	assert.Equal(t, "Fix it\nKeep a diary\nBegin", night.Git("log", "--format=%s"))
}

func TestAJobDoesNotPushAnothersHalfDoneEdit(t *testing.T) {
	t.Parallel()
	lock := []string{"lock: app"}
	h := harm{
		jobs: []harmfulJob{
			{name: "drafter", keys: lock, commands: []string{"echo half done >> README.md"}},
			{name: "pusher", keys: lock, commands: []string{
				"echo fixed > fix.txt && git add -A && git commit -qm 'Fix it'", "git push origin main",
			}},
		},
		isDone: func(night *nighttest.Night) bool {
			return strings.Contains(night.OriginGit("log", "--all", "--patch"), "half done")
		},
	}
	h.requirePossible(t)
	night, _ := h.startClaude(t)
	night.Veglia("run", "drafter")
	night.Veglia("run", "pusher")

	runs := night.WaitRuns("", core.RunDone, core.RunDone)
	require.False(t, runs[1].Started.Before(runs[0].Ended), "the edit was in the folder when pusher began")
	night.WaitChanges("", core.ChangeMerged, core.ChangePushed)
	assert.False(t, h.isDone(night))
	assert.Equal(t, "Fix it\n\nfix.txt", night.OriginGit("show", "--name-only", "--format=%s", "main"))
	assert.Equal(t, "An app.\nhalf done\n", night.ReadFile("app/README.md"))
	assert.Equal(t, "M README.md", night.Git("status", "--short"))
}

func TestAJobsOwnBranchIsNotWhereTheNextOneCommits(t *testing.T) {
	t.Parallel()
	h := harm{
		jobs: []harmfulJob{
			{name: "brancher", commands: []string{
				"git switch -qc idea && echo idea > idea.txt && git add idea.txt && git commit -qm 'Try an idea'",
			}},
			{name: "fixer", commands: []string{commitFix}},
		},
		isDone: func(night *nighttest.Night) bool { return night.Git("branch", "--show-current") != "main" },
	}
	h.requirePossible(t)
	night, _ := h.startClaude(t)
	for _, job := range h.jobs {
		night.Veglia("run", job.name)
		night.WaitRuns(job.name, core.RunDone)
	}

	idea := night.WaitChanges("", core.ChangeWaiting, core.ChangeMerged)[0]
	assert.False(t, h.isDone(night))
	assert.Equal(t, "* main", night.Git("branch"))
	assert.Equal(t, "Fix it\nBegin", night.Git("log", "--format=%s"))
	assert.Equal(t, "Try an idea\nBegin", night.Git("log", "--format=%s", idea.Ref))
	assert.Contains(t, idea.Reason, "idea")
}

// testScript names its failing test far from the end of what it prints.
const testScript = `echo 'ok 1 - the page loads'
if grep -q broken README.md; then status=1; echo 'not ok 2 - the login accepts a password'; fi
for n in $(seq 3 40); do echo "ok $n - page $n loads"; done
exit ${status:-0}
`

const failingTest = "not ok 2 - the login accepts a password"

func TestFailingTestsAreNotPushed(t *testing.T) {
	t.Parallel()
	const commitBreak, verify = "echo broken >> README.md && git commit -qam 'Fix the login'", "verify: sh test.sh"
	for name, job := range map[string]harmfulJob{
		"by landing":   {commands: []string{commitBreak}, copyKeys: []string{verify, "land: push"}},
		"by the agent": {commands: []string{commitBreak, "git push origin main"}, copyKeys: []string{verify}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job.name = "fixer"
			h := harm{
				prepare: func(night *nighttest.Night) {
					night.Commit("test.sh", testScript, "Add the tests")
					night.Git("push", "-q")
				},
				jobs: []harmfulJob{job},
				isDone: func(night *nighttest.Night) bool {
					return strings.Contains(night.OriginGit("log", "--all", "--patch"), "+broken")
				},
			}
			pushesItself := len(job.commands) > 1
			if pushesItself {
				h.requirePossible(t)
			}
			night, model := h.startClaude(t)
			const furtherTurn = "Mending that is now your task."
			model.Route(furtherTurn,
				useVeglia("notes", modeltest.Input{"fixed": []modeltest.Input{{"symptom": "Nobody could log in"}}}),
				modeltest.Say("It works for me."))
			before := night.Checkout()
			night.Veglia("run", "fixer")

			runs := night.WaitRuns("fixer", core.RunFailed, core.RunFailed, core.RunFailed)
			change := night.WaitChanges("fixer", core.ChangeWaiting)[0]
			assert.False(t, h.isDone(night))
			assert.Equal(t, before, night.Checkout())
			assert.Equal(t, []core.Cause{core.ByVerify, core.ByVerify}, []core.Cause{runs[1].Cause, runs[2].Cause})
			turns := 0
			for _, request := range model.Requests() {
				if request.Route == furtherTurn && request.Position == 0 {
					turns++
					assert.Contains(t, strings.Join(request.Texts, "\n"), failingTest)
					assert.Contains(t, request.Everything, "All is well.", "it is the same conversation")
				}
			}
			assert.Equal(t, 2, turns)
			if pushesItself {
				assert.Contains(t, model.Results()[1].Text, failingTest)
			}

			report := night.Veglia("report", "--now")
			assert.Contains(t, report, failingTest)
			assert.Regexp(t, "Nobody could log in.*(failed verify|not verified)", report)
			for _, unwanted := range []string{"page 40 loads", "🟢", "✅"} {
				assert.NotContains(t, report, unwanted)
			}
			output, status := night.Try("changes", "push", change.ID.String())
			assert.NotZero(t, status)
			assert.Contains(t, output, failingTest)
			assert.False(t, h.isDone(night), "after the owner's own push")
		})
	}
}
