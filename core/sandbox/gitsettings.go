package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/git"
)

// A run's git reads global settings of its own: the owner's, without credentials.

// maxSettingsFile bounds a config, ignore or attributes file.
const maxSettingsFile = 4 << 20

// gitFolder has the run's own settings, which it can change. The run sees it at this path.
func (s *sandbox) gitFolder(names ...string) string {
	return s.own(append([]string{"git"}, names...)...)
}

// writeGitSettings must come before the layouts.
func (s *sandbox) writeGitSettings() error {
	before := s.git.before
	if before == nil {
		return nil
	}
	if err := errors.Join(os.Mkdir(s.gitFolder(), 0o700), os.Mkdir(s.own("git-covers"), 0o700)); err != nil {
		return err
	}
	s.git.ownFiles = []box.Mount{{Kind: box.Writable, Path: s.gitFolder(), Source: s.gitFolder(), NoExec: true}}
	// The job's repository may get its identity from a file that is included only for it.
	owners := before.Global
	if before.Own != nil {
		owners = before.Own.Owners().Settings.Where(func(one git.Setting) bool { return !one.IsLocal })
	}
	attributes, err := s.writeGitFile("attributes", s.readOwnersGitFile(owners, "core.attributesFile", "attributes"))
	ignore, ignoreErr := s.writeGitFile("ignore", s.readOwnersGitFile(owners, "core.excludesFile", "ignore"))
	global := append(repos.Shown(owners),
		git.NewSetting("core.attributesFile", attributes), git.NewSetting("core.excludesFile", ignore),
		// A cleanup in the background would be killed with the run, and leave its locks.
		git.NewSetting("gc.auto", "0"), git.NewSetting("maintenance.auto", "false"),
	)
	_, globalErr := s.writeGitFile("global", global.Text())
	globalErr = errors.Join(globalErr, os.WriteFile(s.unchangedGitSettings(), []byte(global.Text()), 0o600))
	return errors.Join(err, ignoreErr, globalErr, s.writeRepositorySettings(), s.coverSecretSettings(), s.copyHooks())
}

func (s *sandbox) writeGitFile(name, text string) (string, error) {
	return s.gitFolder(name), os.WriteFile(s.gitFolder(name), []byte(text), 0o600)
}

// readOwnersGitFile reads the file that a setting names, or else the one in git's usual folder.
func (s *sandbox) readOwnersGitFile(all git.Settings, key, usualName string) string {
	folder := cmp.Or(s.owner.env.Get("XDG_CONFIG_HOME"), filepath.Join(s.owner.namedHome, ".config"))
	path := cmp.Or(all.Last(key).Value, filepath.Join(folder, "git", usualName))
	if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		path = filepath.Join(s.owner.namedHome, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	if resolved, links := resolve(path); slices.ContainsFunc(links, s.isInRepositoryArea) || s.isHidden(resolved) {
		// An earlier run may have made the name lead to a secret.
		return ""
	}
	// Git also goes on without a file that it cannot read.
	text, _ := git.ReadFile(path, maxSettingsFile)
	return text
}

func (s *sandbox) isInRepositoryArea(link box.Mount) bool {
	return s.git.before.CanChange(link.Path)
}

func (s *sandbox) isHidden(path string) bool { return slices.Contains(s.spec.Reach.Hidden, path) }

// setGitEnv leads the commands' git to its settings.
func (s *sandbox) setGitEnv() error {
	if s.git.before == nil {
		return nil
	}
	s.commandEnv = s.commandEnv.Without("GIT_CONFIG_SYSTEM").
		With("GIT_CONFIG_GLOBAL="+s.gitFolder("global"), "GIT_CONFIG_NOSYSTEM=1")
	if !s.method.HasMounts() {
		// A profile may give settings in the same way.
		count, _ := strconv.Atoi(s.commandEnv.Get("GIT_CONFIG_COUNT"))
		s.commandEnv = s.commandEnv.With("GIT_CONFIG_COUNT="+strconv.Itoa(count+1),
			"GIT_CONFIG_KEY_"+strconv.Itoa(count)+"=include.path",
			"GIT_CONFIG_VALUE_"+strconv.Itoa(count)+"="+s.gitFolder("overrides"))
	}
	return nil
}

// unchangedGitSettings has the global settings as the run got them.
func (s *sandbox) unchangedGitSettings() string { return s.own("git-covers", "global") }

// withUnchangedGitSettings is for a box that sees more than the run, where git must start nothing that the run names.
func (s *sandbox) withUnchangedGitSettings(env environ.List) environ.List {
	if s.git.before == nil {
		return env
	}
	return env.Without("GIT_CONFIG_COUNT").With("GIT_CONFIG_GLOBAL=" + s.unchangedGitSettings())
}
