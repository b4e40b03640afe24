package sandbox

import (
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/toolchain"
)

func (s *sandbox) layOutCommands() error {
	home, release, err := s.machine.kept.home(s.spec.Job, s.spec.Squad, s.fillHome)
	if err != nil {
		return err
	}
	s.onClose(release)
	l := &s.commandLayout
	s.layOutWork(l, home)
	s.guardWork(l, s.spec.Reach.Hidden, s.spec.Reach.Frozen)
	s.commandShims.showIn(l)
	return nil
}

// layOutWork shows what the agent and its commands both see, and gives the box a home folder of its own.
func (s *sandbox) layOutWork(l *layout, home string) {
	_, links := resolve(s.owner.namedHome)
	l.link(links)
	if s.owner.home != "/" {
		l.put(box.Writable, s.owner.home, home)
	}
	l.put(box.Writable, tempPath, s.temp())
	for _, path := range append([]string{s.spec.Dir}, s.spec.Reach.Write...) {
		l.show(box.Writable, path)
		resolved, _ := resolve(path)
		l.runWritable = append(l.runWritable, resolved)
	}
	showCommon(l, s.owner, s.spec.Setup)
	for _, path := range s.spec.Reach.Read {
		l.show(box.ReadOnly, path)
	}
}

// guardWork covers what a box must not read or change, and then shows the exceptions that the rules name.
func (s *sandbox) guardWork(l *layout, hidden, frozen []string) {
	l.guardAll(box.Hidden, append([]string{s.parentFolder()}, hidden...))
	// A run that could replace this binary would have the owner's rights in the next one.
	l.guardAll(box.ReadOnly, append([]string{s.self}, frozen...))
	isCovered := func(path string) bool {
		resolved, _ := resolve(path)
		above := l.deciding(resolved)
		return above.Guard && above.Path != resolved
	}
	for _, path := range append([]string{s.spec.Dir}, s.spec.Reach.Write...) {
		if isCovered(path) {
			l.show(box.Writable, path)
		}
	}
	for _, path := range s.spec.Reach.Read {
		if isCovered(path) {
			l.show(box.ReadOnly, path)
		}
	}
}

func (s *sandbox) setCommandEnv() error {
	s.commandEnv = environ.ForCommands(s.machine.environ, s.machine.live.Current(), s.spec.Profile, s.spec.Setup).
		Without(toolchain.LocationVariables).With("HOME="+s.owner.namedHome, "TMPDIR="+tempPath)
	s.commandEnv = toolchain.OwnVariables(s.dir).With(s.commandEnv...)
	s.commandEnv = s.withOwnGoPrograms(s.commandEnv)
	s.commandEnv = s.commandEnv.With("PATH=" + s.commandShims.shownBin() + ":" + s.commandEnv.Get("PATH"))
	if bash := s.findProgram("bash"); bash != "" {
		s.commandEnv = s.commandEnv.With("SHELL=" + bash)
	}
	return nil
}
