package command

import (
	"slices"
	"strings"
)

// launchers gives, for each program, the words after which its arguments are another command, as in "uv run pytest".
var launchers = map[string]string{
	"npm": "exec x", "pnpm": "exec dlx", "yarn": "exec dlx", "bun": "x", "bundle": "exec", "uv": "run", "poetry": "run",
	"pipenv": "run", "pdm": "run", "pipx": "run", "hatch": "run", "pixi": "run", "conda": "run", "mamba": "run",
	"micromamba": "run", "python": "-m", "python3": "-m", "mise": "--", "doppler": "--", "op": "--", "aws-vault": "--",
	"dotenv": "--", "nix": "-c --command",
}

// launched gives the command that a launcher starts, if it does.
func launched(name string, args []string) []string {
	at := slices.IndexFunc(args, func(arg string) bool { return among(launchers[name], arg) })
	// After "npm test" or a script's name, the same word is only an argument.
	isArgument := at > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "tool" &&
		(args[at][0] != '-' || IsInterpreter(name))
	if at < 0 || isArgument {
		return nil
	}
	const launcherOptions options = "* -n= --name= --with= --python= --package= --project= --from= --extra= --group="
	return launcherOptions.parseLeading(args[at+1:]).operands
}

// outputs are the options with which well-known programs write a file.
var outputs = map[string]options{
	"curl": "* -o> -D> -c> --output> -d= -H= -X= -u= -w= -A=",
	"wget": "* -O> -o> --output-document>", "go": "* -o>",
	"gcc": "* -o>", "cc": "* -o>", "clang": "* -o>", "rustc": "* -o>",
}

// rewriters gives, for each program, the words with which it changes the files that it is given.
var rewriters = map[string]string{
	"goimports": "-w", "gofumpt": "-w", "shfmt": "-w", "prettier": "-w --write", "biome": "--write",
	"eslint": "--fix", "ruff": "--fix format", "clang-format": "-i",
}

// rewrites reports whether a program changes its files. With --check, a subcommand such as format does not.
func rewrites(name string, args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return among(rewriters[name], arg) && (arg[0] == '-' || !slices.Contains(args, "--check"))
	})
}

// maxGoals is how many arguments of a build tool are tried as its goal.
const maxGoals = 100

// describeOther is for a program that no table describes in full. It needs a rule, and any of its
// arguments may be a file.
func describeOther(name string, call Call) (effect Effect) {
	args := call.args()
	name, _, _ = strings.Cut(name, "@")
	if strings.HasPrefix(name, "mkfs.") {
		name = "mkfs"
	}
	effect.findDanger(name, args)
	switch {
	case among("mvn mvnw gradle gradlew", name),
		name == "yarn" && len(args) > 0 && strings.HasPrefix(args[0], "workspace"):
		// These take their goal anywhere.
		for i := range min(len(args), maxGoals) {
			effect.findDanger(name, args[i:])
		}
	case among("yarn pnpm bun python python3", name) && len(args) > 0:
		// These also start a package's program or a script by its name.
		effect.findDanger(args[0], args[1:])
	}
	effect.Output.Fetched = among("curl wget fetch http https xh nc ncat aria2c gh", name)
	words := launched(name, args)
	switch {
	case len(words) > 0:
		effect.mayUseArgs(args[:len(args)-len(words)])
		effect.Inner = []Inner{{Words: words, Input: call.Input}}
	case name == "tmux" || name == "screen":
		for _, arg := range args {
			if strings.Contains(arg, " ") {
				effect.addScript(arg)
			}
		}
		effect.mayUseArgs(args)
	case IsInterpreter(name):
		effect.describeInterpreter(args, call.Input)
	case among("kill pkill killall systemctl launchctl", name) &&
		strings.Contains(strings.Join(args, " "), "veglia"):
		effect.Control = OwnerOnly
	case name == "ssh":
		// The key file after -i is used to log in and is not shown, so it does not count as read.
		operands := options("* -i= -F= -o= -p= -l= -J= -L= -R=").parseLeading(args).operands
		if len(operands) > 1 {
			effect.addScript(strings.Join(operands[1:], " "))
		}
	case rewriters[name] != "" && slices.Contains(args, "--check") && !rewrites(name, args):
		effect.use(Read, options("*").parse(args).operands...)
	default:
		effect.mayUseArgs(args)
		effect.addOutputs(name, args)
	}
	return effect
}

// addOutputs adds the files that well-known downloaders, compilers and formatters write, so that rules against edits
// apply to them.
func (e *Effect) addOutputs(name string, args []string) {
	if table, ok := outputs[name]; ok {
		// Go's options are whole words after one dash, which our parser would take for clusters of letters.
		isGoOption := func(arg string) bool { return name == "go" && len(arg) > 2 && arg[0] == '-' }
		args = slices.DeleteFunc(slices.Clone(args), isGoOption)
		e.Files = append(e.Files, table.parse(args).effect(table).Files...)
	}
	if rewrites(name, args) {
		e.use(Write, options("* --config= --ignore-path=").parse(args).operands...)
	}
}
