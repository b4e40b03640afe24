//go:build linux

package main

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/control"
)

var trialChanges = flag.Int("changes", 8, "how many changes the landing trial makes")

// sevenMergingJobs are jobs of the fake agent that merge their changes. The first two also verify them.
func sevenMergingJobs() (names []string, config string) {
	config = "report: {prose: off}\njobs:"
	for i := range 7 {
		name, verify := fmt.Sprint("job", i), ""
		if i < 2 {
			verify = ", verify: test -s README.md"
		}
		names = append(names, name)
		config += fmt.Sprintf("\n  %s: {agent: fake, dir: app, prompt: Work as %[1]s., allow: [Edit]%s}", name, verify)
	}
	return names, config
}

func TestSevenJobsThatFinishInTheSameSecondAllLand(t *testing.T) {
	t.Parallel()
	jobs, config := sevenMergingJobs()
	night := nighttest.New(t, config)
	night.Start()
	var agents []*nighttest.Agent
	for _, job := range jobs {
		night.Veglia("run", job)
		agent := night.NextAgent("Work as " + job)
		agent.MustShell(`echo "$1" > "$1"; git add "$1"; git commit -qm "$1"`, job)
		agents = append(agents, agent)
	}
	for _, agent := range agents {
		agent.Done("Done.")
	}

	night.WaitRuns("", slices.Repeat([]core.RunStatus{core.RunDone}, len(jobs))...)
	night.WaitChanges("", slices.Repeat([]core.ChangeStatus{core.ChangeMerged}, len(jobs))...)
	assert.ElementsMatch(t, append(jobs, "Begin"), strings.Fields(night.Git("log", "--format=%s")))
	assert.Equal(t, append([]string{"README.md"}, jobs...), strings.Fields(night.Git("ls-files")))
	assert.Empty(t, night.Git("status", "--short"))
}

// TestLandingTrial has seven jobs land changes that conflict, while the daemon is killed at random and an owner edits,
// stages and commits in the checkout. The seed fixes the plans, though not how they interleave. For the long one:
//
//	go test ./cmd/veglia -run LandingTrial -v -timeout 0 -changes 200 -seed 7
//
// Each piece of an agent's work is one line that is found nowhere else. A commit's subject names the lines it adds.
func TestLandingTrial(t *testing.T) {
	t.Parallel()
	jobs, config := sevenMergingJobs()
	trial := &landingTrial{
		Night: nighttest.New(t, config), t: t, jobs: jobs, plans: rand.New(rand.NewPCG(*crashSeed, 1)),
		counts: counters{},
	}
	trial.Commit(sharedFile, "", "Begin the shared file")
	owner := newTrialOwner(t, trial.Night, rand.New(rand.NewPCG(*crashSeed, 2)))
	trial.AutomateAgents(trial.playAgent)
	trial.Start()

	owner.start()
	kills := rand.New(rand.NewPCG(*crashSeed, 3))
	// A squad that is killed again and again before it writes anything leaves no change.
	for missing := *trialChanges; missing > 0 && !t.Failed(); missing = *trialChanges - len(trial.Changes("")) {
		trial.workAndKill(missing, kills)
		trial.waitIdle()
	}
	owner.stop()
	trial.landWhatWaits()
	trial.countRecords()
	require.Zero(t, trial.Daemon().Stop())

	owner.checkAll()
	seen := trial.gather()
	assert.Empty(t, seen.faults())
	seen.requireThatFaultsShow(t)
	assert.Empty(t, trial.Git("fsck", "--strict", "--no-dangling", "--no-progress"))
	assert.Empty(t, trial.leftInGitFolder())
	assert.Empty(t, trial.Git("status", "--short", "--", ".", ":!"+ownersFolder), "the folder matches the branch")
	trial.counts.add(owner.counts)
	trial.counts["lines written by agents"] = len(seen.written)
	t.Logf("seed %d:\n%s", *crashSeed, trial.counts)
}

// sharedFile is where the jobs and the owner all add lines at the end, and so conflict.
const sharedFile = "shared.txt"

type landingTrial struct {
	*nighttest.Night
	t    *testing.T
	jobs []string

	// mu guards the rest, which the agents' goroutines use.
	mu     sync.Mutex
	plans  *rand.Rand
	lines  int
	counts counters
}

// agentScript is given the ledger, then pairs of a line and a file. It first commits what it finds in the copy, after
// a crash or a conflict, with both sides of the conflict. The ledger lists what is known to have been written.
const agentScript = `
commit() {
	git add -A
	lines=$(git diff --cached | sed -n 's/^+\(line-[0-9]*\)$/\1/p')
	[ -z "$lines" ] || git commit -qm "$(echo $lines)"
}
ledger=$1; shift
for file in $(grep -l '^<<<<<<<' *.txt); do
	sed '/^[<=>|]/d' "$file" | awk '!seen[$0]++' > .git/resolved
	mv .git/resolved "$file"
done
commit
while [ $# -gt 0 ]; do
	echo "$1" >> "$2"
	echo "$1" >> "$ledger"
	commit
	shift 2
done`

func (c *landingTrial) playAgent(agent *nighttest.Agent) {
	args := []string{c.Path("ledger")}
	// The copy's folder is the job's own, so this names a file that no other job has.
	ownFile := filepath.Base(filepath.Dir(filepath.Dir(agent.Dir))) + ".txt"
	if !strings.Contains(agent.Prompt, "is now your task") && !strings.Contains(agent.Prompt, resolveRequest) {
		c.mu.Lock()
		for range 1 + c.plans.IntN(2) {
			c.lines++
			args = append(args, fmt.Sprint("line-", c.lines), []string{sharedFile, ownFile, ownFile}[c.plans.IntN(3)])
		}
		c.mu.Unlock()
	}
	switch output, isOver := agent.Shell(agentScript, args...); {
	case !isOver:
	case output == "":
		agent.Done("Done.")
	default:
		// A script that its dying plugin ends has done nothing wrong.
		if !strings.Contains(output, "signal: ") && !strings.Contains(output, "context canceled") {
			c.mu.Lock()
			c.counts["scripts that failed: "+output]++
			c.mu.Unlock()
		}
		agent.Finish(sdk.Result{Failure: sdk.FailedOther, Detail: output})
	}
}

// workAndKill keeps every job at work until so many squads have begun. It kills the daemon at a random instant after
// every few of them, so that the share of kills is the same on a slow machine.
func (c *landingTrial) workAndKill(squads int, random *rand.Rand) {
	begun, killAfter := 0, len(c.jobs)
	for begun < squads {
		c.Eventually("a job to be free", func() bool {
			job := c.jobs[random.IntN(len(c.jobs))]
			if c.isAtWork(job) {
				return false
			}
			_, err := control.Call(c.t.Context(), c.Client(), api.StartJob, job)
			require.NoError(c.t, err)
			return true
		})
		if begun++; begun >= killAfter {
			c.kill(random)
			killAfter = begun + 1 + random.IntN(9)
		}
	}
}

// kill ends the daemon after a while or, more often, while a landing has the index locked.
func (c *landingTrial) kill(random *rand.Rand) {
	isLanding := func() bool { return strings.HasPrefix(c.ReadFile("app/.git/index.lock"), "Veglia") }
	if random.IntN(3) == 0 {
		time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
	} else {
		for deadline := time.Now().Add(3 * time.Second); !isLanding() && time.Now().Before(deadline); {
			time.Sleep(2 * time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
	}
	c.Daemon().Kill()
	c.mu.Lock()
	c.counts["kills"]++
	if isLanding() {
		c.counts["kills while a landing held the index"]++
	}
	c.mu.Unlock()
	c.Start()
}

func (c *landingTrial) isAtWork(job string) bool {
	runs, err := control.Call(c.t.Context(), c.Client(), api.ListRuns, api.Listing{Job: job, Limit: 1})
	require.NoError(c.t, err)
	return len(runs) > 0 && runs[0].Ended.IsZero()
}

func (c *landingTrial) waitIdle() {
	for _, job := range c.jobs {
		c.Eventually(job+" to end", func() bool { return !c.isAtWork(job) })
	}
	c.Eventually("every action to end", func() bool {
		return !slices.ContainsFunc(c.Changes(""), func(change api.Change) bool { return change.Busy })
	})
}

const resolveRequest = "Make it merge."

// landWhatWaits merges each waiting change as an owner would, and has the agent finish one that cannot be merged yet.
func (c *landingTrial) landWhatWaits() {
	for _, change := range c.Changes("") {
		if change.Status != core.ChangeWaiting {
			c.counts["changes "+string(change.Status)+" by themselves"]++
			continue
		}
		id := change.ID.String()
		c.counts["changes that waited: "+strings.ReplaceAll(change.Reason, c.App, "the checkout")]++
		if change.Uncommitted > 0 {
			c.Veglia("changes", "revise", id, resolveRequest)
		}
		if output, status := c.Try("changes", "merge", id); status != 0 {
			require.Contains(c.t, output, "It conflicts with main in")
			c.Veglia("changes", "revise", id, resolveRequest)
			c.Veglia("changes", "merge", id)
		}
	}
}

func (c *landingTrial) countRecords() {
	for _, run := range c.Runs("") {
		c.counts["runs "+string(run.Status)]++
		if run.Cause == core.ByConflict {
			c.counts["conflicts given to an agent"]++
		}
		assert.NotEqual(c.t, core.RunFailed, run.Status, "run %s: %s", run.ID, run.Reason)
	}
	for _, change := range c.Changes("") {
		c.counts["changes "+string(change.Status)+" in the end"]++
		assert.Empty(c.t, change.Troubles, "change %s", change.ID)
	}
	assert.Equal(c.t, *trialChanges, c.counts["changes merged in the end"])
}

// leftInGitFolder lists the locks and the scratch files in the owner's git folder.
func (c *landingTrial) leftInGitFolder() (left []string) {
	require.NoError(c.t, fs.WalkDir(os.DirFS(c.App), ".", func(path string, entry fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lock") || strings.HasPrefix(entry.Name(), ".veglia") {
			left = append(left, path)
		}
		return err
	}))
	return left
}

// landedLines is what git and the agents' ledger show at the end. It asks Veglia nothing.
type landedLines struct {
	// written are in the ledger, inSubjects in the subjects of the branch's commits, and inFiles in its files.
	written, inSubjects, inFiles []string
}

func (c *landingTrial) gather() landedLines {
	lines := func(text string) []string { return wordsWith(text, "line-") }
	files := c.Git("grep", "-h", "", "main")
	assert.NotRegexp(c.t, "(?m)^[<=>]{7}", files)
	return landedLines{lines(c.ReadFile("ledger")), lines(c.Git("log", "--format=%s", "main")), lines(files)}
}

// faults lists the lines that were lost or doubled. A kill can keep a line out of the ledger, but then it is still
// either wholly on the branch or not at all.
func (l landedLines) faults() (faults []string) {
	count := func(all []string, line string) (times int) {
		for _, one := range all {
			if one == line {
				times++
			}
		}
		return times
	}
	for _, line := range core.Unique(slices.Concat(l.written, l.inSubjects, l.inFiles)) {
		if commits, files := count(l.inSubjects, line), count(l.inFiles, line); commits != 1 || files != 1 {
			faults = append(faults, fmt.Sprintf("%s is in %d commits, and %d times in the files", line, commits, files))
		}
	}
	return faults
}

func (l landedLines) requireThatFaultsShow(t *testing.T) {
	require.NotEmpty(t, l.written)
	for name, faulty := range map[string]landedLines{
		"a lost change":    {append([]string{"line-0"}, l.written...), l.inSubjects, l.inFiles},
		"a doubled commit": {l.written, slices.Concat(l.inSubjects[:1], l.inSubjects), l.inFiles},
		"a reverted line":  {l.written, l.inSubjects, l.inFiles[1:]},
	} {
		require.NotEmpty(t, faulty.faults(), "the check misses %s", name)
	}
}
