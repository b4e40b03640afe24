package daemon

import (
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/locales"
)

// configCondition names the condition that is set while the file has been refused and the daemon runs on
// an older config.
const configCondition = "config"

// timeToCorrect leaves out of the report a mistake in the config that the owner puts right while still editing.
const timeToCorrect = 15 * time.Minute

// reload puts a config that was read again in force. If it cannot, the owner is told and the old config stays.
func (d *Daemon) reload(next *config.Config, err error) {
	if err == nil {
		err = checkReloadable(d.live.Current(), next)
	}
	if err != nil {
		refuseConfig(d.troubles, err)
		return
	}
	replaced := d.putInForce(next)
	trackWarnings(d.troubles, next, replaced.Warnings)
	d.announceRemoved(replaced.JobsRemovedIn(next))
}

// putInForce replaces the config, and gives the one before.
func (d *Daemon) putInForce(next *config.Config) *config.Config {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	current := d.live.Current()
	d.live.Replace(next)
	d.troubles.Clear(configCondition)
	d.Engine.Wake()
	d.outbox.Wake()
	d.channels.reloaded.Wake()
	d.level.reloaded.Wake()
	d.web.Reloaded()
	slog.Info("reloaded the config", "jobs", len(next.Jobs))
	return current
}

func checkReloadable(current, next *config.Config) error {
	var key string
	switch {
	case current.DataDir != next.DataDir:
		key = "data_dir"
	case !reflect.DeepEqual(current.NATS, next.NATS):
		key = "nats"
	case !reflect.DeepEqual(current.Assistant, next.Assistant):
		key = "assistant"
	default:
		return nil
	}
	return core.Say("daemon.needs_restart").With("Key", key)
}

// refuseConfig alerts at once, since whoever saved the file is awake and should know before going to bed.
func refuseConfig(troubles *trouble.Tracker, err error) {
	problem := core.Say("daemon.bad_config").WithPhrase("Problem", config.PhraseOf(err))
	troubles.Set(trouble.Condition{Name: configCondition, Trouble: problem, Alert: true, Grace: timeToCorrect})
}

// trackWarnings keeps in the status what makes a job fail until the owner puts it right: a prompt file that cannot be
// read, or a folder that cannot be used. Any other warning may be about something that was meant, so the owner
// is told of it once, and not again while it is among the known ones.
func trackWarnings(troubles *trouble.Tracker, cfg *config.Config, known []config.Problem) {
	faults := slices.Clone(cfg.Unreadable)
	var doubts []config.Problem
	for _, warning := range cfg.Warnings {
		if warning.FailsWork {
			faults = append(faults, warning)
		} else if !slices.ContainsFunc(known, warning.SaysTheSameAs) {
			doubts = append(doubts, warning)
		}
	}
	if len(doubts) > 0 {
		list := config.PhraseOf(&config.Invalid{Problems: doubts})
		troubles.Tell(core.Say("daemon.config_warning").WithPhrase("Problem", list))
	}
	condition := trouble.Condition{Name: "config files", Grace: timeToCorrect}
	if len(faults) > 0 {
		list := config.PhraseOf(&config.Invalid{Problems: faults})
		condition.Trouble = core.Say("daemon.jobs_cannot_work").WithPhrase("Problem", list)
	}
	troubles.Set(condition)
}

// announceRemovedWhileDown tells of the scheduled jobs that the last daemon had and this one has not. It must be
// called before the engine's first pass, which notes that they are gone.
func (d *Daemon) announceRemovedWhileDown() {
	var removed []string
	if err := d.Store.View(func(tx *core.Tx) error {
		for state := range tx.JobStates().All() {
			_, found := d.live.Current().Job(state.Job)
			if !found && state.Schedule != "" && state.Absent.IsZero() {
				removed = append(removed, state.Job)
			}
		}
		return nil
	}); err != nil {
		d.troubles.Record(config.PhraseOf(err))
	}
	d.announceRemoved(removed)
}

func (d *Daemon) announceRemoved(jobs []string) {
	const maxNamed = 10
	if len(jobs) == 0 {
		return
	}
	named := strings.Join(jobs[:min(len(jobs), maxNamed)], ", ")
	removed := core.Say("daemon.jobs_removed").With("Path", d.live.Current().Path)
	if more := len(jobs) - maxNamed; more > 0 {
		removed = removed.WithPhrase("Jobs", core.Say("daemon.and_more_jobs").With("Jobs", named).Counting(more))
	} else {
		removed = removed.With("Jobs", named)
	}
	d.troubles.Tell(removed)
}

func inEnglish(phrase core.Phrase) string { return locales.For(core.Preferences{}).Say(phrase) }
