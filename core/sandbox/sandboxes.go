// Package sandbox confines runs. It implements core.Sandboxes.
//
// A run's processes form one tree:
//
//	reaper ─ outside ─┬─ agent box ─── plugin ─ agent ─ shims
//	                  ├─ command box ─ the agent's commands
//	                  ├─ a read box, for each command that reads outside the sandbox
//	                  └─ MCP servers, and commands that run with the owner's rights
//
// The agent box has the agent's login and the machine's network. Its shells and its git are shims, which hand each
// command to the daemon, and the daemon starts it in the command box. That box has neither login nor network. Whatever
// its commands want from outside goes through a door, which asks core.Doors.
package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/process"
)

// Sandboxes opens the sandboxes of one daemon or worker.
type Sandboxes struct {
	live    *config.Live
	tracker *process.Tracker
	// environ is the daemon's own environment.
	environ  []string
	folders  folders
	kept     keptFolders
	unsynced unsyncedCaches
	level    levelCache
	// coldCaches has the paths of the caches that the owner has been told are cold.
	coldCaches sync.Map
	// landlockLimit lets tests stand in for an older kernel.
	landlockLimit int

	repositories repos.Keeper
}

// New starts nothing. The tracker gets every process of every sandbox.
func New(live *config.Live, tracker *process.Tracker, environ []string) *Sandboxes {
	s := &Sandboxes{live: live, tracker: tracker, environ: environ}
	s.folders.prefix = folderPrefix(live.Current().DataDir)
	s.kept.root, _ = resolve(filepath.Join(live.Current().DataDir, "sandbox"))
	s.repositories.Dir = filepath.Join(live.Current().DataDir, "git")
	return s
}

// Support implements core.Sandboxes.
func (s *Sandboxes) Support() core.SandboxSupport { return s.tested().support }

// View implements core.Sandboxes.
func (s *Sandboxes) View(profile core.Profile, setup core.AgentSetup) core.SandboxView {
	tested, owner := s.tested(), s.ownerFor(profile)
	level := tested.support.Level
	var shown layout
	showCommon(&shown, owner, setup)
	showOwnersCaches(&shown, owner)
	view := core.SandboxView{
		Level: level, HoldsCommands: level == core.LevelFull && setup.UsesShell, ReadOnly: shown.wholePaths(),
	}
	if tested.method.HasMounts() {
		view.Temp, view.Home = tempPath, owner.home
	}
	return view
}

// RemoveLeftovers removes the files of sandboxes that a crash cut short, and old ones. The data folder must be locked.
func (s *Sandboxes) RemoveLeftovers() error {
	return errors.Join(s.folders.removeStale(), s.kept.removeOld(time.Now()))
}

// Close removes what is left once every sandbox is closed, and waits until the jobs' caches are on the disk.
func (s *Sandboxes) Close() error { return errors.Join(s.folders.remove(), s.unsynced.sync()) }

// owner is the owner's side of a sandbox.
type owner struct {
	// home is the real path of the owner's home folder, and namedHome that path as the environment has it.
	home, namedHome string
	// env is what an agent of one profile gets where there is no sandbox.
	env environ.List
	// jobFolders are those of all the config's jobs.
	jobFolders []string
}

func (s *Sandboxes) ownerFor(profile core.Profile) owner {
	found := owner{env: environ.ForAgent(s.environ, s.live.Current(), profile)}
	if found.namedHome = environ.List(s.environ).Get("HOME"); found.namedHome == "" {
		// With no home folder, there is none to stand in for.
		found.namedHome = "/nonexistent"
	}
	found.home, _ = resolve(found.namedHome)
	for _, job := range s.live.Current().Jobs {
		found.jobFolders = append(found.jobFolders, job.Dir)
	}
	return found
}

// startOutside starts the unconfined process from which all of a sandbox's others descend.
func (s *Sandboxes) startOutside(run core.RunID, stderr *os.File) (outside *box.Box, tree *process.Tree, err error) {
	outside, err = box.New(func(socket *os.File) (err error) {
		tree, err = s.tracker.Start(run,
			core.Program{Args: []string{box.Flag}, Dir: "/", Stdin: socket, Stderr: stderr})
		return err
	})
	if err != nil && tree != nil {
		// The cause of the first error is the one that matters.
		_ = tree.Stop()
	}
	return outside, tree, err
}
