package daemon

import (
	"log/slog"
	"reflect"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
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
		d.refuseConfig(err)
		return
	}
	d.live.Replace(next)
	d.Engine.ClearCondition(configCondition)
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

func (d *Daemon) refuseConfig(err error) {
	trouble := core.Say("daemon.bad_config").WithPhrase("Problem", config.PhraseOf(err))
	slog.Error(inEnglish(trouble))
	isTold := func(c engine.Condition) bool { return c.Trouble.Error() == trouble.Error() }
	if !slices.ContainsFunc(d.Engine.Conditions(), isTold) {
		d.Engine.SetCondition(engine.Condition{Name: configCondition, Trouble: trouble})
		// Whoever saved the file is awake, and should know before going to bed.
		d.Engine.Alert(trouble, core.Urgent)
	}
}

func logWarnings(cfg *config.Config) {
	for _, warning := range cfg.Warnings {
		slog.Warn(inEnglish(warning.Phrase()))
	}
}

func inEnglish(phrase core.Phrase) string { return locales.For(core.Preferences{}).Say(phrase) }
