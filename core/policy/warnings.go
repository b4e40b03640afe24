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
		if c, ok := parsed.Command(); ok && isWholeShell(c) {
			warnings = append(warnings, core.Say("policy.warn_shell").WithPhrase("Rule", nameOf(written)))
		}
		if looksAbsolute(parsed) {
			warnings = append(warnings, core.Say("policy.warn_path").WithPhrase("Rule", nameOf(written)).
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
		return rest[0] != "run" || !slices.Contains([]string{"npm", "pnpm", "yarn", "cargo"}, program)
	}
	namesNoScript := !slices.ContainsFunc(rest, func(w string) bool { return !strings.HasPrefix(w, "-") && w != "*" })
	return namesNoScript && command.RunsCode(program) || len(rest) == 0 && slices.Contains([]string{"git", "sed", "ssh", "docker"}, program)
}

func looksAbsolute(r rule.Rule) bool {
	isPath := r.Tool == core.ToolRead || r.Tool == core.ToolEdit
	return isPath && slices.ContainsFunc([]string{"/tmp/", "/home/", "/Users/", "/root/", "/var/", "/etc/", "/opt/", "/srv/"}, func(start string) bool {
		return strings.HasPrefix(r.Spec, start)
	})
}
