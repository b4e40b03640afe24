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
	"github.com/veglia-bot/veglia/storage"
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
	if _, err := os.Stat(a.config.StoreDir()); err != nil {
		return core.Say("backup.nothing").With("Dir", a.config.DataDir)
	}
	store, err := storage.Open(a.config.StoreDir())
	if err != nil {
		return err
	}
	return errors.Join(backup.Write(store, a.config, path), store.Close())
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Bring a backup back, while no daemon runs; what is there now is kept aside",
		Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(_ context.Context, args []string) error {
			kept, err := backup.Restore(a.config, args[0])
			if err != nil {
				return err
			}
			return a.show(backupResult{args[0], kept}, func() {
				a.say(core.Say("backup.restored").With("Dir", a.config.DataDir))
				if kept != "" {
					a.say(core.Say("backup.kept").With("Dir", kept))
				}
			})
		}),
	}
}
