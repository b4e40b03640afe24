package policy

import (
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// sandboxed tells what a run's sandbox does with a path. All its paths are keys. The zero value is a run without one.
type sandboxed struct {
	view core.SandboxView
	job  string
	// reach is computed on first use where the scope has none, because that walks the job's folder.
	reach func() core.Reach
	// editsAsCommand is the agent's EditsAsCommand.
	editsAsCommand bool
	// agentFolders hold the agent's conversations and caches.
	agentFolders []string
	// skills are the folders of the owner's skills.
	skills []string
}

func (p *Policy) newSandboxed(scope Scope) sandboxed {
	keysOf := func(names []string) (keys []string) {
		for _, name := range names {
			keys = append(keys, p.anchors.Case.Key(name))
		}
		return keys
	}
	view := scope.Sandbox
	view.ReadOnly = keysOf(view.ReadOnly)
	view.Temp, view.Home = p.anchors.Case.Key(view.Temp), p.anchors.Case.Key(view.Home)
	return sandboxed{
		view: view, job: p.places.job, editsAsCommand: scope.Setup.EditsAsCommand,
		agentFolders: scope.Setup.State, skills: scope.Setup.Skills,
		reach: sync.OnceValue(func() (reach core.Reach) {
			if scope.Reach != nil {
				reach = *scope.Reach
			} else {
				reach, _ = p.Reach()
			}
			reach.Read, reach.Write = keysOf(reach.Read), keysOf(reach.Write)
			reach.Hidden, reach.Frozen = keysOf(reach.Hidden), keysOf(reach.Frozen)
			return reach
		}),
	}
}

func (s *sandboxed) exists() bool { return s.view.Level != "" && s.view.Level != core.LevelNone }

// access gives what commands can do with the machine's file at a path.
func (s *sandboxed) access(key string) core.Access {
	access := s.reach().Access(s.job, key)
	if access == core.NotShown && s.isAlwaysShown(key) {
		return core.Readable
	}
	return access
}

// isAlwaysShown reports whether every sandbox here shows a path, or has its own processes and devices there.
func (s *sandboxed) isAlwaysShown(key string) bool {
	return placeList(s.view.ReadOnly).contains(key) || placeList(kernelFolders).contains(key)
}

// showsAnyOf reports whether every sandbox here shows a folder, or something in it.
func (s *sandboxed) showsAnyOf(key string) bool {
	return slices.ContainsFunc(s.view.ReadOnly, func(shown string) bool {
		return paths.Within(shown, key) || paths.Within(key, shown)
	})
}

// kernelFolders hold no files of the owner's.
var kernelFolders = []string{"/proc", "/dev", "/sys"}

// isPresent reports whether the machine's file at a path is in the sandbox, though it may be covered there.
func (s *sandboxed) isPresent(key string) bool {
	reach := s.reach()
	return paths.Within(s.job, key) || placeList(reach.Read).contains(key) || placeList(reach.Write).contains(key) ||
		s.isAlwaysShown(key)
}

// isScratch reports whether a path is in the run's own temporary folder.
func (s *sandboxed) isScratch(key string) bool {
	isInHome := paths.Within(s.view.Home, key) && !paths.Within(s.view.Home, s.view.Temp)
	return paths.Within(s.view.Temp, key) && !isInHome && !s.isPresent(key)
}

// isMachineTemp reports whether a path is in /tmp, where the sandbox cannot put a folder of its own there.
func (s *sandboxed) isMachineTemp(key string) bool {
	return s.view.Temp == "" && (placeList{"/tmp", "/private/tmp"}).contains(key) && !s.isPresent(key)
}

// canChangeWithin reports whether commands can change the machine's file at a path, or any below it.
func (s *sandboxed) canChangeWithin(key string) bool {
	isBelow := func(place string) bool { return paths.Within(key, place) }
	return s.access(key) == core.Writable || isBelow(s.job) || slices.ContainsFunc(s.reach().Write, isBelow)
}

// mayBeRunsWork reports whether the run could have written what is at a path.
func (s *sandboxed) mayBeRunsWork(key string) bool {
	return paths.Within(s.job, key) || placeList(s.reach().Write).contains(key)
}
