package daemon

import (
	"log/slog"
	"reflect"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/locales"
)

// configCondition names the condition that is set while the file has been refused and the daemon runs on
// an older config.
const configCondition = "config"

// reload puts the file in force. If it cannot, the owner is told and the old config stays.
func (d *Daemon) reload() {
	current := d.live.Current()
	next, err := current.Reload()
	if err == nil {
		err = checkReloadable(current, next)
	}
	if err != nil {
		refuseConfig(d.troubles, err)
		return
	}
	d.live.Replace(next)
	d.troubles.Clear(configCondition)
	d.Engine.Wake()
	d.outbox.Wake()
	d.channels.reloaded.Wake()
	slog.Info("reloaded the config", "jobs", len(next.Jobs))
	logWarnings(next)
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

// refuseConfig alerts at once, since whoever saved the file is awake and should know before going to bed. A
// mistake that they then put right is left out of the report.
func refuseConfig(troubles *trouble.Tracker, err error) {
	const timeToCorrect = 15 * time.Minute
	problem := core.Say("daemon.bad_config").WithPhrase("Problem", config.PhraseOf(err))
	troubles.Set(trouble.Condition{Name: configCondition, Trouble: problem, Alert: true, Grace: timeToCorrect})
}

func logWarnings(cfg *config.Config) {
	for _, warning := range cfg.Warnings {
		slog.Warn(inEnglish(warning.Phrase()))
	}
}

func inEnglish(phrase core.Phrase) string { return locales.For(core.Preferences{}).Say(phrase) }
