package policy

import (
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/git"
)

// survey gathers what a script wants that its sandbox does not give. It decides where the script runs.
type survey struct {
	*evaluator
	// changes says that some operation does more than read.
	changes bool
	// unseen are the machine's files that the script reads or looks at, and that are not in the sandbox.
	unseen []disk.File
	// guarded are its uses of files that are in the sandbox, but hidden or frozen.
	guarded []fileUse
	// lost are the paths outside the sandbox that it would change.
	lost []string
	// wantsRights are the commands that are serious because of what they do with the owner's rights.
	wantsRights []shell.Operation
	// publishes says that one of them publishes. named says that an exact rule names one of them, or an Outside rule
	// any command.
	publishes, named bool

	// These say how files that the run wrote could steer a script that only reads: git obeys a repository's settings,
	// and a link, a glob's matches or a list of names can change once the script has been judged.
	usesRunsRepo, usesRunsLink, usesRunsGlob, usesRunsNames, usesList bool
}

// fileUse is one use of one file.
type fileUse struct {
	access  command.Access
	file    disk.File
	allowed allowance
	// inSearch says that the file is read as one of many, by a search or from a list. Local gives no verdict on it.
	inSearch bool
}

func (e *evaluator) survey() *survey {
	s := &survey{evaluator: e, changes: e.tooBig}
	s.usesRunsGlob = slices.ContainsFunc(e.trace.OpenGlobs, s.isRunsOrScratch)
	allowed := e.granted
	for _, text := range e.scriptTexts() {
		allowed = allowed.or(e.scriptAllowance(text))
	}
	s.named = e.isOutsideScript()
	isNamedWhole := e.isNamedWhole()
	for _, op := range e.trace.Operations {
		s.visit(op, allowed, isNamedWhole)
	}
	return s
}

// isNamedWhole reports whether an exact allow rule names the whole script.
func (e *evaluator) isNamedWhole() bool {
	return slices.ContainsFunc(e.scriptTexts(), func(text string) bool {
		return e.scriptAllowance(text).level == levelExact
	})
}

// visit surveys an operation and those that it starts. isNamed says that an exact rule names one above it.
func (s *survey) visit(op shell.Operation, inherited allowance, isNamed bool) {
	own := s.allowanceFor(op)
	allowed, isNamed := inherited.or(own), isNamed || own.level == levelExact
	s.changes = s.changes || op.Kind != shell.Redirect && !isPlainRead(op)
	wantsRights := s.visitFiles(op, allowed)
	if !usesDoor(op) && !isGit(op) {
		switch op.Danger {
		case command.Publish:
			wantsRights, s.publishes = true, true
		case command.Privilege, command.Credentials, command.Steering, command.Machine:
			wantsRights = true
		default:
		}
		if wantsRights {
			s.wantsRights, s.named = append(s.wantsRights, op), s.named || isNamed
		}
	}
	if _, ok := s.findExactRule(s.allow.outside, op); ok {
		s.named = true
	}
	for _, inner := range op.Children {
		s.visit(inner, allowed, isNamed)
	}
}

// visitFiles reports whether an operation makes a serious use of a file outside the sandbox.
func (s *survey) visitFiles(op shell.Operation, allowed allowance) (wantsRights bool) {
	s.lookAt(op.Dir, ".")
	if isGit(op) && op.Dir != "" {
		s.lookAtRepo(op.Dir)
	}
	for _, name := range op.Names {
		for _, file := range s.lookAt(op.Dir, name) {
			s.usesRunsNames = s.usesRunsNames || op.Canonical[0] != "cd" && s.isRunsOrScratch(file.Real)
		}
	}
	visit := func(access command.Access, inSearch bool) {
		if access.Path == "-" || shell.IsSubstitutedFile(access.Path) {
			return
		}
		s.changes = s.changes || writes(access.Use)
		for _, file := range s.filesOf(op.Dir, access.Path) {
			wantsRights = s.visitFile(fileUse{access, file, allowed, inSearch}) && !isPlainRead(op) || wantsRights
		}
	}
	for _, access := range op.Files {
		visit(access, access.Use == command.Read && word.HasList(access.Path))
	}
	for _, search := range op.Searches {
		_, isSearch, _ := s.rootsOf(op.Dir, search)
		for _, root := range search.Roots {
			visit(command.Access{Path: root, Use: command.Read}, isSearch)
		}
	}
	return wantsRights
}

func writes(use command.Use) bool {
	return use != command.Read && use != command.MayRead && use != command.MayUse
}

// visitFile reports whether one use of one file is outside the sandbox, and serious.
func (s *survey) visitFile(use fileUse) bool {
	access, file := use.access, use.file
	key := s.anchors.Case.Key(file.Real)
	can := s.sandbox.access(key)
	s.usesRunsNames = s.usesRunsNames || (file.IsDir || !file.Exists) && s.isRunsOrScratch(file.Real)
	switch {
	case can == core.Writable, can == core.Readable && access.Use == command.Read,
		placeList(kernelFolders).contains(key):
		return false
	case s.sandbox.mayBeRunsWork(key), can == core.Hidden && !writes(access.Use) && s.sandbox.isPresent(key):
		s.guarded = append(s.guarded, use)
		return false
	case !writes(access.Use):
		if can == core.Readable {
			return false
		}
		// A guess such as the "/" in a program's text is not worth a hint.
		if access.Use != command.MayRead || !file.IsDir {
			s.addUnseen(file)
		}
	case !s.sandbox.isScratch(key):
		s.lost = append(s.lost, file.Real)
	}
	return !s.sandbox.isScratch(key) && s.checkAccess(access, file, allowance{}).Verdict == core.Serious
}

func (s *survey) filesOf(dir, name string) []disk.File {
	if dir == "" && !filepath.IsAbs(name) {
		return nil
	}
	s.usesList = s.usesList || word.HasList(name)
	files, _, _ := s.possibleFiles(dir, name)
	for _, file := range files {
		s.usesRunsLink = s.usesRunsLink || slices.ContainsFunc(file.Links, s.isRuns)
	}
	return files
}

func (s *survey) isRuns(name string) bool { return s.sandbox.mayBeRunsWork(s.anchors.Case.Key(name)) }

func (s *survey) isRunsOrScratch(name string) bool {
	return s.isRuns(name) || s.sandbox.isScratch(s.anchors.Case.Key(name))
}

// lookAt notes a path that is listed or entered. A file that is only covered has its name in the sandbox too.
func (s *survey) lookAt(dir, name string) []disk.File {
	files := s.filesOf(dir, name)
	for _, file := range files {
		if key := s.anchors.Case.Key(file.Real); !s.sandbox.isPresent(key) {
			s.addUnseen(file)
		}
	}
	return files
}

// lookAtRepo notes the folders that git needs in order to work in dir.
func (s *survey) lookAtRepo(dir string) {
	key := s.anchors.Case.Key(dir)
	repo, err := git.Open(dir)
	if err != nil || s.sandbox.isPresent(key) {
		s.usesRunsRepo = s.usesRunsRepo || s.isRunsOrScratch(dir)
		return
	}
	for _, folder := range []string{repo.Root, repo.GitDir, repo.CommonDir()} {
		s.usesRunsRepo = s.usesRunsRepo || s.isRuns(folder)
		s.lookAt(dir, folder)
	}
}

func (s *survey) addUnseen(file disk.File) {
	key := s.anchors.Case.Key(file.Real)
	if file.Exists && key != s.sandbox.view.Temp && !s.places.isPrivate(key) {
		s.unseen = append(s.unseen, file)
	}
}

// isPlainRead reports whether the script can run in a box that shows more than the sandbox: it changes nothing, and
// nothing that the run wrote decides what it reads.
func (s *survey) isPlainRead() bool {
	return !s.changes && !s.usesRunsRepo && !s.usesRunsLink && !s.usesRunsGlob && (!s.usesList || !s.usesRunsNames)
}
