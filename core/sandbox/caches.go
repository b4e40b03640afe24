package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/toolchain"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// showOwnersCaches shows them read-only, for a box that only reads the sources of dependencies.
func showOwnersCaches(l *layout, owner owner) {
	for _, cache := range owner.tools().Caches() {
		l.show(box.ReadOnly, cache.Actual)
	}
}

// layOutCaches gives the commands each of the owner's caches under a layer of the job's own, which takes every change.
// The owner later runs what their caches hold, so no run may write there.
func (s *sandbox) layOutCaches() error {
	layers, err := s.takeCaches()
	if err != nil {
		return err
	}
	l := &s.commandLayout
	general := toolchain.UsualCaches()
	caches := append([]toolchain.Cache{{Place: toolchain.Place{Usual: general}}}, s.owner.tools().Caches()...)
	for _, cache := range caches {
		layer := filepath.Join(layers, strings.ReplaceAll(cache.Usual, "/", "_"))
		path := filepath.Join(s.owner.home, cache.Usual)
		lower, links := resolve(cache.Actual)
		if l.anyPlanted(links) {
			cache.Actual, cache.Variable = "", ""
		}
		if cache.Variable != "" {
			l.link(links)
			path, s.commandEnv = lower, s.commandEnv.With(cache.Variable+"="+cache.Actual)
		}
		// Guards are at the machine's paths, so a cache that is shown at another one could have none.
		hidden := within(lower, s.spec.Reach.Hidden)
		canGuard := len(hidden) == 0 || lower == path
		switch above := l.deciding(path); {
		case above.Guard || showsMachine(above) && (cache.Actual == "" || lower != path):
			// The rules hide this place, or show the owner's home folder there.
		case cache.Actual != "" && !paths.WithinAny(s.spec.Reach.Hidden, lower) && canGuard:
			l.mounts = append(l.mounts, box.Mount{Kind: box.Overlay, Path: path, Source: layer, Lower: lower})
			l.guardAll(box.Hidden, hidden)
		case cache.Usual == general || !strings.HasPrefix(cache.Usual, general+"/"):
			if err := os.MkdirAll(box.UpperOf(layer), 0o700); err != nil {
				return err
			}
			l.put(box.Writable, path, box.UpperOf(layer))
		}
	}
	return nil
}

// tellOfColdCaches tells of each cache once while the daemon runs, since the cause is the machine's.
func (s *sandbox) tellOfColdCaches() error {
	var caches []string
	var cause error
	for _, cold := range s.commands.ColdOverlays() {
		if _, wasTold := s.machine.coldCaches.LoadOrStore(cold.Lower, true); !wasTold {
			caches, cause = append(caches, cold.Lower), errors.New(cold.Error)
		}
	}
	if cause != nil {
		s.spec.Doors.Trouble(core.Say("sandbox.cold_caches").With("Paths", firstFew(caches)).Because(cause))
	}
	return nil
}

// takeCaches gives the folder with the job's layers, until the sandbox closes.
func (s *sandbox) takeCaches() (string, error) {
	layers, release, err := s.machine.kept.caches(s.spec.Job, s.method.HasMounts())
	if err != nil {
		return "", err
	}
	s.onClose(release)
	if !s.method.HasMounts() {
		return layers, nil
	}
	if err := s.machine.unsynced.begin(layers); err != nil {
		return "", err
	}
	s.onClose(func() error { return s.machine.unsynced.end(layers) })
	return layers, nil
}
