package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// anyScript stands for the name of a script that the project defines.
const anyScript = "SCRIPT"

// packageManager is what npm, pnpm and yarn share. Only the first two have "run", since yarn's also starts node.
const packageManager = "test, ls, list, why, view, info, outdated"

// subcommands gives, for each program, the subcommands that may be suggested in a rule with any arguments. Each one
// checks, builds or commits the project, or only looks something up. An empty one is the program itself.
//
// An agent chooses what it asks for, so a program that is not listed gets no suggestion. Leave out whatever takes a
// command, a package to install, a remote or a further goal as an operand: "make test" also covers "make test deploy".
var subcommands = map[string]string{
	"npm":  packageManager + ", run " + anyScript,
	"pnpm": packageManager + ", lint, build, typecheck, run " + anyScript,
	"yarn": packageManager + ", lint, build, typecheck",
	"bun":  "test", "deno": "check, lint, fmt",
	"go":     "test, build, vet, fmt, list, doc, mod tidy, mod why, mod graph",
	"cargo":  "test, build, check, clippy, fmt, doc, tree, metadata, nextest run",
	"dotnet": "test, build, format", "swift": "test, build", "mix": "test, compile, format",
	"flutter": "test, analyze", "dart": "test, analyze, format",
	"pip": "list, show", "pip3": "list, show", "composer": "show, outdated, validate",
	"ruff": "check, format", "biome": "check, lint, format", "golangci-lint": "run", "playwright": "test",
	"terraform": "validate, fmt", "kubectl": "describe, logs", "docker": "ps, images, logs, compose ps, compose logs",
	"git": "add, commit, switch",
	"gh": `issue view, issue list, issue status, pr view, pr list, pr diff, pr checks, pr status, run view, run list,
		release view, release list, workflow view, workflow list, repo view, label list, search issues, search prs`,
	"glab": "issue view, issue list, mr view, mr list, mr diff",

	"pytest": "", "unittest": "", "mypy": "", "pyright": "", "flake8": "", "black": "", "tsc": "", "eslint": "",
	"prettier": "", "jest": "", "vitest": "", "rspec": "", "rubocop": "", "phpunit": "", "gofmt": "", "goimports": "",
	"staticcheck": "", "shellcheck": "",
}

const (
	nodeTools   = "tsc eslint prettier jest vitest playwright biome pyright"
	pythonTools = "pytest mypy pyright flake8 black ruff"
)

// toolRunners gives, for each command that starts one of a project's tools by its name, the tools of its language.
// Another name may mean another program: "npx cargo" downloads whichever npm package is called so.
var toolRunners = map[string]string{
	"npx": nodeTools, "bunx": nodeTools, "pnpm exec": nodeTools, "bundle exec": "rspec rubocop",
	"uv run": pythonTools, "poetry run": pythonTools, "pipenv run": pythonTools,
	"python -m": pythonTools + " unittest pip", "python3 -m": pythonTools + " unittest pip",
}

var scriptName = core.LazyRegexp(`^[A-Za-z][\w-]*(:[\w-]+)*$`)

// Subcommands gives the beginnings of a command that a rule may be suggested for, the longest first, as in "npm run
// test:unit" and "npm run test". The words are those that allow rules see.
func Subcommands(words []string) (beginnings []string) {
	for runner, tools := range toolRunners {
		rest, _ := cutWords(words, runner)
		if len(rest) > 0 && slices.Contains(strings.Fields(tools), rest[0]) {
			for _, inner := range Subcommands(rest) {
				beginnings = append(beginnings, runner+" "+inner)
			}
			return beginnings
		}
	}
	if len(words) == 0 {
		return nil
	}
	forms, isListed := subcommands[words[0]]
	if !isListed {
		return nil
	}
	for form := range strings.SplitSeq(forms, ",") {
		fixed, takesScript := strings.CutSuffix(strings.TrimSpace(words[0]+" "+strings.TrimSpace(form)), " "+anyScript)
		switch rest, found := cutWords(words, fixed); {
		case !found:
		case !takesScript:
			return []string{fixed}
		case len(rest) > 0 && scriptName().MatchString(rest[0]):
			family, _, _ := strings.Cut(rest[0], ":")
			return slices.Compact([]string{fixed + " " + rest[0], fixed + " " + family})
		}
	}
	return nil
}

// cutWords gives the words after a beginning, if they have it.
func cutWords(words []string, beginning string) (rest []string, found bool) {
	wanted := strings.Fields(beginning)
	if len(words) < len(wanted) || !slices.Equal(words[:len(wanted)], wanted) {
		return nil, false
	}
	return words[len(wanted):], true
}
