package policy

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// usualEnvFiles are named in native rules even while they do not exist. Claude Code cannot deny .env.* and still
// allow .env.example, so any other such file gets a rule only if it is found in the job's folder.
var usualEnvFiles = []string{
	".env.local", ".env.*.local", ".env.development", ".env.test", ".env.staging", ".env.production",
}

// The search for credentials in the job's folder stops at these limits. A file that it misses gets no native rule,
// but Evaluate still protects it.
const (
	nativeSearchDepth = 6
	maxNativeFiles    = 100
)

// nativeRules are deny rules that are given to the agent's own program, to be enforced there.
type nativeRules struct {
	texts []string
	// reads are the Read rules among them that the program surely understands as we do.
	reads []rule.Path
}

func (n nativeRules) hides(key string) bool {
	return slices.ContainsFunc(n.reads, func(r rule.Path) bool { return r.Matches(key) })
}

// NativeDeny lists protected paths as Read and Edit rules in Claude Code's syntax, for agents whose
// file tools can go around the policy. It leaves out the credentials that an exact rule allows.
func (p *Policy) NativeDeny() []string { return slices.Clone(p.native().texts) }

// addNative adds a deny rule for a pattern. A bare name is denied everywhere, unless that would match the job's
// folder itself, and then only below that folder. With unlessAllowed, a form is also skipped if it would hide a file
// that an exact rule allows.
func (p *Policy) addNative(n *nativeRules, tool, pattern string, unlessAllowed bool) {
	forms := []string{pattern}
	if !strings.HasPrefix(pattern, "//") {
		// To Claude Code a bare name counts only below its working folder.
		forms = []string{"//**/" + strings.TrimPrefix(pattern, "**/"), pattern}
	}
	for i, form := range forms {
		parsed, err := rule.Parse(core.Rule{Text: tool + "(" + form + ")"})
		if err != nil || slices.Contains(n.texts, parsed.Text) {
			return
		}
		// Claude Code reads a deny rule in the way that we read an allow rule.
		located := parsed.NarrowPath(rule.Anchors{Dir: p.anchors.Dir, Home: p.anchors.Home, Case: p.anchors.Case})
		if unlessAllowed && p.hasExactRuleWithin(located) || i < len(forms)-1 && located.Matches(p.places.job) {
			continue
		}
		if above := located.Bases()[0]; located.Matches(p.copy.keys.Root) && p.isAboveCopy(above) {
			if located.Depth() == 0 {
				p.addNativeAroundCopy(n, tool, above)
			}
			return
		}
		n.texts = append(n.texts, parsed.Text)
		if tool == core.ToolRead && !strings.Contains(form, "{") {
			n.reads = append(n.reads, located)
		}
		return
	}
}

func (p *Policy) isAboveCopy(key string) bool {
	return key != p.copy.keys.Root && paths.Within(key, p.copy.keys.Root)
}

// addNativeAroundCopy denies what a folder holds besides the private copy, since no native rule has exceptions.
func (p *Policy) addNativeAroundCopy(n *nativeRules, tool, folder string) {
	// What cannot be listed gets no native rule, but Evaluate still protects it.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if key := p.anchors.Case.Key(path.Join(folder, entry.Name())); key != p.copy.keys.Root {
			p.addNative(n, tool, "/"+rule.Absolute(key), false)
		}
	}
}

func (p *Policy) findNativeRules() (n nativeRules) {
	add := func(tool, pattern string, unlessAllowed bool) { p.addNative(&n, tool, pattern, unlessAllowed) }
	for _, place := range p.places.private {
		for _, key := range []string{place, p.copy.keys.InCopy(place)} {
			add(core.ToolRead, "/"+rule.Absolute(key), false)
			add(core.ToolEdit, "/"+rule.Absolute(key), false)
		}
	}
	for _, denied := range slices.Concat(p.deny.reads, p.deny.edits) {
		for _, pattern := range denied.Patterns() {
			add(denied.Tool, pattern, false)
		}
	}
	for _, guarded := range p.serious.reads {
		for _, pattern := range guarded.Patterns() {
			add(core.ToolRead, pattern, true)
		}
	}
	for _, pattern := range p.secretPatterns() {
		add(core.ToolRead, pattern, true)
	}
	for _, key := range p.secretsInJob(n) {
		add(core.ToolRead, "/"+rule.Absolute(key), true)
	}
	return n
}

func (p *Policy) secretPatterns() []string {
	patterns := slices.Concat(secretNames, usualEnvFiles)
	if disk.Resolve(p.anchors.Dir, ".env").IsDir {
		// A folder named .env is a Python virtual environment, and holds no secret.
		patterns = slices.DeleteFunc(patterns, func(name string) bool { return name == ".env" })
	}
	for _, name := range slices.Concat(secretPaths, secretNames) {
		if disk.Resolve(p.anchors.Home, name).Exists {
			patterns = append(patterns, "/"+rule.Absolute(path.Join(p.anchors.Case.Key(p.anchors.Home), name)))
		}
	}
	for _, place := range p.places.secret {
		patterns = append(patterns, "/"+rule.Absolute(place))
	}
	return append(patterns, "//proc/*/environ")
}

// hasExactRuleWithin reports whether an exact allow rule names a file that this rule would deny.
func (p *Policy) hasExactRuleWithin(denial rule.Path) bool {
	return slices.ContainsFunc(slices.Concat(p.allow.reads, p.allow.edits), func(allowed rule.Path) bool {
		return slices.ContainsFunc(allowed.ExactKeys(), func(key string) bool {
			return denial.Matches(key) || denial.Matches(p.copy.keys.InOriginal(key))
		})
	})
}

// secretsInJob finds the credentials in the job's folder that no rule so far hides.
func (p *Policy) secretsInJob(n nativeRules) (keys []string) {
	// A walk that is cut short has still found some.
	_ = disk.Walk{MaxDepth: nativeSearchDepth}.Visit(p.anchors.Dir, func(entry disk.Entry) error {
		key := p.anchors.Case.Key(entry.Real)
		switch {
		case entry.IsDir && (entry.Name == ".git" || isDependencyFolder(entry.Name)):
			return fs.SkipDir
		case len(keys) == maxNativeFiles:
			return fs.SkipAll
		case !entry.IsDir && p.places.isSecret(key, disk.File{Real: entry.Real}) && !n.hides(key):
			keys = append(keys, key)
		}
		return nil
	})
	slices.Sort(keys)
	return keys
}
