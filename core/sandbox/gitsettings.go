package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/gitdoor"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// A run's git reads settings of its own: the owner's, without credentials, and with what leads to the door.
//
// Git must be able to write a repository's config, or it cannot even check out a remote's branch. It renames a new
// file, which a mount forbids, but first follows a symbolic link. So a link to the run's copy is mounted over the
// real file. Without mounts the run has the real file, which is swept, and variables add the rest.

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
		owners = before.Own.Settings.Where(func(one git.Setting) bool { return !one.IsLocal })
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
	return isWithinAny(s.git.before.Areas, link.Path)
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

func (s *sandbox) writeRepositorySettings() error {
	var overrides git.Settings
	var done []string
	for i, one := range s.git.before.Repositories {
		name := strconv.Itoa(i)
		local := one.Settings.Where(func(setting git.Setting) bool { return setting.IsLocal })
		ownFile := filepath.Join(one.GitDir, "config.worktree")
		isOwnFile := func(setting git.Setting) bool { return setting.File == ownFile }
		if exists(ownFile) && s.method.HasMounts() {
			if err := s.standInForConfig(ownFile, name+"-worktree", repos.Shown(local.Where(isOwnFile))); err != nil {
				return err
			}
		}
		if slices.Contains(done, one.CommonDir) {
			continue
		}
		done = append(done, one.CommonDir)
		ignore, err := s.writeGitFile(name+"-ignore", s.ignoredIn(one))
		if err != nil {
			return err
		}
		added := append(s.git.door.Route(one.CommonDir, lfsShim), git.NewSetting("core.excludesFile", ignore))
		if s.method.HasMounts() {
			shown := repos.Shown(local.Where(func(setting git.Setting) bool { return !isOwnFile(setting) }))
			shown = append(gitdoor.RouteHelperAddresses(shown), added...)
			err = s.standInForConfig(filepath.Join(one.CommonDir, "config"), name, shown)
		} else {
			s.tellOfVisibleToken(one, local)
			added = append(added, git.NewSetting("commit.gpgSign", "false"), git.NewSetting("tag.gpgSign", "false"),
				git.NewSetting("core.fsmonitor", ""))
			var file string
			file, err = s.writeGitFile(name, added.Text())
			for _, pattern := range []string{literally(one.CommonDir), literally(one.CommonDir) + "/worktrees/*"} {
				overrides = append(overrides, git.NewSetting("includeIf.gitdir:"+pattern+".path", file))
			}
		}
		if err != nil {
			return err
		}
	}
	_, err := s.writeGitFile("overrides", overrides.Text())
	return err
}

func (s *sandbox) tellOfVisibleToken(one repos.Repository, local git.Settings) {
	if len(repos.Secrets(local)) > 0 {
		s.spec.Doors.Trouble(core.Say("git.token_visible").With("Path", filepath.Join(one.CommonDir, "config")))
	}
}

// ignoredIn adds the hidden files to what the owner ignores. Git cannot read them, and would fail to add all files.
func (s *sandbox) ignoredIn(one repos.Repository) string {
	lines := []string{s.readOwnersGitFile(one.Settings, "core.excludesFile", "ignore")}
	for _, path := range slices.Concat(s.spec.Reach.Hidden, one.LoginFiles(s.owner.namedHome)) {
		if name, isInside := paths.Below(one.Root, path); isInside && one.Root != "" && !strings.Contains(name, "\n") {
			lines = append(lines, "/"+literally(name))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// literally makes a path a pattern of git's that matches nothing else.
var literally = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `).Replace

// standInForConfig gives the run its own copy of a config file. What git wrote there in the course of ordinary work is
// carried over when the run ends.
func (s *sandbox) standInForConfig(path, name string, shown git.Settings) error {
	own, err := s.writeGitFile(name, shown.Text())
	link := s.own("git-covers", name)
	if err = errors.Join(err, os.Symlink(own, link)); err != nil {
		return err
	}
	s.git.ownFiles = append(s.git.ownFiles, coverWith(link, path))
	s.onClose(func() error {
		dropped, err := repos.CarryOver(context.Background(), shown, own, path)
		if len(dropped) > 0 {
			s.spec.Doors.Trouble(core.Say("git.settings_dropped").With("Names", firstFew(dropped)).With("Path", path))
		}
		if err != nil {
			s.spec.Doors.Trouble(core.Say("git.settings_lost").With("Path", path).Because(err))
		}
		return nil
	})
	return nil
}

// coverSecretSettings covers the other config files that hold a credential, in case a rule shows them.
func (s *sandbox) coverSecretSettings() error {
	var files []string
	for _, one := range append([]repos.Repository{{Settings: s.git.before.Global}}, s.git.before.Repositories...) {
		for _, setting := range one.Settings {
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
		if resolved, _ := resolve(setting.File); isWithinAny(reads, resolved) {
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

// copyHooks gives the run its own copy of a folder of hooks that a tool generates. Husky rewrites that folder at each
// npm install, which fails if it cannot.
func (s *sandbox) copyHooks() error {
	own := s.git.before.Own
	if own == nil || !s.method.HasMounts() {
		return nil
	}
	hooks := own.Hooks
	ignored, _ := git.ReadFile(filepath.Join(hooks, ".gitignore"), maxSettingsFile)
	if !slices.Contains(s.git.before.Guarded, hooks) || strings.TrimSpace(ignored) != "*" {
		return nil
	}
	copied := s.own("git-covers", "hooks")
	if err := os.CopyFS(copied, os.DirFS(hooks)); err != nil && !errors.Is(err, fs.ErrInvalid) {
		return err
	}
	s.git.ownFiles = append(s.git.ownFiles, box.Mount{Kind: box.Writable, Path: hooks, Source: copied, Guard: true})
	return nil
}
