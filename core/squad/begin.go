// Package squad is the life of runs: how a squad begins, what a run is given when it starts, and
// what follows when it ends.
package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/gate"
	"github.com/veglia-bot/veglia/core/scene"
	"github.com/veglia-bot/veglia/core/scheduler"
)

// newRun is a queued run of one of a job's steps, not yet stored.
func newRun(s *scene.Scene, job *core.Job, cause core.Cause, step int) core.Run {
	return core.Run{
		Job: job.Name, Cause: cause, Status: core.RunQueued, Created: s.Now,
		Step: step, Name: job.Steps[step].Name, Agent: job.Steps[step].Agent, Model: job.Steps[step].Model,
		NotAfter: windowEnd(job, s.Now),
	}
}

func windowEnd(job *core.Job, from time.Time) time.Time {
	if job.CatchUp {
		return time.Time{}
	}
	return from.Add(job.Window)
}

// wholeJob is the first run of a squad that goes through all of a job's steps.
func wholeJob(s *scene.Scene, job *core.Job, cause core.Cause, slot time.Time) core.Run {
	run := newRun(s, job, cause, 0)
	if len(job.Steps) > 1 {
		run.Steps = len(job.Steps)
	}
	if run.Slot = slot; !slot.IsZero() {
		run.NotAfter = windowEnd(job, slot)
	}
	return run
}

// ClaimSlots deals with the slots of a job that have come, and returns the instant up to which
// they are now claimed. The claim and the run commit together, so a slot never gives two runs.
func ClaimSlots(s *scene.Scene, job *core.Job) time.Time {
	state := s.JobState(job.Name)
	due := scheduler.Review(job.Schedule, state.Claimed, s.Now, job.CatchUp)
	state.Claimed = due.Claimed
	s.JobStates().Put(state)

	if due.Missed > 0 {
		missed := wholeJob(s, job, core.BySchedule, due.LastMissed)
		if due.Missed > 1 {
			missed.Slots = due.Missed
		}
		ending := core.Ending{Status: core.RunMissed, Reason: core.Say("missed.away")}
		if s.Pause().Get().Covers(job.Name) {
			ending = core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.paused")}
		}
		End(s, s.AddRun(missed), ending)
	}
	if !due.Run.IsZero() {
		cause := core.BySchedule
		if due.Late {
			cause = core.ByCatchUp
		}
		beginSlot(s, job, wholeJob(s, job, cause, due.Run))
	}
	return due.Claimed
}

func beginSlot(s *scene.Scene, job *core.Job, run core.Run) {
	for waiting := range s.Runs().In(core.UnfinishedRunsOfJob(job.Name)) {
		// With catch_up there is no window, so a wait is ended by the next slot instead.
		outdated := job.CatchUp && waiting.Parent == 0 && (waiting.Cause == core.ByReset || waiting.Reason.Is(gate.HostAway))
		if waiting.Status == core.RunQueued && outdated {
			End(s, waiting, core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.replaced")})
		}
	}
	if gate.IsAtWork(s, job.Name) {
		End(s, s.AddRun(run), core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.still_running")})
		return
	}
	begin(s, run)
}

// begin queues a whole job, and with it the unscheduled jobs that come after it.
func begin(s *scene.Scene, run core.Run) core.Run {
	run = s.AddRun(run)
	for _, follower := range s.Config.Followers(run.Job) {
		if follower.Schedule != nil || !gate.IsOurs(s.Config, follower) {
			continue
		}
		switch {
		case gate.IsAtWork(s, follower.Name):
		case run.Slot.IsZero():
			begin(s, wholeJob(s, follower, core.ByAfter, time.Time{}))
		// One that waits for several jobs runs once a night, not once for each of them.
		case len(follower.After) == 1 || !hasFollowedTonight(s, follower):
			begin(s, wholeJob(s, follower, core.ByAfter, s.Now))
		}
	}
	return run
}

// hasFollowedTonight leaves out what the owner started by hand, which must not cost the job its night.
func hasFollowedTonight(s *scene.Scene, follower *core.Job) bool {
	for run := range s.Runs().NewestIn(core.RunsOfJob(follower.Name)) {
		if s.Now.Sub(run.Created) >= gate.NightLength {
			break
		}
		if run.Cause == core.ByAfter && !run.Slot.IsZero() {
			return true
		}
	}
	return false
}

// checkMayBegin gives the owner at once the answer that the gate would give later.
func checkMayBegin(s *scene.Scene, job *core.Job) error {
	pause := s.Pause().Get()
	switch {
	case pause.All:
		return core.Say("error.paused")
	case pause.Covers(job.Name):
		return core.Say("error.job_paused").With("Job", job.Name)
	case !gate.IsOurs(s.Config, job):
		return core.Say("error.other_host").With("Job", job.Name).With("Host", job.Hosts[0])
	}
	return nil
}

// BeginByHand queues a job now, unattended.
func BeginByHand(s *scene.Scene, by core.Actor, job *core.Job) (core.Run, error) {
	if err := checkMayBegin(s, job); err != nil {
		return core.Run{}, err
	}
	if gate.IsAtWork(s, job.Name) {
		return core.Run{}, core.Say("error.still_running").With("Job", job.Name)
	}
	if first := job.Steps[0]; first.Prompt == "" && len(first.Commands) == 0 {
		return core.Run{}, core.Say("error.no_prompt").With("Job", job.Name)
	}
	run := wholeJob(s, job, core.ByHand, time.Time{})
	run.Origin = by.Chat
	return begin(s, run), nil
}

// BeginAsk queues an attended squad with the first of a job's agents that is a model.
func BeginAsk(s *scene.Scene, by core.Actor, job *core.Job, errand core.Errand) (core.Run, error) {
	step := ModelStep(s, job)
	if step < 0 {
		return core.Run{}, core.Say("error.shell_job").With("Job", job.Name)
	}
	return beginAttended(s, by, job, newRun(s, job, core.ByAsk, step), errand)
}

// ModelStep is the position of a job's first step that can be talked to, or -1.
func ModelStep(s *scene.Scene, job *core.Job) int {
	return slices.IndexFunc(job.Steps, func(step core.Step) bool { return !s.IsShell(step.Agent) })
}

// BeginReply queues an attended squad that goes on with a run's conversation.
func BeginReply(s *scene.Scene, by core.Actor, to core.Run, errand core.Errand) (core.Run, error) {
	job, err := jobOf(s, to)
	if err != nil {
		return core.Run{}, err
	}
	if to.Session == "" || to.Parent != 0 {
		return core.Run{}, core.Say("error.no_conversation")
	}
	run := newRun(s, job, core.ByReply, to.Step)
	run.Agent, run.Model, run.Host, run.Session = to.Agent, to.Model, to.Host, to.Session
	return beginAttended(s, by, job, run, errand)
}

func beginAttended(s *scene.Scene, by core.Actor, job *core.Job, run core.Run, errand core.Errand) (core.Run, error) {
	if err := checkMayBegin(s, job); err != nil {
		return core.Run{}, err
	}
	if errand.Prompt == "" && len(errand.Files) == 0 {
		return core.Run{}, core.Say("error.no_text")
	}
	run.Attended, run.Origin, run.Errand = true, by.Chat, errand
	run = s.AddRun(run)
	if !run.Origin.IsZero() {
		s.PostAbout(run, core.Notice{Kind: core.ProgressNotice})
	}
	return run, nil
}

// jobOf finds a run's job, if it still has the run's step.
func jobOf(s *scene.Scene, run core.Run) (*core.Job, error) {
	job, found := s.Config.Job(run.Job)
	if !found || run.Step >= len(job.Steps) {
		return nil, core.Say("error.no_job").With("Job", run.Job)
	}
	return job, nil
}
