package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/transports/console"
	"github.com/veglia-bot/veglia/transports/control"
)

const (
	testJob = "test"
	// pollInterval is how often the trial checks whether the owner has paired or tapped.
	pollInterval = 100 * time.Millisecond
	// lastMessageTimeout bounds the wait for the closing message to be delivered.
	lastMessageTimeout = 15 * time.Second
)

// trial runs a daemon on the real chat, with a temporary store and one harmless job. The test card is
// therefore a real card, but no real job starts, and the first report does not mention the test.
type trial struct {
	*Wizard
	daemon *daemon.Daemon
	client *control.Client
	// config and store are the owner's real ones, not the temporary ones of the daemon.
	config        *config.Config
	store         core.Store
	shownTroubles map[string]bool
}

// TryChat pairs an owner unless the config names one, and has them answer a test card.
func (w *Wizard) TryChat(ctx context.Context, cfg *config.Config) (err error) {
	switch {
	case w.Chat == NoChat:
		w.say(core.Say("setup.in_terminal"))
		return nil
	case w.Wait == 0:
		if len(w.Owners) == 0 {
			w.say(core.Say("setup.pair_later"))
		}
		return nil
	}
	if err := os.MkdirAll(cfg.DataDir, 0o700); err != nil {
		return unusable(cfg.DataDir, err)
	}
	// Holding the store also keeps a daemon from reading the same bot meanwhile.
	store, err := backup.OpenStore(cfg)
	if errors.Is(err, storage.ErrInUse) {
		w.say(core.Say("setup.daemon_runs"))
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	return (&trial{Wizard: w, config: cfg, store: store, shownTroubles: map[string]bool{}}).run(ctx)
}

func (t *trial) run(ctx context.Context) error {
	folder, err := os.MkdirTemp(t.config.DataDir, "init-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	scratch, err := t.scratchConfig(folder)
	if err != nil {
		return err
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	t.daemon, err = daemon.Open(daemon.Options{
		Config:  scratch,
		Clock:   clock.New(),
		Console: console.New(nil, io.Discard),
		Environ: os.Environ(),
	})
	if err != nil {
		return err
	}
	t.client = control.NewClient(scratch.SocketPath())
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error)
	go func() { ended <- t.daemon.Run(running) }()
	if len(t.Owners) == 0 {
		err = t.pair(ctx)
	}
	if err == nil {
		err = t.sendCard(ctx)
	}
	if ctx.Err() != nil {
		err = core.Say("setup.trial_interrupted")
	}
	stop()
	return errors.Join(err, <-ended)
}

func (t *trial) scratchConfig(folder string) (*config.Config, error) {
	text := fmt.Sprintf("language: %s\ndata_dir: .\n"+
		"jobs: {%s: {dir: %q, notify: never, approval_timeout: 24h, run: [ask: %q]}}",
		t.Language, testJob, config.EscapeVariables(t.Dir), "echo "+t.printer.Say(core.Say("setup.test_words")))
	scratch, err := config.Parse(filepath.Join(folder, "config.yaml"), []byte(text), t.Types, config.Options{})
	if err == nil {
		scratch.Chats = t.config.Chats
		scratch.Secrets, scratch.SecretNames = t.config.Secrets, t.config.SecretNames
	}
	return scratch, err
}

func (t *trial) pair(ctx context.Context) error {
	invitation, err := control.Call(ctx, t.client, api.Invite, api.None{})
	if err != nil {
		return err
	}
	t.paragraph(core.Say("setup.pair").With("Way", invitation.Ways[0]).With("Code", invitation.Code))
	var owners []api.Owner
	if !t.await(ctx, min(t.Wait, time.Until(invitation.Expires)), func() bool {
		// This must also work after an interrupt, or an owner who had just paired would be lost.
		owners, _ = control.Call(context.WithoutCancel(ctx), t.client, api.ListOwners, api.None{})
		return len(owners) > 0
	}) {
		return core.Say("setup.not_paired")
	}
	t.say(core.Say("setup.paired").With("Name", owners[0].Name).With("ID", owners[0].User))
	return t.store.Update(func(tx *core.Tx) error {
		tx.PairedOwners().Put(owners[0].Owner)
		return nil
	})
}

func (t *trial) sendCard(ctx context.Context) error {
	started, err := control.Call(ctx, t.client, api.StartJob, testJob)
	if err != nil {
		return err
	}
	t.paragraph(core.Say("setup.tap"))
	var run api.Run
	if !t.await(ctx, t.Wait, func() bool {
		run, _ = control.Call(ctx, t.client, api.GetRun, started.ID.String())
		return !run.Ended.IsZero()
	}) {
		return core.Say("setup.not_tapped")
	}
	if answered, _ := core.Read(t.daemon.Store, wasAnswered); !answered {
		return core.Say("setup.test_failed").With("Reason", run.Reason)
	}
	t.say(core.Say("setup.tapped"))
	ready := core.Say("setup.ready").WithPhrase("FirstRun", firstRun(t.config))
	if err := t.daemon.Engine.Transact(func(tx *txn.Tx) error {
		tx.Post(core.Notice{Kind: core.AlertNotice, Urgency: core.Awaited, Text: ready})
		return nil
	}); err != nil {
		return err
	}
	t.await(ctx, lastMessageTimeout, func() bool {
		status, err := control.Call(ctx, t.client, api.GetStatus, api.None{})
		return err != nil || status.Outbox == status.Held
	})
	return nil
}

// wasAnswered reports whether a request was allowed or denied. Either button shows that taps arrive.
func wasAnswered(tx *core.Tx) bool {
	for request := range tx.Requests().All() {
		if request.Outcome == core.Allowed || request.Outcome == core.Denied {
			return true
		}
	}
	return false
}

// await polls until done returns true, and reports whether it did within the limit. Meanwhile it prints
// each of the daemon's troubles once.
func (t *trial) await(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		status, _ := control.Call(ctx, t.client, api.GetStatus, api.None{})
		for _, trouble := range status.Troubles {
			if !t.shownTroubles[trouble] {
				t.shownTroubles[trouble] = true
				t.print(trouble)
			}
		}
		select {
		case <-ctx.Done():
			return done()
		case <-time.After(pollInterval):
		}
	}
	return true
}
