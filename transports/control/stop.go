package control

import (
	"context"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/locales"
)

// Stopped is the outcome of a stop.
type Stopped struct {
	// Runs counts those that were queued or live.
	Runs int `json:"stopped"`
	// Unconfirmed names the machines where some run is not known to have ended.
	Unconfirmed []string `json:"unconfirmed"`
}

var (
	opPause   = operation[string, nothing]{"pause", ownerAndAssistant}
	opResume  = operation[string, core.Pause]{"resume", ownerAndAssistant}
	opStop    = operation[string, Stopped]{"stop", ownerAndAssistant}
	opStopAll = operation[nothing, Stopped]{"stopall", ownerAndAssistant}
)

// Pause keeps new squads from beginning: those of one job, or of all when job is empty.
func (c *Client) Pause(ctx context.Context, job string) error {
	_, err := ask(ctx, c, opPause, job)
	return err
}

// Resume undoes Pause, and gives what is still paused.
func (c *Client) Resume(ctx context.Context, job string) (core.Pause, error) {
	return ask(ctx, c, opResume, job)
}

// Stop ends a run and all under it, and returns once their processes are gone. A job's name means
// its live run, or else its queued one.
func (c *Client) Stop(ctx context.Context, numberOrJob string) (Stopped, error) {
	return ask(ctx, c, opStop, numberOrJob)
}

// StopAll pauses, ends every squad, and returns once their processes are gone.
func (c *Client) StopAll(ctx context.Context) (Stopped, error) {
	return ask(ctx, c, opStopAll, nothing{})
}

func (s *Server) handleStops(d *Daemon) {
	handle(s, opPause, func(c *call, job string) (nothing, error) { return nothing{}, d.Engine.Pause(c.actor, job) })
	handle(s, opResume, func(c *call, job string) (core.Pause, error) {
		if err := d.Engine.Resume(c.actor, job); err != nil {
			return core.Pause{}, err
		}
		status, err := d.Engine.Status()
		return status.Pause, err
	})
	handleOne(s, opStop, stoppedRecord, func(c *call, typed string) (engine.Stopped, error) {
		run, err := d.findRun(typed,
			func(run core.Run) bool { return run.Status.IsLive() },
			func(run core.Run) bool { return run.Status == core.RunQueued })
		if err != nil {
			return engine.Stopped{}, err
		}
		stopping, err := d.Engine.Stop(c.actor, run.ID)
		if err != nil {
			return engine.Stopped{}, err
		}
		return stopping.Wait(c.ctx), nil
	})
	handleOne(s, opStopAll, stoppedRecord, func(c *call, _ nothing) (engine.Stopped, error) {
		stopping, err := d.Engine.StopAll(c.actor)
		stopped := stopping.Wait(c.ctx)
		if err != nil {
			err = core.Say("control.pause_unsaved").WithPhrase("Cause", config.PhraseOf(err))
		}
		return stopped, err
	})
}

func stoppedRecord(_ locales.Printer, stopped engine.Stopped) Stopped {
	return Stopped{stopped.Runs, append([]string{}, stopped.Unconfirmed...)}
}
