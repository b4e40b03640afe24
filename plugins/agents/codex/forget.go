package codex

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// threadFolders hold the files of a Codex home that have a thread's id in their names.
var threadFolders = []string{"sessions", "archived_sessions", "shell_snapshots"}

// offlineConfig keeps Codex from loading the login, and from starting a provider's login helper.
var offlineConfig = []string{`cli_auth_credentials_store="ephemeral"`, `model_provider="openai"`}

// Forget implements sdk.Forgetter. It leaves a thread of which Codex says that another client than Veglia began it.
func (agent) Forget(ctx context.Context, profile sdk.Profile, sessions []string, unusedSince time.Time) error {
	root, err := os.OpenRoot(ownersHome(profile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()

	threads := sessions
	for _, folder := range threadFolders {
		threads = agentproc.UnusedSessions(threads, root.FS(), folder, unusedSince)
	}
	// The two homes share their rollouts, and each has its own databases.
	f := forgetting{root: root, profile: profile, threads: threads}
	var problems error
	for _, home := range []string{".", mirrorName} {
		if err := f.forgetIn(ctx, home); err != nil {
			err = fmt.Errorf("cannot remove conversations from %s: %w", filepath.Join(root.Name(), home), err)
			problems = errors.Join(problems, err)
		}
	}
	return problems
}

// forgetting is one call of Forget. Its homes are paths below root, which is the owner's Codex home.
type forgetting struct {
	root    *os.Root
	profile sdk.Profile
	// threads are to be deleted. It loses those that prove to be another client's, and gains their subagents.
	threads []string
	// deleted are those that were deleted from a home.
	deleted []string
}

func (f *forgetting) forgetIn(ctx context.Context, home string) error {
	if len(f.threads) == 0 {
		return nil
	}
	if hasState, err := f.checkHome(home); err != nil || !hasState {
		return err
	}
	start := launch(sdk.Work{NoTools: true}, filepath.Join(f.root.Name(), home), offlineConfig...)
	program, err := agentproc.Start(ctx, f.profile, start, agentproc.RefuseAll{})
	if err != nil {
		return err
	}
	codex := newClient(program)
	var deleted []string
	go codex.listen(func(received message) {
		if received.Method == "thread/deleted" && agentproc.IsSessionID(received.Params.Thread) {
			deleted = append(deleted, received.Params.Thread)
		}
	})
	if err = codex.initialize(); err == nil {
		for _, thread := range slices.Clone(f.threads) {
			err = errors.Join(err, f.deleteThread(codex, home, thread))
		}
	}
	err = codex.explain(err)
	codex.close()

	f.deleted = append(f.deleted, deleted...)
	f.threads = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.threads, deleted))))
	// Codex leaves the shell snapshot of a run that was killed.
	return errors.Join(err, f.removeFiles(path.Join(home, "shell_snapshots"), f.deleted))
}

// checkHome reports whether a home holds anything of a thread's. It refuses one in which Codex would follow a link out
// of the owner's home, or read other settings than the owner's: a sandbox can have changed either.
func (f *forgetting) checkHome(home string) (hasState bool, err error) {
	entries, err := fs.ReadDir(f.root.FS(), home)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	for _, entry := range entries {
		name := path.Join(home, entry.Name())
		if slices.Contains(threadFolders, entry.Name()) || strings.Contains(entry.Name(), ".sqlite") {
			hasState = true
			if _, err := f.root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return false, fmt.Errorf("%w; Veglia follows no link out of the Codex home, so put %s there", err, name)
			}
		}
		if entry.Name() == "config.toml" && paths.Resolved(filepath.Join(f.root.Name(), name)) !=
			paths.Resolved(filepath.Join(f.root.Name(), entry.Name())) {
			return false, fmt.Errorf("%s is not a link to your own config.toml: remove it", name)
		}
	}
	return hasState, err
}

// deleteThread has Codex delete a thread with those of its subagents, unless it is another client's.
func (f *forgetting) deleteThread(codex *client, home, thread string) error {
	var read struct{ Thread struct{ Originator string } }
	switch err := codex.call("thread/read", object{"threadId": thread}, &read); {
	case err == nil && read.Thread.Originator != clientName && !slices.Contains(f.deleted, thread):
		f.threads = slices.DeleteFunc(f.threads, func(other string) bool { return other == thread })
		return nil
	case err == nil, isUnknownThread(err), strings.Contains(err.Error(), "thread not loaded"):
	case failureOfCall(err) == sdk.FailedConversation:
		// Codex deletes the rest of a thread only once its damaged rollout is gone.
		for _, folder := range threadFolders {
			if err := f.removeFiles(path.Join(home, folder), []string{thread}); err != nil {
				return err
			}
		}
	default:
		f.threads = slices.DeleteFunc(f.threads, func(other string) bool { return other == thread })
		return err
	}
	if err := codex.call("thread/delete", object{"threadId": thread}, nil); !isUnknownThread(err) {
		return err
	}
	return nil
}

// removeFiles removes the files below a folder that are named after one of the threads. It enters no linked folder.
func (f *forgetting) removeFiles(folder string, threads []string) error {
	return fs.WalkDir(f.root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		isNamed := func(thread string) bool { return strings.Contains(entry.Name(), thread) }
		if err == nil && !entry.IsDir() && slices.ContainsFunc(threads, isNamed) {
			err = f.root.Remove(name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
