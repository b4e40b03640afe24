package main

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

var fullTrial = flag.Bool("full-trial", false, "try the link between machines with 10,000 messages and 200 runs")

// trial is a daemon and two workers, each writing to the next and watching its own mail.
type trial struct {
	*testing.T
	fleet              *nighttest.Fleet
	home, office, barn *nighttest.Machine
	// allowed is how many messages each machine may have sent by now. sent is how many all of them have sent.
	allowed, sent atomic.Int64
	// starts counts each job's lines in the workers' folders, and ended the runs, up to the last round.
	starts map[string]int
	ended  map[core.RunStatus]int
}

func TestNothingIsLostOrStartedTwiceWhileEverythingFailsInTurn(t *testing.T) {
	t.Parallel()
	// Each round has one slot of each job, some messages from each machine, and one failure.
	rounds, messages := 7, 25
	if *fullTrial {
		rounds, messages = 40, 84
	}
	jobs, config := []string{"office", "office", "barn", "barn", "[office, barn]"}, "jobs:"
	for i, hosts := range jobs {
		config += fmt.Sprintf("\n  job%d: {schedule: every 1h, catch_up: true, host: %s, dir: app, "+
			"run: ['echo job%[1]d >> starts', sleep 0.1]}", i, hosts)
	}
	tr := &trial{
		T:      t,
		fleet:  nighttest.NewFleet(t, "office", "barn"),
		starts: map[string]int{},
		ended:  map[core.RunStatus]int{},
	}
	tr.home = tr.fleet.Daemon(longLease, config)
	began := nighttest.At("2027-03-01 00:30")
	tr.home.StartAt(began)
	tr.office, tr.barn = tr.fleet.Worker("office", ""), tr.fleet.Worker("barn", "")
	machines := []*nighttest.Machine{tr.home, tr.office, tr.barn}

	var writers sync.WaitGroup
	ctx, giveUp := context.WithCancel(t.Context())
	defer writers.Wait()
	defer giveUp()
	var watchers []*nighttest.Process
	for i, machine := range machines {
		watchers = append(watchers, machine.Spawn("mail", "watch", fmt.Sprint("box", i)))
		tr.home.Veglia("mail", "send", fmt.Sprint("box", i), "0")
		watchers[i].WaitOutput("owner: 0")
		writers.Go(tr.writer(ctx, machine, fmt.Sprint("box", (i+1)%len(machines)), rounds*messages))
	}

	failures := tr.failures()
	for round := range rounds {
		tr.allowed.Add(int64(messages))
		tr.home.SetClock(began.Add(time.Duration(round)*time.Hour + 30*time.Minute))
		tr.waitSent((round*messages + messages/8) * len(machines))
		failures[round%len(failures)]()
		tr.waitSent((round + 1) * messages * len(machines))
		tr.home.Eventually("the round's runs to end", func() bool {
			status := tr.home.Status()
			return status.Running+status.Queued == 0 && len(tr.home.Runs("")) >= (round+1)*len(jobs)
		})
		tr.checkRound(len(jobs), round)
	}

	for _, watcher := range watchers {
		tr.checkMail(watcher, rounds*messages)
	}
	t.Logf("%d messages; runs: %v", tr.sent.Load(), tr.ended)
}

func (tr *trial) failures() []func() {
	// Each lasts until some messages have been written in spite of it, or all of the round's.
	keepFailing := func() { tr.waitSent(int(min(tr.sent.Load()+10, 2*tr.allowed.Load()))) }
	restart := func(worker *nighttest.Machine) func() {
		return func() {
			worker.Worker().Kill()
			keepFailing()
			worker.StartWorker()
		}
	}
	cut := func(machine *nighttest.Machine) func() {
		return func() {
			machine.Link.Freeze()
			keepFailing()
			machine.Link.Cut()
			keepFailing()
			machine.Link.Restore()
		}
	}
	return []func(){
		func() {
			tr.fleet.KillServer()
			keepFailing()
			tr.fleet.StartServer()
		},
		func() {
			tr.home.Daemon().Kill()
			keepFailing()
			tr.home.StartAt(tr.home.Now())
		},
		restart(tr.office), restart(tr.barn), cut(tr.office), cut(tr.barn), cut(tr.home),
	}
}

func (tr *trial) waitSent(count int) {
	tr.home.Eventually(fmt.Sprint(count, " messages to be sent"), func() bool { return tr.sent.Load() >= int64(count) })
}

// writer sends numbered messages, trying again with the same key as a careful sender would.
func (tr *trial) writer(ctx context.Context, machine *nighttest.Machine, to string, count int) func() {
	client := machine.Client()
	return func() {
		for number := int64(1); number <= int64(count) && ctx.Err() == nil; {
			text := strconv.FormatInt(number, 10)
			if number <= tr.allowed.Load() {
				mail := api.NewMail{Key: to + text, To: to, Text: text}
				if _, err := control.Call(ctx, client, api.SendMail, mail); err == nil {
					number++
					tr.sent.Add(1)
					continue
				}
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func (tr *trial) checkMail(watcher *nighttest.Process, count int) {
	watcher.WaitOutput(fmt.Sprintf("owner: %d\n", count))
	var want, got []string
	for number := range count + 1 {
		want = append(want, strconv.Itoa(number))
	}
	for line := range strings.Lines(watcher.Output()) {
		got = append(got, strings.Fields(line)[2])
	}
	require.Equal(tr, want, got)
}

// checkRound checks that each slot has one run, which started once. A worker that is killed may cut
// a run short before its command begins.
func (tr *trial) checkRound(jobs, round int) {
	lines := tr.office.ReadFile("app/starts") + tr.barn.ReadFile("app/starts")
	for i := range jobs {
		job := fmt.Sprint("job", i)
		runs, starts := tr.home.Runs(job), strings.Count(lines, job)-tr.starts[job]
		require.Len(tr, runs, round+1, job)
		if last := runs[round]; last.Status == core.RunInterrupted {
			assert.Contains(tr, last.Reason, "ended in the middle of the run")
			assert.LessOrEqual(tr, starts, 1, "%+v", last)
		} else {
			assert.Equal(tr, core.RunDone, last.Status, "%+v", last)
			assert.Equal(tr, 1, starts, "%+v", last)
		}
		tr.starts[job] += starts
		tr.ended[runs[round].Status]++
	}
}
