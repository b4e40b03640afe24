package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
)

// holdsCredential reports whether a token or a password is written in a settings file.
func holdsCredential(name string) bool { return credential.InSettings(disk.ReadSmall(name)) }

// standInForSettings has the settings of tools shown without the credentials for which they are hidden, since a tool
// may not start if it cannot read them.
func (r *reacher) standInForSettings() {
	var owners []string
	for _, name := range credential.UsualToolSettings() {
		owners = append(owners, disk.Resolve(r.checker.anchors.Home, name).Real)
	}
	for _, name := range r.reach.Hidden {
		isOwners := slices.Contains(owners, name)
		if _, has := r.reach.StandIns[name]; has ||
			!isOwners && (r.isInJob(name) || !credential.IsToolSettings(strings.ToLower(name))) {
			continue
		}
		file := disk.Resolve("/", name)
		why := r.checker.checkUse(file, command.Read, allowance{})
		if file.Exists && !file.IsDir && why.Verdict == core.Serious && why.Rule.Text == "" {
			r.standIn(name, []byte(credential.CleanSettings(disk.ReadSmall(name))))
		}
	}
}

func (r *reacher) standIn(name string, content []byte) {
	if r.reach.StandIns == nil {
		r.reach.StandIns = map[string][]byte{}
	}
	r.reach.StandIns[name] = content
}

// hideGitCredentials hides those settings in another repository's git folder that hold a credential. Where the sandbox
// finds the repository too, it shows them without that.
func (r *reacher) hideGitCredentials(gitDir string) {
	for _, pattern := range []string{"config", "modules/*/config", "modules/*/*/config"} {
		// The patterns are valid.
		names, _ := fs.Glob(os.DirFS(gitDir), pattern)
		for _, name := range names {
			name = filepath.Join(gitDir, name)
			if !holdsCredential(name) || r.checker.allow.namesExactly(false, r.keyOf(name)) {
				continue
			}
			if own, err := git.Open(r.checker.anchors.Dir); err != nil || disk.Real(own.CommonDir()) != gitDir {
				r.reach.Hidden = append(r.reach.Hidden, name)
			}
		}
	}
}
