package engine_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const (
	lookStep  = "{name: look, prompt: Look., deny: [Edit]}"
	mendStep  = "{name: mend, prompt: Mend., allow: [Edit]}"
	checkStep = "{name: check, run: [make test]}"
)

func teamOf(name string, steps ...string) string {
	return noProse + "jobs: {" + name + ": {notify: always, steps: [" + strings.Join(steps, ", ") + "]}}"
}

var bugsTeam = teamOf("bugs", lookStep, mendStep, checkStep)

func texts(rules []core.Rule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.Text)
	}
	return texts
}

func TestASquadKeepsTheStepsThatItBeganWith(t *testing.T) {
	for name, changed := range map[string]string{
		"removed":   noProse,
		"renamed":   teamOf("errors", lookStep, mendStep, checkStep),
		"reordered": teamOf("bugs", checkStep, lookStep, mendStep),
		"shortened": teamOf("bugs", lookStep),
		"rewritten": teamOf("bugs", lookStep, "{name: mend, prompt: Rest.}", "{name: check, run: [make clean]}"),
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, bugsTeam, func(t *testing.T, r *rig) {
				look := r.begin("bugs")
				r.reload(changed)
				look.done("It is in the parser.")
				mend := r.started("bugs")
				assert.Equal(t, "Mend.", mend.Prompt)
				assert.Equal(t, "It is in the parser.", mend.Brief.HandOff)
				assert.Empty(t, mend.Rules.Deny, "the prohibition of another step")

				r.restartAfter(time.Minute)
				resumed := r.started("bugs")
				assert.Equal(t, "Mend.", resumed.Prompt)
				resumed.done("")
				check := r.started("bugs")
				assert.Equal(t, []core.ShellCommand{{Line: "make test"}}, check.Commands)
				check.done("")
				assert.Equal(t, statuses(done, interrupted, done, done), r.statuses("bugs"))
				assert.Len(t, r.posted(core.ResultNotice), 1)
			})
		})
	}
}

func TestARunWhoseJobIsGoneCanDoAllThatItCould(t *testing.T) {
	withEngine(t, noProse+`
jobs:
  a: {schedule: daily 05:00, prompt: A., lock: repo, mail_to: [desk], approval_timeout: 1h, timezone: Asia/Tokyo}
  b: {schedule: daily 20:00, prompt: B., lock: repo}`, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		a := r.started("a")
		r.reload(noProse)
		assert.Empty(t, r.starts(), "the lock still holds")

		assert.True(t, a.ask("make").Deadline.Equal(r.clock.Now().Add(time.Hour)))
		a.child(core.ChildCall{}).done("")
		a.use(core.ToolCall{SendMail: &core.MailCall{To: "desk", Text: "Hello."}})
		a.use(core.ToolCall{FollowUp: &core.FollowUpCall{In: 2 * time.Hour, Prompt: "Look again."}})
		a.fail(core.FailedProvider)
		r.wait(time.Minute)
		retry := r.started("a")
		assert.Equal(t, "Asia/Tokyo", retry.Brief.Now.Location().String())
		retry.end(core.Ending{Status: done, Notes: &core.NoteParts{ToDecide: []string{"Ship it?"}}})

		r.started("b").fail(core.FailedOther)
		assert.Len(t, r.posted(core.ResultNotice), 1)
		tasks, err := r.Tasks()
		require.NoError(t, err)
		require.Len(t, tasks, 2)
		assert.Equal(t, "Ship it?", tasks[0].Title)

		r.restartAfter(2 * time.Hour)
		followUp := r.started("a")
		assert.Equal(t, "Look again.", followUp.Prompt)
		followUp.done("")
		_, err = r.Reply(owner, followUp.id, "Why?")
		require.NoError(t, err)
		assert.Equal(t, "Why?", r.started("a").Prompt)
	})
}

func TestOnlyWhatMakesAJobSaferReachesASquadThatHasBegun(t *testing.T) {
	const (
		first  = "{prompt: One., deny: [Write]}"
		second = "{prompt: Two., allow: [Edit, WebFetch], deny: [Glob]}"
		common = "allow: [WebSearch]\n"
	)
	all := []string{"WebSearch", "Edit", "WebFetch"}
	for name, test := range map[string]struct {
		config           string
		allow, ask, deny []string
	}{
		"the job is removed": {config: common + noProse, allow: all, deny: []string{"Glob"}},
		"the job is removed, and the common rules change": {
			config: noProse + "deny: [Bash]\nask: [Read]",
			allow:  []string{"Edit", "WebFetch"}, ask: []string{"Read"}, deny: []string{"Bash", "Glob"},
		},
		"the step gets looser and stricter": {
			config: common + teamOf("bugs", first, "{prompt: Two again., allow: [Edit, Bash], ask: [Read]}"),
			allow:  []string{"WebSearch", "Edit"}, ask: []string{"Read"}, deny: []string{"Glob"},
		},
		"the step moves": {
			config: common + teamOf("bugs", "{prompt: Two., allow: [Edit], deny: [Bash]}", first),
			allow:  []string{"WebSearch", "Edit"}, deny: []string{"Bash", "Glob"},
		},
		"another step gets stricter": {
			config: common + teamOf("bugs", "{prompt: One., deny: [Edit]}", second), allow: all, deny: []string{"Glob"},
		},
		"the job is renamed and gets stricter": {
			config: common + teamOf("errors", first, "{prompt: Two., allow: [Edit], deny: [Bash]}"),
			allow:  []string{"WebSearch", "Edit"}, deny: []string{"Bash", "Glob"},
		},
		"the step is removed, and the job gets stricter": {
			config: common + noProse + "jobs: {bugs: {deny: [Write], ask: [Read], steps: [{prompt: One.}]}}",
			allow:  []string{"WebSearch"}, ask: []string{"Read"}, deny: []string{"Write", "Glob"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, common+teamOf("bugs", first, second), func(t *testing.T, r *rig) {
				one := r.begin("bugs")
				r.reload(test.config)
				one.done("")
				two := r.started("bugs")
				for _, run := range []*liveRun{two, two.child(core.ChildCall{})} {
					assert.Equal(t, test.allow, texts(run.Rules.Allow))
					assert.Equal(t, test.ask, texts(run.Rules.Ask))
					assert.Equal(t, test.deny, texts(run.Rules.Deny))
				}
			})
		})
	}
}

func TestACommandThatIsMarkedWithAskWhileItIsQueuedIsAskedAbout(t *testing.T) {
	withEngine(t, teamOf("ship", lookStep, "{run: [build, deploy]}"), func(t *testing.T, r *rig) {
		look := r.begin("ship")
		r.reload(teamOf("ship", lookStep, "{run: [build, {ask: deploy}]}"))
		look.done("")
		assert.Equal(t, []core.ShellCommand{{Line: "build"}, {Line: "deploy", Ask: true}}, r.started("ship").Commands)
	})
}

func TestAReplyTakesItsStepFromTheConfigAsItIsNow(t *testing.T) {
	withEngine(t, bugsTeam, func(t *testing.T, r *rig) {
		look := r.begin("bugs")
		look.fail(core.FailedOther)
		r.reload(teamOf("bugs", mendStep, "{name: look, prompt: Look., allow: [WebFetch]}"))
		_, err := r.Reply(owner, look.id, "Why?")
		require.NoError(t, err)
		assert.Equal(t, []string{"WebFetch"}, texts(r.started("bugs").Rules.Allow))
	})
}

func TestWorkOutlastsItsProfile(t *testing.T) {
	withProfile := func(name string) string {
		return "agents: {" + name + ": {type: claude}}\n" + teamOf("bugs", lookStep, "{prompt: Mend., agent: "+name+"}")
	}
	t.Run("which is renamed", func(t *testing.T) {
		withEngine(t, withProfile("office"), func(t *testing.T, r *rig) {
			look := r.begin("bugs")
			r.reload(withProfile("work"))
			look.done("")
			assert.Equal(t, "work", r.started("bugs").Agent)
		})
	})
	t.Run("which comes back", func(t *testing.T) {
		withEngine(t, withProfile("office"), func(t *testing.T, r *rig) {
			look := r.begin("bugs")
			r.reload(noProse)
			look.done("")
			r.restartAfter(time.Hour)
			assert.Equal(t, statuses(done, queued), r.statuses("bugs"))
			assert.Equal(t, []string{"alert.profile_removed"}, r.alerts())
			r.reload(noProse + "agents: {office: {type: claude}}")
			assert.Equal(t, "office", r.started("bugs").Agent)
		})
	})
	t.Run("and no command runs twice", func(t *testing.T) {
		const jobs = "agents: {sh: {type: shell}}\njobs: {ship: {agent: sh, run: [deploy]}}"
		withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
			r.begin("ship")
			r.reload(noProse + "jobs: {ship: {run: [deploy]}}")
			r.restartAfter(0)
			assert.Equal(t, statuses(interrupted), r.statuses("ship"))
		})
	})
}

func TestADefinitionIsStoredWithoutSecrets(t *testing.T) {
	const (
		secret  = "Zq8Lw2Xv7Rt4Yp1Nk6Md3Hs9"
		profile = "agents: {office: {type: claude, env: {API_TOKEN: " + secret + "}}}\n"
		send    = "{run: ['send " + secret + "'], allow: ['Bash(send " + secret + ")']}"
	)
	withEngine(t, profile+teamOf("bugs", lookStep, send, send), func(t *testing.T, r *rig) {
		look := r.begin("bugs")
		var export bytes.Buffer
		require.NoError(t, r.store.(interface{ Export(io.Writer) error }).Export(&export))
		assert.Contains(t, export.String(), "send ")
		assert.NotContains(t, export.String(), secret)
		assert.NotContains(t, export.String(), base64.StdEncoding.EncodeToString([]byte(secret)))

		r.reload(profile + noProse)
		look.done("")
		second := r.started("bugs")
		assert.Equal(t, "send "+secret, second.Commands[0].Line)

		r.reload(noProse)
		second.done("")
		assert.Equal(t, statuses(done, done, failed), r.statuses("bugs"))
		assert.Contains(t, r.runs("bugs")[2].Reason.Error(), "error.secret_gone")
	})
}

func TestADefinitionIsSharedAndExpiresWithItsLastSquad(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		definitions := func() int {
			return storagetest.Read(t, r.store, func(tx *core.Tx) int {
				return len(core.Page(tx.Definitions().All(), 0, 9))
			})
		}
		r.begin("fixer").done("")
		r.begin("fixer").done("")
		assert.Equal(t, 1, definitions())
		r.reload(strings.Replace(nightly, "Fix.", "Mend.", 1))
		r.begin("fixer")
		assert.Equal(t, 2, definitions())

		r.wait(time.Minute)
		_, err := r.ReportNow(owner)
		require.NoError(t, err)
		require.NoError(t, retention.ExpireRecords(r.store, r.clock.Now()))
		assert.Equal(t, 1, definitions())
	})
}

func TestAJobThatIsAbsentForAMomentForgetsNoSlot(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile, back string
		want            core.RunStatus
	}{
		"back in time to run": {noProse, "20:05", running},
		"back too late":       {noProse, "20:40", missed},
		"without a schedule":  {noProse + "jobs: {fixer: {prompt: Fix.}}", "20:05", running},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, nightly, func(t *testing.T, r *rig) {
				r.waitUntil("19:59")
				r.reload(test.meanwhile)
				r.restartAfter(0)
				r.waitUntil(test.back)
				r.reload(nightly)
				require.Equal(t, statuses(test.want), r.statuses("fixer"))
				assert.Equal(t, test.want == missed, r.runs("fixer")[0].Reason.ID == "missed.absent")
			})
		})
	}
}

func TestALockHoldsAcrossAReloadThatChangesIt(t *testing.T) {
	jobs := func(lockOfA, lockOfB string) string {
		return noProse + "jobs: {a: {run: [x]" + lockOfA + "}, b: {run: [x]" + lockOfB + "}}"
	}
	for name, test := range map[string]struct{ before, after string }{
		"respelled":      {jobs(", lock: Repo", ""), jobs("", ", lock: REPO")},
		"renamed":        {jobs(", lock: repo", ", lock: repo"), jobs(", lock: checkout", ", lock: checkout")},
		"added":          {jobs("", ""), jobs(", lock: repo", ", lock: repo")},
		"holder removed": {jobs(", lock: repo", ""), noProse + "jobs: {b: {run: [x], lock: repo}}"},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, test.before, func(t *testing.T, r *rig) {
				a := r.begin("a")
				r.reload(test.after)
				_, err := r.RunJob(owner, "b")
				require.NoError(t, err)
				require.Empty(t, r.starts())
				a.done("")
				r.started("b")
			})
		})
	}
}

func TestARunThatWasStoredWithoutADefinitionTakesItsJobFromTheConfig(t *testing.T) {
	withEngine(t, bugsTeam, func(t *testing.T, r *rig) {
		r.crash()
		storagetest.Write(t, r.store, func(tx *core.Tx) {
			for job, status := range map[string]core.RunStatus{"bugs": running, "gone": queued} {
				tx.AddRun(core.Run{
					Job: job, Cause: core.BySchedule, Status: status, Created: r.clock.Now(),
					Agent: r.live.Current().Jobs[0].Steps[1].Agent, Step: 1, Steps: 3,
				})
			}
			tx.JobStates().Put(core.JobState{Job: "bugs", Failures: 2})
		})
		r.boot()
		mend := r.started("bugs")
		assert.Equal(t, "Mend.", mend.Prompt)
		assert.Equal(t, []string{"Edit"}, texts(mend.Rules.Allow))
		mend.done("")
		check := r.started("bugs")
		check.done("")
		assert.Equal(t, statuses(interrupted, done, done), r.statuses("bugs"))
		assert.Equal(t, 2, check.stored().EndsStreak)
		assert.Equal(t, "skip.job_gone", r.runs("gone")[0].Reason.ID)
	})
}

func TestARenamedJobWaitsForTheSquadOfItsOldName(t *testing.T) {
	const steps = "steps: [{run: make}, {run: make install}]"
	withEngine(t, noProse+"jobs:\n  build: {"+steps+"}", func(t *testing.T, r *rig) {
		first := r.begin("build")
		r.reload(noProse + "jobs:\n  compile: {lock: tree, " + steps + "}\n  clean: {lock: tree, run: make clean}")
		for _, job := range []string{"compile", "clean"} {
			_, err := r.RunJob(owner, job)
			require.NoError(t, err)
		}
		require.Empty(t, r.starts())
		first.done("")
		r.started("build").done("")
		r.started("compile")
	})
}

func TestAPauseOfARenamedJobHoldsTheFollowUpsOfItsOldName(t *testing.T) {
	withEngine(t, noProse+"jobs: {fixer: {dir: ., prompt: Fix.}}", func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.use(core.ToolCall{FollowUp: &core.FollowUpCall{Prompt: "Look again.", In: time.Minute}})
		run.done("")
		r.reload(noProse + "jobs: {mender: {dir: ., prompt: Fix.}}")
		require.NoError(t, r.Pause(owner, "mender"))
		r.wait(2 * time.Minute)
		assert.Empty(t, r.starts())
		assert.Equal(t, "skip.paused", r.runs("fixer")[1].Reason.ID)
	})
}
