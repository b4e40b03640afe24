package copies

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
)

// These are patterns for git.Setting.Is.
const (
	// layoutSettings describe the owner's own folders, or sign. Commits are signed when they land.
	layoutSettings = `core.repositoryFormatVersion core.bare core.worktree core.sparseCheckout core.sparseCheckoutCone
		core.fsmonitor core.splitIndex core.untrackedCache core.ignoreStat core.sharedRepository core.logAllRefUpdates
		index extensions include includeif maintenance lfs.storage gpg user.signingKey commit.gpgSign tag.gpgSign
		tag.forceSignAnnotated push.gpgSign`
	// loginSettings say how the owner logs in.
	loginSettings = "credential http sendemail imap core.sshCommand core.askPass core.gitProxy"
	// addressSettings may name a folder, starting at the top of the owner's checkout.
	addressSettings = "remote.*.url remote.*.pushUrl"
	// fileSettings decide which files git sees, and how it reads and writes them. None starts a program.
	fileSettings = `core.autocrlf core.eol core.symlinks core.fileMode core.ignoreCase core.precomposeUnicode
		core.longPaths core.excludesFile core.attributesFile`
)

func settingsOf(pairs ...string) (all git.Settings) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, git.NewSetting(pair[0], pair[1]))
	}
	return all
}

// copySettings are the local settings of a part of a copy.
func copySettings(one plannedPart, withLogin bool) git.Settings {
	all := append(formatSettings(one.Head), settingsOf("core.bare", "false", "core.logAllRefUpdates", "true")...)
	for _, setting := range one.from.settings {
		// An agent whose profile sets HOME reads other global settings. Without these it would make wrong commits.
		isNeeded := setting.Is("user.name user.email author committer") ||
			setting.Is("filter") && setting.Subsection == lfsName
		if !setting.IsLocal && !isNeeded || setting.Is(layoutSettings) {
			continue
		}
		if address := setting.Value; setting.Is(addressSettings) && !strings.Contains(address, ":") &&
			!strings.HasPrefix(address, "~") {
			setting.Value = absolute(one.Source.Root, address)
		}
		if !withLogin {
			setting = withoutLogin(setting)
			if setting.Is(loginSettings) || credential.InSettings(setting.Name+" = "+setting.Value) ||
				!setting.Is("branch") && credential.HasToken(setting.Subsection+" "+setting.Value) {
				continue
			}
		}
		all = append(all, setting)
	}
	for _, name := range slices.Sorted(maps.Keys(one.Filters)) {
		if filter := "filter." + name; one.Filters[name] == twoWayFilter {
			all = append(all, settingsOf(
				filter+".clean", "", filter+".smudge", "", filter+".process", "", filter+".required", "false")...)
		}
	}
	return append(all, settingsOf(
		"commit.gpgSign", "false", "tag.gpgSign", "false", "tag.forceSignAnnotated", "false", "push.gpgSign", "false",
		"core.fsmonitor", "false", "core.splitIndex", "false", "gc.auto", "0", "maintenance.auto", "false")...)
}

func withoutLogin(one git.Setting) git.Setting {
	one.Subsection, one.Value = credential.WithoutLogins(one.Subsection), credential.WithoutLogins(one.Value)
	if one.Is(addressSettings) && strings.HasPrefix(one.Value, "http") {
		one.Value, _, _ = strings.Cut(one.Value, "?")
	}
	return one
}

// withUpstream gives an upstream to a branch that only the remote has.
func withUpstream(all git.Settings, one plannedPart, revision core.Revision) git.Settings {
	branch := revision.Branch
	if one.Refs[branchRefs+branch] != "" || one.Refs[tracking(revision.Remote, branch)] == "" {
		return all
	}
	all = all.Where(func(other git.Setting) bool { return other.Section != "branch" || other.Subsection != branch })
	return append(all,
		settingsOf("branch."+branch+".remote", revision.Remote, "branch."+branch+".merge", branchRefs+branch)...)
}

// controlFilesOf gives the files of Veglia's git folder for a part. Its settings start no program but git-lfs.
func controlFilesOf(one part, from snapshot) map[string]string {
	all := formatSettings(one.Head)
	for _, setting := range from.settings.Named(fileSettings) {
		// A run could write a file that is named by a relative path.
		if setting.Is("core.excludesFile core.attributesFile") && setting.Value != "" && setting.Value[0] != '~' {
			setting.Value = absolute(from.Root, setting.Value)
		}
		all = append(all, setting)
	}
	all = append(all, settingsOf("core.bare", "false", "core.safecrlf", "false", "checkout.workers", "0")...)
	if one.Filters[lfsName] == lfsFilter {
		all = append(all, offlineLFS(one.Mirror)...)
	}
	files := map[string]string{"config": all.Text()}
	for _, name := range []string{"info/exclude", "info/attributes"} {
		// Most repositories lack one of them.
		files[name], _ = git.ReadFile(filepath.Join(from.CommonDir, name), maxList)
	}
	return files
}
