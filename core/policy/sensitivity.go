package policy

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// sensitiveFiles are those of one checkout. All its paths and rules ignore case, since a change may be checked out on
// any system.
type sensitiveFiles struct {
	// top is the real path of the owner's checkout.
	top string
	// parts are as in hasPart.
	parts []string
	// steering has what the settings of the agent, of git and of Veglia name in the checkout. private has Veglia's own
	// files there.
	steering, private placeList
	// prohibited are the Edit prohibitions that name a path.
	prohibited ruleList
}

// Sensitivity says why the owner must see a changed file before it lands, or gives "". name starts at the top of the
// repository. added gives the lines that the change adds to the file. The copy need not be on the disk.
func (p *Policy) Sensitivity(name string, added func() []byte) core.Sensitivity {
	added = sync.OnceValue(added)
	isAdded := func(secret string) bool { return bytes.Contains(added(), []byte(secret)) }
	if p.secrets != nil && slices.ContainsFunc(p.secrets(), isAdded) {
		return core.HoldsCredential
	}
	s := p.sensitive()
	file := filepath.Join(s.top, filepath.FromSlash(name))
	key, lower := disk.CaseIgnored.Key(file), strings.ToLower(name)
	if s.private.contains(key) {
		return core.RunsLater
	}
	if p.allowsEditExactly(p.anchors.Case.Key(p.copy.InCopy(file))) {
		return ""
	}
	if hasPart(lower, s.parts) || s.steering.contains(key) || p.steersEmbeddedRepository(name) {
		return core.RunsLater
	}
	if holdsNewCredential(lower, string(added())) {
		return core.HoldsCredential
	}
	if _, isProhibited := s.prohibited.matchingPath(true, key); isProhibited {
		return core.NotAllowed
	}
	return ""
}

func (p *Policy) allowsEditExactly(key string) bool {
	return p.allow.namesExactly(true, key) || p.grantedRules.namesExactly(true, key) || p.hasEditGrant(key)
}

// holdsNewCredential judges a file by its path, in lower case, and by the text that is added to it.
func holdsNewCredential(name, added string) bool {
	base := path.Base(name)
	switch {
	case credential.IsSample(name), strings.HasSuffix(base, ".pub"), base == "known_hosts":
		return credential.HasToken(added)
	case credential.IsToolSettings(name) && credential.InSettings(added):
		return true
	}
	return hasPart(name, secretPaths) || isSecretFile(base, func() string { return added }) || credential.InText(added)
}

// steersEmbeddedRepository reports whether a file is the config or a hook of a bare repository in the copy.
func (p *Policy) steersEmbeddedRepository(name string) bool {
	gitDir := path.Dir(name)
	if strings.EqualFold(path.Base(gitDir), "hooks") {
		gitDir = path.Dir(gitDir)
	} else if !strings.EqualFold(path.Base(name), "config") {
		return false
	}
	return strings.HasSuffix(strings.ToLower(gitDir), ".git") ||
		p.copy.Root != "" && paths.HasEntry(filepath.Join(p.copy.Root, gitDir, "HEAD"))
}

func (p *Policy) findSensitiveFiles(ownersCommands func() []core.Action) *sensitiveFiles {
	var scripts []string
	if ownersCommands != nil {
		scripts = scriptsOf(ownersCommands())
	}
	anchors := rule.Anchors{Dir: p.copy.InOriginal(p.anchors.Dir), Home: p.anchors.Home, Case: disk.CaseIgnored}
	s := &sensitiveFiles{top: cmp.Or(p.copy.place.Original, disk.FindRepo(anchors.Dir).Root, anchors.Dir)}
	for _, part := range slices.Concat(steeringPaths, landingPaths) {
		s.parts = append(s.parts, strings.ToLower(part))
	}
	inCheckout := func(names []string) (keys placeList) {
		top := disk.CaseIgnored.Key(s.top)
		for _, name := range names {
			if key := disk.CaseIgnored.Key(name); key != top && paths.Within(top, key) {
				keys = append(keys, key)
			}
		}
		return keys
	}
	s.private = inCheckout(p.places.private)
	s.steering = inCheckout(slices.Concat(p.places.steering, namedByGit(s.top, p.anchors.Home),
		linkTargets(s.top, steeringPaths), scripts))
	for _, list := range p.prohibitions() {
		for _, one := range list.edits {
			if one.Spec != "" {
				one.Spec = p.copy.place.AsOriginal(one.Spec)
				s.prohibited.addParsed(anchors, one.Rule)
			}
		}
	}
	return s
}

// namedByGit lists the hooks of the owner's checkout, what they link to, and the files that its settings include.
func namedByGit(top, home string) (named []string) {
	repo, err := git.Open(top)
	if err != nil {
		return nil
	}
	// If git cannot say, the usual folders of hooks are still known by their names.
	settings, _ := git.ReadSettings(context.Background(), nil, repo.GitDir)
	hooks := cmp.Or(settings.Last("core.hooksPath").Value, filepath.Join(repo.CommonDir(), "hooks"))
	if rest, isInHome := strings.CutPrefix(hooks, "~/"); isInHome {
		hooks = filepath.Join(home, rest)
	}
	folder := disk.Resolve(top, hooks).Real
	named = []string{disk.Abs(top, hooks), folder}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		named = append(named, disk.Resolve(folder, entry.Name()).Real)
	}
	for _, one := range settings {
		named = append(named, disk.Resolve(top, one.File).Real)
	}
	return core.Unique(named)
}
