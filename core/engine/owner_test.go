package engine_test

import (
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/txn"
)

// The rig takes an owner's commands through core/api, and gives back what is stored.

func call[In, Out any](r *rig, by core.Actor, op api.Op[In, Out], input In) (Out, error) {
	service := &api.Service{Engine: r.Engine, Live: r.live, Mailbox: r.Engine}
	return op.Call(r.t.Context(), service, api.Caller{Role: api.AsOwner, Actor: by}, input)
}

func number[ID ~uint64](id ID) string { return strconv.FormatUint(uint64(id), 10) }

func (r *rig) FindRun(id core.RunID) (run core.Run, err error) {
	require.NoError(r.t, r.View(func(tx *txn.Tx) error {
		run, err = tx.Run(id)
		return nil
	}))
	return run, err
}

func (r *rig) storedRun(started api.Started, err error) (core.Run, error) {
	if err != nil {
		return core.Run{}, err
	}
	return r.FindRun(started.ID)
}

func (r *rig) RunJob(by core.Actor, job string) (api.Started, error) {
	return call(r, by, api.StartJob, job)
}

func (r *rig) Ask(by core.Actor, job, text string) (core.Run, error) {
	return r.storedRun(call(r, by, api.Ask, api.Prompt{To: job, Text: text}))
}

func (r *rig) Reply(by core.Actor, run core.RunID, text string) (core.Run, error) {
	return r.storedRun(call(r, by, api.Reply, api.Prompt{To: run.String(), Text: text}))
}

func (r *rig) Continue(by core.Actor, run core.RunID) (core.Run, error) {
	return r.storedRun(call(r, by, api.Continue, run.String()))
}

func (r *rig) AllowAndContinue(by core.Actor, request core.RequestID) (core.Run, error) {
	return r.storedRun(call(r, by, api.AllowAndContinue, string(request)))
}

func (r *rig) Answer(by core.Actor, request core.RequestID, answer core.Answer) (core.Request, error) {
	_, err := call(r, by, api.AnswerRequest, api.Answer{ID: string(request), Answer: answer})
	return r.request(request), err
}

func (r *rig) Pause(by core.Actor, job string) error {
	_, err := call(r, by, api.Pause, job)
	return err
}

func (r *rig) Resume(by core.Actor, job string) error {
	_, err := call(r, by, api.Resume, job)
	return err
}

// Stop returns without waiting, since the test plays the runner and has yet to end the run.
func (r *rig) Stop(by core.Actor, id core.RunID) (stopping engine.Stopping, err error) {
	err = r.Execute(by, func(tx *txn.Tx) error {
		run, err := tx.Run(id)
		if err == nil {
			stopping, err = r.Engine.Stop(tx, by, run)
		}
		return err
	})
	return stopping, err
}

func (r *rig) Decide(by core.Actor, task core.TaskID, choice core.Choice, note string) (api.Task, error) {
	return call(r, by, api.Decide, api.Decision{ID: number(task), Choice: choice, Note: note})
}

func (r *rig) Status() (api.Status, error) { return call(r, owner, api.GetStatus, api.None{}) }

func (r *rig) Pending() ([]api.Request, error) { return call(r, owner, api.ListPending, api.None{}) }

func (r *rig) Tasks() ([]core.Task, error) {
	return core.Read(r.store, func(tx *core.Tx) []core.Task { return slices.Collect(tx.Tasks().In(core.OpenTasks)) })
}
