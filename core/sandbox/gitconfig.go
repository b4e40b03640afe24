package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/gitdoor"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// This file gives a run its own config for each repository.
//
// Git must be able to write a repository's config, or it cannot even check out a remote's branch. It renames a new
// file, which a mount forbids, but first follows a symbolic link. So a link to the run's copy is mounted over the
// real file. Without mounts the run has the real file, which is swept, and variables add the rest.

func (s *sandbox) writeRepositorySettings() error {
	var overrides git.Settings
	var done []string
	for i, one := range s.git.before.Repositories {
		name := strconv.Itoa(i)
		local := one.Settings.Where(func(setting git.Setting) bool { return setting.IsLocal })
		ownFile := filepath.Join(one.GitDir, "config.worktree")
		isOwnFile := func(setting git.Setting) bool { return setting.File == ownFile }
		if paths.ExistsItself(ownFile) && s.method.HasMounts() {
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
