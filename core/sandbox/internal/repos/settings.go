package repos

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
)

// These are patterns for git.Setting.Is.
const (
	// loginSettings say how the owner logs in and signs. The files that they name are as secret as their values.
	loginSettings = `credential core.sshCommand core.askPass core.gitProxy http.cookieFile http.*.cookieFile
		http.sslKey http.*.sslKey user.signingKey`
	// withheldSettings hold credentials, or need the owner's machine. Includes are followed before a run starts.
	withheldSettings = loginSettings + ` http url sendemail imap gpg ssh protocol include includeif maintenance
		core.fsmonitor commit.gpgSign tag.gpgSign tag.forceSignAnnotated push.gpgSign remote.*.vcs remote.*.proxy
		remote.*.uploadPack remote.*.receivePack`
	// sharedSettings are the global ones that a run gets. Any other may be some tool's place for a key.
	sharedSettings = `user author committer alias core init.defaultBranch add apply am blame branch checkout clean color
		column advice diff feature fetch filter format grep hook i18n index log merge notes pretty pull push rebase
		rerere safe stash status submodule tag trailer versionsort commit.cleanup commit.verbose lfs.fetchInclude
		lfs.fetchExclude`
	// automaticPrograms are started by everyday commands, without the owner naming them.
	automaticPrograms = `core.fsmonitor core.editor core.pager core.alternateRefsCommand sequence.editor pager filter
		diff.external diff.*.textconv diff.*.command merge.*.driver hook gpg trailer.*.cmd trailer.*.command
		interactive.diffFilter remote.*.uploadPack remote.*.receivePack remote.*.vcs
		lfs.*.path lfs.*.clean lfs.*.smudge`
	// steeringSettings start a program, or lead git to other files, programs or servers.
	steeringSettings = loginSettings + " " + automaticPrograms + ` include includeif alias core.hooksPath core.worktree
		init.templateDir submodule.*.update difftool mergetool browser man sendemail tar url protocol http`
	// inertSettings are what git writes in the course of ordinary work, and can lead to no program.
	inertSettings = `user.name user.email color advice gui pull.rebase pull.ff push.default push.autoSetupRemote
		core.repositoryFormatVersion core.fileMode core.bare core.logAllRefUpdates core.ignoreCase core.symlinks
		core.precomposeUnicode core.autocrlf core.sparseCheckout core.sparseCheckoutCone index.sparse
		extensions.objectFormat extensions.refStorage extensions.worktreeConfig extensions.relativeWorktrees
		lfs.repositoryFormatVersion lfs.*.access lfs.*.locksVerify submodule.active submodule.*.active remote.*.fetch
		remote.*.tagOpt`
	// carriedSettings describe what a run has done to the repository, which would be left half done without them.
	carriedSettings = `branch submodule core.sparseCheckout core.sparseCheckoutCone index.sparse remote.*.gh-resolved`
	// branchRemotes may hold an address in place of a remote's name.
	branchRemotes = "branch.*.remote branch.*.pushRemote"
)

// doorSetting is false in a repository that a run made. Its remotes are not the owner's, so they get no login.
const doorSetting = "veglia.door"

var (
	remoteName = regexp.MustCompile(`^(\.|\w[\w.-]*)$`)
	// networkAddress is a URL of the usual kinds, or user@host:path.
	networkAddress = regexp.MustCompile(`^((https?|ssh|git)://\w|[\w.-]+@\w[\w.-]*:[^:])`)
	secretName     = regexp.MustCompile(`token|secret|pass|apikey|extraheader`)
)

// Secrets lists the tokens and passwords that are written in settings.
func Secrets(all git.Settings) (secrets []string) {
	for _, one := range all {
		secrets = append(secrets, credential.InURLs(one.Subsection+" "+one.Value)...)
		words := strings.Fields(one.Value)
		isInline := one.Section == "credential" && strings.Contains(one.Value, "password=")
		if len(words) > 0 && (secretName.MatchString(one.Name) && one.Name != "askpass" || isInline) {
			secrets = append(secrets, words[len(words)-1])
		}
	}
	return secrets
}

// HoldToken reports whether settings have one of Secrets that is more than a user's name.
func HoldToken(all git.Settings) bool {
	return slices.ContainsFunc(all, func(one git.Setting) bool {
		one.Subsection, one.Value = credential.WithoutUserNames(one.Subsection), credential.WithoutUserNames(one.Value)
		return len(Secrets(git.Settings{one})) > 0
	})
}

// Shown gives the settings that a run may see.
func Shown(all git.Settings) git.Settings {
	shown := all.Where(func(one git.Setting) bool {
		isShared := one.Is(sharedSettings) && !one.Is("core.editor core.pager")
		return (one.IsLocal || isShared) && !one.Is(withheldSettings) && !secretName.MatchString(one.Name)
	})
	for i, one := range shown {
		shown[i].Subsection = credential.WithoutLogins(one.Subsection)
		shown[i].Value = credential.WithoutLogins(one.Value)
	}
	return shown
}

// IsInert reports whether a run may leave a setting in the owner's repository.
func IsInert(one git.Setting) bool {
	switch {
	case one.Is(branchRemotes):
		return remoteName.MatchString(one.Value)
	case one.Is("submodule.*.url"):
		return networkAddress.MatchString(one.Value)
	case one.Is("remote.*.gh-resolved"):
		// Any other value names a repository, which gh would then use in place of the remote's.
		return one.Value == "base"
	}
	return one.Is(inertSettings) || one.Section == "branch" && one.Name != "mergeoptions"
}

// HasDoor reports whether the repository's remotes are the owner's choice.
func (r Repository) HasDoor() bool {
	isMarked := func(all git.Settings) bool { return all.Values(doorSetting) != nil && !all.Last(doorSetting).IsTrue() }
	return !isMarked(r.Settings) && !isMarked(r.Owners().Settings)
}

// hooksPath is the folder that core.hooksPath names, with its links unresolved, or "".
func (r Repository) hooksPath(home string) string {
	return r.pathOf(r.Settings.Last("core.hooksPath").Value, home)
}

// LoginFiles are the keys, stores and scripts with which the owner logs in.
func (r Repository) LoginFiles(home string) []string {
	return realPaths(r.filesIn(loginSettings, home))
}

// namedPaths lists what the settings make git read or run. Not all of it exists. Each path is given as it is written
// and as it really is, since a run could replace a link on the way.
func (r Repository) namedPaths(home string) (named []string) {
	if hooks := r.hooksPath(home); hooks != "" {
		if named = append(named, hooks); strings.HasSuffix(hooks, "/.husky/_") {
			// Husky's hooks only start the scripts in the folder above.
			named = append(named, filepath.Dir(hooks))
		}
	}
	for _, one := range r.Settings {
		if filepath.IsAbs(one.File) && !one.IsLocal {
			named = append(named, one.File)
		}
		if one.Is("include.path includeif.*.path") {
			named = append(named, Repository{Root: filepath.Dir(one.File)}.pathOf(one.Value, home))
		}
	}
	// The door takes a private copy's from the owner's checkout.
	if r.Root != "" && r.original == nil {
		named = append(named, filepath.Join(r.Root, ".lfsconfig"))
	}
	named = slices.Concat(named, r.filesIn(automaticPrograms, home), r.filesIn(loginSettings, home))
	return append(named, realPaths(named)...)
}

// filesIn lists the words of some settings that are the names of files.
func (r Repository) filesIn(patterns, home string) (files []string) {
	isSeparator := func(char rune) bool { return strings.ContainsRune(" \t\n'\"!=;|&()", char) }
	for _, one := range r.Settings.Named(patterns) {
		for _, word := range append(strings.FieldsFunc(one.Value, isSeparator), strings.Trim(one.Value, `!'"`)) {
			if path := r.pathOf(word, home); isRegular(path) {
				files = append(files, path)
			}
		}
	}
	return files
}

// pathOf gives the absolute path that a setting's value names, or "".
func (r Repository) pathOf(value, home string) string {
	for _, prefix := range []string{"~/", "$HOME/"} {
		if rest, ok := strings.CutPrefix(value, prefix); ok {
			value = filepath.Join(home, rest)
		}
	}
	start := cmp.Or(r.Root, r.GitDir)
	switch {
	case filepath.IsAbs(value):
		return filepath.Clean(value)
	case value == "" || !filepath.IsAbs(start):
		return ""
	}
	return filepath.Join(start, value)
}
