package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/ghdoor"
	"github.com/veglia-bot/veglia/core/sandbox/internal/quote"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// ghTargets are the variables with which a command chooses gh's repository. They are part of what is judged.
var ghTargets = []string{"GH_HOST", "GH_REPO"}

func (s *sandbox) offerGH() error {
	if s.git.before == nil || s.findProgram("gh") == "" {
		return nil
	}
	_, err := s.commandShims.offer("gh", s.serveGH)
	return err
}

func (s *sandbox) serveGH(ctx context.Context, c call) (shim.Reply, error) {
	if err := ghdoor.Check(c.Args[1:]); err != nil {
		return shim.Reply{}, err
	}
	var targets []string
	line := quote.Words(append([]string{"gh"}, c.Args[1:]...)...)
	for _, name := range ghTargets {
		value := environ.List(c.Env).Get(name)
		if targets = append(targets, name+"="+value); value != s.commandEnv.Get(name) {
			line = name + "=" + quote.Words(value) + " " + line
		}
	}
	action := core.Action{Tool: core.ToolBash, Command: line, Route: core.ThroughDoor}
	if c.Dir != s.dir && filepath.IsAbs(c.Dir) {
		action.Dir = c.Dir
	}
	crossing := core.Crossing{Kind: core.CrossedByDoor, Text: line}
	if permission := s.spec.Doors.Permit(ctx, action); !permission.Allowed {
		crossing.Refused = true
		s.spec.Doors.Record(crossing)
		return shim.Reply{}, errors.New(line + "\n" + permission.Message)
	}
	login, err := ghdoor.NewLogin(s.owner.env.With("HOME="+s.owner.namedHome), func(host string) (string, error) {
		token, err := s.askAsOwner(ctx, "gh", "auth", "token", "--hostname", host)
		if err != nil {
			return "", fmt.Errorf("the owner's gh is not logged in to %s", host)
		}
		return strings.TrimSpace(token), nil
	})
	if err != nil {
		return shim.Reply{}, err
	}
	reply, err := s.runGH(ctx, c, login, targets)
	if login.IsUsed() {
		s.spec.Doors.Record(crossing)
	}
	return reply, err
}

// runGH runs gh in a box of its own. The only program that it finds there is git, which is a shim that leads back to
// the command box. So none of the run's code gets to the login's socket.
func (s *sandbox) runGH(ctx context.Context, c call, login *ghdoor.Login, targets []string) (shim.Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	folder, err := os.MkdirTemp(s.folder, "gh")
	if err != nil {
		return shim.Reply{}, err
	}
	defer os.RemoveAll(folder)
	shims, err := s.newShimServer(filepath.Base(folder))
	if err != nil {
		return shim.Reply{}, err
	}
	defer shims.listener.Close()
	socket, scratch := filepath.Join(folder, "api"), filepath.Join(folder, "tmp")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return shim.Reply{}, err
	}
	defer login.Serve(listener)()
	_, err = shims.offer("git", func(ctx context.Context, git call) (shim.Reply, error) {
		git.Env = c.Env
		return s.runGitForGH(ctx, git)
	})
	if err = errors.Join(err, login.WriteSettings(folder, socket), os.Mkdir(scratch, 0o700)); err != nil {
		return shim.Reply{}, err
	}
	go shims.serve(ctx)

	program := s.findProgram("gh")
	l := s.copyOfCommandLayout()
	l.mounts = slices.DeleteFunc(l.mounts, func(mount box.Mount) bool { return mount.Source == s.commandShims.folder })
	for i, mount := range l.mounts {
		l.mounts[i].NoExec = mount.Kind == box.Writable
	}
	l.show(box.ReadOnly, program)
	shims.showIn(l)
	l.put(box.ReadOnly, folder, folder)
	l.put(box.Writable, scratch, scratch)
	// Without mounts, a box that has no network has no sockets either.
	place, err := s.nest(l, box.Spec{HostNetwork: !s.method.HasMounts(), SocketFolder: folder})
	if err != nil {
		return shim.Reply{}, err
	}
	defer place.End()
	env := slices.Concat(targets, shims.env(), []string{
		"PATH=" + shims.shownBin(), "GH_CONFIG_DIR=" + folder, "XDG_DATA_HOME=" + folder, "HOME=" + scratch,
		"TMPDIR=" + scratch, "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false",
	})
	return c.runIn(ctx, place, wire.Command{Path: program, Args: c.Args, Env: env, Dir: c.Dir})
}

// copyOfCommandLayout is for a box that works beside the command box. It has no caches, which only one box can have.
func (s *sandbox) copyOfCommandLayout() *layout {
	isCache := func(mount box.Mount) bool { return mount.Kind == box.Overlay }
	l := s.commandLayout
	l.mounts = slices.DeleteFunc(slices.Clone(l.mounts), isCache)
	return &l
}

// runGitForGH runs gh's git among the run's commands. Gh learns its repository from the remotes as they were before the
// run, so that a command which names none is about the one that the owner expects.
func (s *sandbox) runGitForGH(ctx context.Context, c call) (shim.Reply, error) {
	asked := strings.Join(c.Args, " ")
	asksForURLs, asksForDefault := strings.HasSuffix(asked, " remote -v"), strings.HasSuffix(asked, `gh-resolved$`)
	if !asksForURLs && !asksForDefault {
		return c.runIn(ctx, s.commands, wire.Command{Path: s.findProgram("git"), Args: c.Args, Env: c.Env, Dir: c.Dir})
	}
	var answer strings.Builder
	for _, remote := range s.git.door.Remotes(ctx, s.gitCaller(c)) {
		if asksForURLs {
			fmt.Fprintf(&answer, "%s\t%s (fetch)\n", remote.Name, s.withRealSSHHost(ctx, remote.URL))
		} else if remote.Default != "" {
			fmt.Fprintf(&answer, "remote.%s.gh-resolved %s\n", remote.Name, remote.Default)
		}
	}
	_, err := io.WriteString(c.stdout, answer.String())
	return shim.Reply{}, err
}

// withRealSSHHost replaces a name from the owner's SSH config, as gh itself does where it can read that.
func (s *sandbox) withRealSSHHost(ctx context.Context, url string) string {
	parts := sshAddress.FindStringSubmatch(url)
	if parts == nil || strings.HasPrefix(parts[3], "://") {
		return url
	}
	// Without an answer the name stays as it is.
	settings, _ := s.askAsOwner(ctx, "ssh", "-G", "--", parts[2])
	for line := range strings.Lines(settings) {
		if host, ok := strings.CutPrefix(strings.TrimSpace(line), "hostname "); ok {
			return parts[1] + strings.Replace(host, "ssh.github.com", "github.com", 1) + parts[3]
		}
	}
	return url
}

// sshAddress splits an address around its host. It also matches other URLs, whose third part begins with "://".
var sshAddress = regexp.MustCompile(`^((?:ssh://)?(?:[^@/]+@)?)([\w.-]+)([:/].*)$`)
