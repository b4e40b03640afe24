package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/hints"
	"github.com/veglia-bot/veglia/core/sandbox/internal/proxy"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// sandbox implements core.Sandbox.
type sandbox struct {
	machine *Sandboxes
	spec    core.SandboxSpec
	method  box.Method
	owner   owner
	// dir is the real path of the job's folder, and self that of this binary.
	dir, self string
	// folder holds the sandbox's own files, and is removed with it.
	folder string
	// started is when its boxes were built.
	started time.Time
	// ctx ends when the sandbox closes.
	ctx    context.Context
	cancel context.CancelFunc

	// The steps of open fill these, and they do not change afterwards.
	workLayout                 layout
	commandLayout, agentLayout layout
	commandEnv                 environ.List
	memory                     uint64
	closedPorts                []uint16
	agentShims, commandShims   *shimServer
	tree                       *process.Tree
	outside, commands, agent   *box.Box
	// proxy is nil where commands need none.
	proxy *proxy.Proxy

	tickets tickets
	servers mcpServers
	added   addedPaths
	running runningCommands
	hints   hints.Hints
	git     repositories
	copy    privateCopy
	copying sync.Mutex

	// cleanups run in reverse order, once no process is left.
	cleanups []func() error
	close    func() error
}

// Open implements core.Sandboxes.
func (s *Sandboxes) Open(ctx context.Context, spec core.SandboxSpec) (core.Sandbox, error) {
	tested := s.tested()
	if tested.support.Level == core.LevelNone {
		return nil, core.Say("sandbox.none").WithPhrase("Problem", tested.support.Problem)
	}
	opened := &sandbox{machine: s, spec: spec, method: tested.method, owner: s.ownerFor(spec.Profile)}
	opened.dir, _ = resolve(spec.Dir)
	opened.ctx, opened.cancel = context.WithCancel(context.WithoutCancel(ctx))
	opened.close = sync.OnceValue(opened.shutDown)
	for _, step := range opened.steps() {
		if err := errors.Join(ctx.Err(), step()); err != nil {
			return nil, core.Say("sandbox.not_built").Because(errors.Join(err, opened.Close()))
		}
	}
	return opened, nil
}

// steps are those of Open, in order.
func (s *sandbox) steps() []func() error {
	return []func() error{
		s.makeFolder,
		s.findCopy,
		s.setMemoryBound,
		s.listenToShims,
		s.recordRepositories,
		s.offerGitDoor,
		s.writeGitSettings,

		// What the boxes will see, and what their programs can call.
		s.layOutWork,
		s.layOutCommands,
		s.setCommandEnv,
		s.setGitEnv,
		s.layOutCaches,
		s.cleanSystemSettings,
		s.layOutAgent,
		s.divertShells,
		s.layOutNetwork,
		s.offerTickets,
		s.offerHints,
		s.offerMCPServers,
		s.offerGH,
		s.offerCheckoutUpdates,

		s.doWithoutMounts,
		s.startBoxes,

		// What needs a box that is running.
		s.tellOfColdCaches,
		s.watchLimits,
		s.startProxy,
		s.serveShims,
		s.skipHiddenFiles,
	}
}

func (s *sandbox) makeFolder() (err error) {
	if s.self, err = s.machine.ownProgram(); err != nil {
		return err
	}
	if s.folder, err = s.machine.folders.make(); err != nil {
		return err
	}
	s.onClose(func() error { return safefile.RemoveAll(s.folder) })
	return errors.Join(os.Mkdir(s.temp(), 0o700), os.Mkdir(s.AgentTemp(), 0o700))
}

// ownProgram gives the real path of this binary, at which it stays during an upgrade.
func (s *Sandboxes) ownProgram() (string, error) {
	path, err := s.tracker.Program()
	if err == nil {
		path, _ = resolve(path)
	}
	return path, err
}

// installedProgram gives the real path that this binary was started from, or "" if nothing is there any more.
func installedProgram() string {
	path, err := os.Executable()
	if err != nil {
		return ""
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// ownFiles lists the places of this binary.
func (s *sandbox) ownFiles() []string {
	return core.Unique([]string{s.self, cmp.Or(installedProgram(), s.self)})
}

// own gives the path of one of the sandbox's own files.
func (s *sandbox) own(names ...string) string {
	return filepath.Join(s.folder, filepath.Join(names...))
}

// parentFolder holds the own files of every sandbox.
func (s *sandbox) parentFolder() string { return filepath.Dir(s.folder) }

// temp is the commands' temporary folder, which the agent sees too.
func (s *sandbox) temp() string { return s.own("tmp") }

// AgentTemp implements core.Sandbox. The name is short, since a socket's path goes through it.
func (s *sandbox) AgentTemp() string { return s.own("a") }

func (s *sandbox) onClose(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }

func (s *sandbox) startBoxes() (err error) {
	s.started = time.Now()
	// A command could rename a folder of the shared temporary one, and put its own files where the agent expects the
	// owner's. It cannot if both boxes have a mount there.
	inTemp := slices.Concat(s.commandLayout.foldersInTemp(), s.agentLayout.foldersInTemp())
	s.commandLayout.reserve(inTemp)
	s.agentLayout.reserve(inTemp)

	if s.outside, s.tree, err = s.machine.startOutside(s.spec.Run, nil); err != nil {
		return err
	}
	var agentErr error
	var both sync.WaitGroup
	both.Go(func() {
		s.agent, agentErr = s.nest(&s.agentLayout, box.Spec{HostNetwork: true, Extensible: true})
	})
	// watchLimits must see its own bound on threads passed, since only it can tell the owner.
	s.commands, err = s.nest(&s.commandLayout, box.Spec{SharedMemory: s.memory, Threads: uint64(maxThreads()) * 5 / 4})
	both.Wait()
	if err = errors.Join(err, agentErr); err == nil {
		go s.watchCommandBox()
	}
	return err
}

// watchCommandBox ends the run if its command box is lost, since the agent could do nothing more.
func (s *sandbox) watchCommandBox() {
	<-s.commands.Done()
	if s.ctx.Err() == nil {
		s.spec.Doors.Fail(core.Say("sandbox.lost"))
	}
}

// Close implements core.Sandbox. Its error is about processes. Files that are left are a trouble.
func (s *sandbox) Close() error { return s.close() }

func (s *sandbox) shutDown() (err error) {
	s.cancel()
	for _, one := range []*box.Box{s.agent, s.commands, s.outside} {
		if one != nil {
			one.End()
		}
	}
	if s.tree != nil {
		err = s.tree.Stop()
	}
	var left error
	for _, cleanup := range slices.Backward(s.cleanups) {
		left = errors.Join(left, cleanup())
	}
	if left = errors.Join(left, s.machine.kept.removeOld(time.Now())); left != nil {
		s.spec.Doors.Trouble(core.Say("sandbox.files_left").Because(left))
	}
	return err
}
