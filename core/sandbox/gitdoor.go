package sandbox

import (
	"context"
	"errors"
	"os"
	"regexp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/gitdoor"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
	"github.com/veglia-bot/veglia/core/system/paths"
)

const (
	remoteHelperShim = "git-remote-" + gitdoor.Helper
	lfsShim          = shim.OwnPrefix + "lfs"
)

var webAddress = regexp.MustCompile(`^(https?)://`)

// offerGitDoor must come before the layouts, since the run's settings name the remotes that it serves.
func (s *sandbox) offerGitDoor() error {
	before := s.git.before
	if before == nil {
		return nil
	}
	s.git.door = gitdoor.New(gitdoor.Options{
		Doors: s.spec.Doors, Dir: s.dir, Folder: s.own("gates"), Home: s.owner.namedHome, Outside: s.runAsOwner,
		Copy: s.spec.Copy,
		IsRunsFile: func(path string) bool {
			resolved, links := resolve(path)
			isPlanted := false
			for _, link := range links {
				isPlanted = isPlanted || s.isInRepositoryArea(link)
			}
			return isPlanted || before.CanChange(resolved) && !paths.WithinAny(before.Guarded, resolved)
		},
	}, before.Repositories)
	s.onClose(func() error {
		if own := before.Own; s.git.door.HasPublished() && own != nil &&
			own.Owners().Settings.Last("commit.gpgSign").IsTrue() {
			s.spec.Doors.Trouble(core.Say("confine.pushed_unsigned").With("Dir", s.copy.Original))
		}
		if s.git.door.HasUnsentFiles() {
			s.spec.Doors.Trouble(core.Say("git.lfs_unsent"))
		}
		return nil
	})
	_, err := s.commandShims.offer(remoteHelperShim, s.serveRemoteHelper)
	_, lfsErr := s.commandShims.offer(lfsShim, func(ctx context.Context, c call) (shim.Reply, error) {
		return shim.Reply{}, untilDone(ctx, func() error { return s.git.door.ServeLFS(ctx, s.gitCaller(c)) })
	})
	return errors.Join(err, lfsErr, os.Mkdir(s.own("gates"), 0o700))
}

func (s *sandbox) serveRemoteHelper(ctx context.Context, c call) (shim.Reply, error) {
	if len(c.Args) != 3 {
		return shim.Reply{}, errors.New("git starts this program, with a remote's name and URL")
	}
	name, url := c.Args[1], c.Args[2]
	err := untilDone(ctx, func() error { return s.git.door.Serve(ctx, s.gitCaller(c), name, url) })
	if scheme := webAddress.FindStringSubmatch(url); scheme != nil && errors.Is(err, gitdoor.ErrOtherAddress) {
		// The run has given a remote another URL, which is ordinary network.
		args := []string{"git", "remote-" + scheme[1], name, url}
		return c.runIn(ctx, s.commands, wire.Command{Path: s.findProgram("git"), Args: args, Env: c.Env, Dir: c.Dir})
	}
	return shim.Reply{}, err
}

// untilDone gives up waiting for work that reads or writes a caller's streams, which the caller can hold for ever.
func untilDone(ctx context.Context, work func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *sandbox) gitCaller(c call) gitdoor.Caller {
	run := func(ctx context.Context, command gitdoor.Command) error {
		command.Env, command.Dir = c.Env, c.Dir
		return s.runToEnd(ctx, s.commands, command)
	}
	return gitdoor.Caller{Stdin: c.stdin, Stdout: c.stdout, Stderr: c.stderr, Run: run}
}
