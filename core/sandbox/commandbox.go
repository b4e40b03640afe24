package sandbox

import (
	"os"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/toolchain"
	"github.com/veglia-bot/veglia/core/system/paths"
)

func (s *sandbox) layOutCommands() error {
	home, release, err := s.machine.kept.home(s.spec.Job, s.spec.Squad, s.namedSettings(), s.fillHome)
	if err != nil {
		return err
	}
	s.onClose(release)
	l := &s.commandLayout
	*l = s.workLayoutWith(home)
	hidden, err := s.showStandIns(l)
	s.guardWork(l, hidden, s.spec.Reach.Frozen)
	s.showAgentsTools(l)
	s.commandShims.showIn(l)
	return err
}

// showStandIns shows its stand-in in place of each hidden file that has one, and gives the other hidden paths.
func (s *sandbox) showStandIns(l *layout) (hidden []string, _ error) {
	for i, path := range s.spec.Reach.Hidden {
		content, has := s.spec.Reach.StandIns[path]
		info, err := os.Stat(path)
		if !has || err != nil || !s.method.HasMounts() && l.isRunWritable(path) {
			hidden = append(hidden, path)
			continue
		}
		standIn := s.own("stand-in-" + strconv.Itoa(i))
		if err := os.WriteFile(standIn, content, info.Mode().Perm()); err != nil {
			return nil, err
		}
		l.replace(path, standIn)
	}
	return hidden, nil
}

// layOutWork shows what the agent and its commands both see.
func (s *sandbox) layOutWork() error {
	l := &s.workLayout
	l.data, _ = resolve(s.machine.live.Current().DataDir)
	_, links := resolve(s.owner.namedHome)
	l.link(links)
	if s.owner.home != "/" {
		l.put(box.Writable, s.owner.home, homePlaceholder)
	}
	l.put(box.Writable, tempPath, s.temp())
	for i, path := range s.workPaths() {
		l.show(s.kindOfWork(i == 0), path)
		resolved, _ := resolve(path)
		l.runWritable = append(l.runWritable, resolved)
	}
	// A repository that holds the home folder is the owner's own, for their settings.
	if top := disk.FindRepo(s.dir).Root; top != "" && !paths.Within(top, s.owner.home) {
		l.repository = top
	}
	s.showRepository(l)
	showCommon(l, s.owner, s.spec.Setup, slices.Concat(s.workPaths(), s.spec.Reach.Read)...)
	for _, path := range s.spec.Reach.Read {
		l.show(box.ReadOnly, path)
	}
	s.linkCopy(l)
	return nil
}

// homePlaceholder is the Source of the home folder in the work layout. It is no path, so no box can be built with it.
const homePlaceholder = "home"

// workLayoutWith gives a copy of the work layout for one box, with a home folder of its own.
func (s *sandbox) workLayoutWith(home string) layout {
	l := s.workLayout
	l.mounts, l.runWritable = slices.Clone(l.mounts), slices.Clone(l.runWritable)
	for i, mount := range l.mounts {
		if mount.Kind == box.Writable && mount.Source == homePlaceholder {
			l.mounts[i].Source = home
		}
	}
	return l
}

// workPaths are the job's folder, and then the paths that the rules let commands write.
func (s *sandbox) workPaths() []string { return append([]string{s.spec.Dir}, s.spec.Reach.Write...) }

// kindOfWork says how the job's folder is shown, or else a path that the rules let commands write.
func (s *sandbox) kindOfWork(isJobsFolder bool) box.Kind {
	if isJobsFolder && s.spec.Reach.ReadOnly {
		return box.ReadOnly
	}
	return box.Writable
}

// guardWork covers what a box must not read or change, and then shows the exceptions that the rules name.
func (s *sandbox) guardWork(l *layout, hidden, frozen []string) {
	l.guardAll(box.Hidden, append([]string{s.parentFolder()}, hidden...))
	// A run that could replace this binary would have the owner's rights in the next one.
	l.guardAll(box.ReadOnly, append(s.ownFiles(), frozen...))
	isCovered := func(path string) bool {
		resolved, _ := resolve(path)
		above := l.deciding(resolved)
		return above.Guard && above.Path != resolved
	}
	for i, path := range s.workPaths() {
		if isCovered(path) {
			l.show(s.kindOfWork(i == 0), path)
		}
	}
	for _, path := range s.spec.Reach.Read {
		if isCovered(path) {
			l.show(box.ReadOnly, path)
		}
	}
	s.guardRepositories(l)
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
