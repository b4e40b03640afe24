package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// Warnings names the allow rules that amount to a whole shell, or that mean less than they seem to.
func Warnings(rules core.Rules) (warnings []core.Phrase) {
	for _, written := range rules.Allow {
		parsed, err := rule.Parse(written)
		if err != nil {
			continue
		}
		if c, ok := parsed.Command(); ok && parsed.Tool == rule.Outside && !c.IsExact() {
			warnings = append(warnings, core.Say("policy.warn_outside").WithPhrase("Rule", ruleName(written)))
		} else if ok && isWholeShell(c) {
			warnings = append(warnings, core.Say("policy.warn_shell").WithPhrase("Rule", ruleName(written)))
		}
		if looksAbsolute(parsed) {
			warnings = append(warnings, core.Say("policy.warn_path").WithPhrase("Rule", ruleName(written)).
				With("Fix", parsed.Tool+"(/"+parsed.Spec+")"))
		}
	}
	return warnings
}

// isWholeShell reports whether a rule leaves the agent to choose the code that runs.
func isWholeShell(c rule.Command) bool {
	words := c.Words()
	if c.IsExact() {
		return false
	}
	if len(words) == 0 || strings.HasPrefix(words[0], "*") {
		return true
	}
	program, rest := path.Base(strings.TrimRight(words[0], "*")), words[1:]
	if len(rest) == 1 && slices.Contains([]string{"run", "exec", "dlx"}, rest[0]) {
		// For these four, "run" starts only what the project itself defines.
		return rest[0] != "run" || !slices.Contains([]string{"npm", "pnpm", "yarn", "cargo"}, program)
	}
	namesNoScript := !slices.ContainsFunc(rest, func(w string) bool { return !strings.HasPrefix(w, "-") && w != "*" })
	return namesNoScript && command.RunsCode(program) ||
		len(rest) == 0 && slices.Contains([]string{"git", "sed", "ssh", "docker"}, program)
}

// looksAbsolute reports whether a path rule was probably meant as absolute, though with one slash it starts at the
// job's folder.
func looksAbsolute(r rule.Rule) bool {
	rootFolders := []string{"/tmp/", "/home/", "/Users/", "/root/", "/var/", "/etc/", "/opt/", "/srv/"}
	isPath := r.Tool == core.ToolRead || r.Tool == core.ToolEdit
	return isPath && slices.ContainsFunc(rootFolders, func(start string) bool {
		return strings.HasPrefix(r.Spec, start)
	})
}
