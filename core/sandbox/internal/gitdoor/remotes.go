package gitdoor

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// address is one URL of a remote, for one direction.
type address struct {
	remote  string
	forPush bool
	// written is the URL in the settings, and actual is where the owner's git would go for it.
	written, actual string
}

var (
	// helperAddress names its own remote helper, which git prefers to the remote's.
	helperAddress = regexp.MustCompile(`^[\w+.-]+::`)
	// remoteAddress is a URL or has the form host:path. Git takes anything else for a path.
	remoteAddress = regexp.MustCompile(`^[^/]*:`)
)

// addressesOf leaves out a path that the run can change: git would run that repository's hooks outside, and the run
// reaches it without a door. It also leaves out the owner's checkout, which a run in a private copy must not change.
func (d *Door) addressesOf(one repos.Repository) (all []address) {
	add := func(setting git.Setting, forPush bool, actual string) {
		if path, isFile := strings.CutPrefix(actual, "file://"); isFile || !remoteAddress.MatchString(actual) {
			if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
				path = d.Home + "/" + rest
			} else if !filepath.IsAbs(path) {
				path = cmp.Or(one.Root, one.GitDir) + "/" + path
			}
			// Git also tries the path with this ending.
			if actual = path; d.IsRunsFile(path) || d.IsRunsFile(path+".git") || d.isOwners(path) {
				return
			}
		}
		all = append(all, address{remote: setting.Subsection, forPush: forPush, written: setting.Value, actual: actual})
	}
	for _, setting := range one.Settings.Named("remote.*.url remote.*.pushUrl") {
		plain := cmp.Or(rewritten(one.Settings, "url.*.insteadOf", setting.Value), setting.Value)
		if setting.Name == "pushurl" {
			add(setting, true, plain)
			continue
		}
		add(setting, false, plain)
		if one.Settings.Values("remote."+setting.Subsection+".pushUrl") == nil {
			add(setting, true, cmp.Or(rewritten(one.Settings, "url.*.pushInsteadOf", setting.Value), plain))
		}
	}
	return all
}

func (d *Door) isOwners(path string) bool {
	return paths.WithinAny(disk.CopyAt(d.Copy).OwnersFolders(), disk.Real(path))
}

// rewritten applies the rule with the longest prefix. It gives "" if none fits.
func rewritten(all git.Settings, rules, url string) (result string) {
	longest := -1
	for _, rule := range all.Named(rules) {
		if rest, fits := strings.CutPrefix(url, rule.Value); fits && len(rule.Value) > longest {
			result, longest = rule.Subsection+rest, len(rule.Value)
		}
	}
	return result
}

// addressFor finds a URL among the remotes. The URL decides, since a run can give its remotes any names.
func (r *repository) addressFor(name, url string, forPush bool) (found address, ok bool) {
	url = credential.WithoutLogins(url)
	for _, one := range r.addresses {
		isSame := url == credential.WithoutLogins(one.written) || url == credential.WithoutLogins(one.actual) ||
			filepath.IsAbs(one.actual) && url == filepath.Clean(one.actual)
		if isSame && one.forPush == forPush && (!ok || one.remote == name && found.remote != name) {
			found, ok = one, true
		}
	}
	return found, ok
}

// Route gives the settings that lead a repository's git and git-lfs to the door. lfsAgent is the program for which
// ServeLFS answers.
func (d *Door) Route(commonDir, lfsAgent string) (added git.Settings) {
	repo := d.find(commonDir)
	if repo == nil || len(repo.addresses) == 0 {
		return nil
	}
	for _, one := range repo.addresses {
		added = append(added, git.NewSetting("remote."+one.remote+".vcs", Helper))
	}
	return append(core.Unique(added),
		git.NewSetting("protocol."+Helper+".allow", "always"),
		git.NewSetting("lfs.standaloneTransferAgent", Helper),
		git.NewSetting("lfs.customtransfer."+Helper+".path", lfsAgent),
		git.NewSetting("lfs.customtransfer."+Helper+".concurrent", "false"),
		git.NewSetting("lfs.locksVerify", "false"),
	)
}

// RouteHelperAddresses leads the URLs that name a remote helper of their own to the door as well.
func RouteHelperAddresses(shown git.Settings) git.Settings {
	shown = slices.Clone(shown)
	for i, one := range shown {
		if one.Is("remote.*.url remote.*.pushUrl") && helperAddress.MatchString(one.Value) {
			shown[i].Value = Helper + "::" + one.Value
		}
	}
	return shown
}

// Remote is where one of a repository's remotes led before the run, with no credentials.
type Remote struct {
	Name, URL string
	// Default is what gh repo set-default wrote for it.
	Default string
}

// Remotes lists those of the repository that a caller is in. One that the run has made has none.
func (d *Door) Remotes(ctx context.Context, caller Caller) (all []Remote) {
	_ = d.serve(ctx, caller, func(s *session) error {
		for _, one := range s.repo.addresses {
			if !one.forPush {
				chosen := s.repo.Settings.Last("remote." + one.remote + ".gh-resolved").Value
				all = append(all, Remote{one.remote, credential.WithoutLogins(one.actual), chosen})
			}
		}
		return nil
	})
	return all
}
