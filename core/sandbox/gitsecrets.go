package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// A git config file that holds a credential is covered with a copy that has none, wherever a box shows it.

// coverSecretSettings covers the other config files that hold a credential, in case a rule shows them.
func (s *sandbox) coverSecretSettings() error {
	var files []string
	for _, one := range append([]repos.Repository{{Settings: s.git.before.Global}}, s.git.before.Repositories...) {
		for _, setting := range one.Owners().Settings {
			if filepath.IsAbs(setting.File) && len(repos.Secrets(git.Settings{setting})) > 0 {
				resolved, _ := resolve(setting.File)
				files = append(files, resolved)
			}
		}
	}
	places := slices.Concat(s.git.before.Embedded, s.spec.Reach.Read)
	isRuns := func(path string) bool { return slices.Contains(s.git.before.GitDirs, filepath.Dir(path)) }
	files = slices.DeleteFunc(append(files, repos.ConfigsIn(places)...), func(path string) bool {
		return isRuns(path) && slices.Contains([]string{"config", "config.worktree"}, filepath.Base(path))
	})
	covers, err := s.coversFor(core.Unique(files))
	s.git.ownFiles = append(s.git.ownFiles, covers...)
	return err
}

// coversFor gives a guard for each config file that holds a credential. It shows the file without that.
func (s *sandbox) coversFor(files []string) (covers []box.Mount, _ error) {
	for _, path := range files {
		shown, holdsSecret := repos.WithoutSecrets(s.ctx, path)
		if !holdsSecret {
			continue
		}
		cover, err := os.CreateTemp(s.own("git-covers"), "")
		if err != nil {
			return nil, err
		}
		_, err = cover.WriteString(shown.Text())
		if err := errors.Join(err, cover.Close()); err != nil {
			return nil, err
		}
		covers = append(covers, coverWith(cover.Name(), path))
	}
	return covers, nil
}

func coverWith(source, path string) box.Mount {
	return box.Mount{Kind: box.ReadOnly, Path: path, Source: source, Guard: true, Watch: true}
}

// coversToRead gives the guards for the git settings in what a command or a file tool was allowed to read outside.
func (s *sandbox) coversToRead(reads []string) ([]box.Mount, error) {
	if s.git.before == nil {
		return nil, nil
	}
	files := repos.ConfigsIn(reads)
	for _, setting := range s.git.before.Global {
		if resolved, _ := resolve(setting.File); paths.WithinAny(reads, resolved) {
			files = append(files, resolved)
		}
	}
	isCovered := func(path string) bool { return slices.Contains(s.git.before.GitDirs, filepath.Dir(path)) }
	return s.coversFor(slices.DeleteFunc(core.Unique(files), isCovered))
}

// coverForAgent adds those guards to the agent's box.
func (s *sandbox) coverForAgent(read string) error {
	covers, err := s.coversToRead([]string{read})
	for _, cover := range covers {
		err = errors.Join(err, s.agent.Add(cover))
	}
	return err
}

func (s *sandbox) tellOfVisibleToken(one repos.Repository, local git.Settings) {
	if repos.HoldToken(local) {
		s.spec.Doors.Trouble(core.Say("git.token_visible").With("Path", filepath.Join(one.CommonDir, "config")))
	}
}
