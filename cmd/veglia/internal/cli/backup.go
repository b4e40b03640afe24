package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

type backupResult struct {
	File string `json:"file"`
	// Kept is the folder with what a restore replaced.
	Kept string `json:"kept,omitempty"`
}

func (a *app) backupCommands() []*cobra.Command {
	return []*cobra.Command{a.backupCommand(), a.restoreCommand()}
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup [FILE]", Short: "Save the records, logs and files as one zip file, while the daemon runs or not",
		Args: cobra.MaximumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			path, err := filepath.Abs(cmp.Or(optional(args), "."))
			if err != nil {
				return err
			}
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				path = filepath.Join(path, time.Now().Format("veglia-2006-01-02-150405.zip"))
			}
			_, err = control.CallLong(ctx, a.client, api.Backup, path, nil)
			if errors.Is(err, control.ErrNoDaemon) {
				err = a.backUpWithoutDaemon(path)
			}
			if err != nil {
				return err
			}
			return a.confirm(backupResult{File: path}, core.Say("backup.written").With("File", path))
		}),
	}
}

func (a *app) backUpWithoutDaemon(path string) error {
	if !backup.HasBeenUsed(a.config) {
		return core.Say("backup.nothing").With("Dir", a.config.DataDir)
	}
	store, err := backup.OpenStore(a.config)
	if err != nil {
		return err
	}
	return errors.Join(backup.Write(store, a.config, path), store.Close())
}

func (a *app) restoreCommand() *cobra.Command {
	var empty bool
	command := &cobra.Command{
		Use: "restore FILE", Short: "Bring a backup back, while no daemon runs; what is there now is kept aside",
		Args: func(command *cobra.Command, args []string) error {
			if empty {
				return cobra.NoArgs(command, args)
			}
			return cobra.ExactArgs(1)(command, args)
		},
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			// The locks do not show a daemon whose data folder was deleted.
			if _, err := control.Call(ctx, a.client, api.GetStatus, api.None{}); err == nil {
				return backup.ErrDaemonRunning
			}
			var restored backup.Restored
			var err error
			if empty {
				restored, err = backup.StartEmpty(a.config, time.Now())
			} else {
				restored, err = backup.Restore(a.config, args[0], time.Now())
			}
			if err != nil {
				return err
			}
			return a.show(backupResult{optional(args), restored.Kept}, func() { a.sayRestored(restored) })
		}),
	}
	command.Flags().BoolVar(&empty, "empty", false, "start again with an empty store, and give no FILE")
	return command
}

func (a *app) sayRestored(restored backup.Restored) {
	a.say(core.Say("backup.restored").With("Dir", a.config.DataDir))
	for _, consequence := range restored.Consequences {
		a.say(consequence)
	}
	if restored.Kept != "" {
		a.say(core.Say("backup.kept").With("Dir", restored.Kept))
	}
}
