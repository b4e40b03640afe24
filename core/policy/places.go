package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// placeList holds the keys of files and folders, both as they were named and as their real paths.
type placeList []string

func (l placeList) contains(key string) bool {
	return slices.ContainsFunc(l, func(place string) bool { return paths.Within(place, key) })
}

// places are the protected paths of one run that have a fixed location. Their keys are those of the owner's
// checkout, and never of a copy.
type places struct {
	private, secret, steering, system placeList
	// login are those of the secret places that hold the agent's own login.
	login placeList
	// named are those of the steering places that the config names.
	named placeList
	// steeringParts are the keys of steeringPaths, and laterParts those of laterPaths.
	steeringParts, laterParts []string
	// copy translates keys.
	copy disk.Copy
	// job is the key of the job's folder. A steering folder above it does not count, or every edit of a job in
	// ~/.claude/project would be serious.
	job string
}

func newPlaces(scope Scope, anchors rule.Anchors) places {
	list := func(dir string, groups ...[]string) (keys placeList) {
		for _, name := range slices.Concat(groups...) {
			if name != "" {
				named, target := disk.Abs(dir, name), disk.Resolve(dir, name).Real
				named, target = anchors.Copy.InOriginal(named), anchors.Copy.InOriginal(target)
				keys = append(keys, anchors.Case.Key(named), anchors.Case.Key(target))
			}
		}
		return slices.Compact(keys)
	}
	// A protected name in the home folder may be a link, as dotfile managers make. Its target is then protected too.
	linked := func(names []string) []string { return linkTargets(anchors.Home, names) }
	linkedSecrets := slices.Concat(linked(secretPaths), linked(secretNames))
	toolSettings := slices.DeleteFunc(credential.UsualToolSettings(), func(name string) bool {
		return !holdsCredential(disk.Abs(anchors.Home, name))
	})
	p := places{
		private:  list(anchors.Dir, scope.Protected.Private),
		secret:   list(anchors.Home, homeSecrets, systemSecrets, scope.Setup.Private, linkedSecrets, toolSettings),
		steering: list(anchors.Home, homeSteering, scope.Setup.Steering, scope.Protected.Named, linked(steeringPaths)),
		system:   list(anchors.Home, systemFolders),
		login:    list(anchors.Home, scope.Setup.Private),
		named:    list(anchors.Home, scope.Protected.Named),
		job:      anchors.Case.Key(anchors.Dir),
		copy:     anchors.Copy.Keys(anchors.Case),
	}
	for _, part := range laterPaths {
		p.laterParts = append(p.laterParts, anchors.Case.Key(part))
	}
	for _, part := range steeringPaths {
		p.steeringParts = append(p.steeringParts, anchors.Case.Key(part))
	}
	job := p.copy.InOriginal(p.job)
	isAboveJob := func(place string) bool { return place != job && paths.Within(place, job) }
	p.steering, p.system = slices.DeleteFunc(p.steering, isAboveJob), slices.DeleteFunc(p.system, isAboveJob)
	return p
}

// linkTargets gives where those of the names in a folder lead that are links.
func linkTargets(dir string, names []string) (targets []string) {
	for _, name := range names {
		if file := disk.Resolve(dir, name); len(file.Aliases) > 0 {
			targets = append(targets, file.Real)
		}
	}
	return targets
}

func (p places) isPrivate(key string) bool { return p.private.contains(p.copy.InOriginal(key)) }

func (p places) isLogin(key string) bool { return p.login.contains(p.copy.InOriginal(key)) }

func (p places) isSystem(key string) bool { return p.system.contains(p.copy.InOriginal(key)) }

// removalReason gives the reason why it is serious to move a path, or to remove all or some of it. Otherwise it gives
// the zero phrase.
func (p places) removalReason(key string, use command.Use) core.Phrase {
	switch {
	case use != command.RemoveSome && paths.Within(key, p.job):
		return core.Say("policy.removes_folder")
	case use != command.Move && !paths.Within(p.job, key):
		return core.Say("policy.removes_outside")
	case use != command.RemoveSome && path.Base(key) == ".git":
		return core.Say("policy.removes_history")
	case use != command.RemoveSome && p.containsProtected(key):
		return core.Say("policy.removes_protected")
	}
	return core.Phrase{}
}

// containsProtected reports whether a protected place exists within a folder.
func (p places) containsProtected(key string) bool {
	isBelow := func(place string) bool {
		if p.copy.Holds(key) {
			place = p.copy.InCopy(place)
		}
		return place != key && paths.Within(key, place) && disk.Resolve(key, place).Exists
	}
	return slices.ContainsFunc(slices.Concat(p.private, p.secret, p.steering), isBelow)
}

func (p places) isSteering(key string) bool {
	return p.steering.contains(p.copy.InOriginal(key)) || hasPart(p.belowJob(key), p.steeringParts)
}

// actsOnlyLater reports whether a steering file is read by no command and is none of an agent's settings.
func (p places) actsOnlyLater(key string) bool {
	isLater := func(part string) bool { return slices.Contains(p.laterParts, part) }
	rest := p.belowJob(key)
	return (hasPart(rest, p.laterParts) || p.named.contains(p.copy.InOriginal(key))) &&
		!hasPart(rest, slices.DeleteFunc(slices.Clone(p.steeringParts), isLater))
}

// belowJob gives a key without the job's folder, if it is in that.
func (p places) belowJob(key string) string {
	key = p.copy.InOriginal(key)
	if rest, ok := paths.Below(p.copy.InOriginal(p.job), key); ok {
		return rest
	}
	return key
}

func (p places) isSecret(key string, file disk.File) bool {
	key = p.copy.InOriginal(key)
	lower := strings.ToLower(key)
	name := lower[strings.LastIndexByte(lower, '/')+1:]
	switch {
	case p.secret.contains(key), isProcessSecret(lower):
		return true
	case strings.HasSuffix(name, ".pub"), name == "known_hosts":
		return false
	case strings.Contains(lower, "/.") && hasPart(lower, secretPaths):
		return true
	case credential.IsToolSettings(lower):
		return holdsCredential(file.Real)
	}
	return !file.IsDir && isSecretFile(name, func() string { return disk.ReadSmall(file.Real) })
}
