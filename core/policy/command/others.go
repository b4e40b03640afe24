package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// launchers are subcommands that start the command after them.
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
	isArgument := at > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "tool" && (args[at][0] != '-' || IsInterpreter(name))
	if at < 0 || isArgument {
		return nil
	}
	return options("* -n= --name= --with= --python= --package= --project= --from= --extra= --group=").parseLeading(args[at+1:]).operands
}

// outputs are the options with which well-known programs write a file.
var outputs = map[string]options{
	"curl": "* -o> -D> -c> --output> -d= -H= -X= -u= -w= -A=", "wget": "* -O> -o> --output-document>", "go": "* -o>",
	"gcc": "* -o>", "cc": "* -o>", "clang": "* -o>", "rustc": "* -o>",
}

// rewriters gives, for each program, the words with which it changes the files that it is given.
var rewriters = map[string]string{
	"goimports": "-w", "gofumpt": "-w", "shfmt": "-w", "prettier": "-w --write", "biome": "--write", "eslint": "--fix",
	"ruff": "--fix format", "clang-format": "-i",
}

// rewrites reports whether a program changes its files. With --check, a subcommand such as format does not.
func rewrites(name string, args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return among(rewriters[name], arg) && (arg[0] == '-' || !slices.Contains(args, "--check"))
	})
}

const mostGoals = 100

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
	case among("mvn mvnw gradle gradlew", name), name == "yarn" && len(args) > 0 && strings.HasPrefix(args[0], "workspace"):
		// These take their goal anywhere.
		for i := range min(len(args), mostGoals) {
			effect.findDanger(name, args[i:])
		}
	case among("yarn pnpm bun python python3", name) && len(args) > 0:
		// These also start a package's program or a script by its name.
		effect.findDanger(args[0], args[1:])
	}
	effect.Output.Fetched = among("curl wget fetch http https xh nc ncat aria2c gh", name)
	switch words := launched(name, args); {
	case len(words) > 0:
		effect.mention(args[:len(args)-len(words)])
		effect.Inner = []Inner{{Words: words, Input: call.Input}}
	case name == "tmux" || name == "screen":
		for _, arg := range args {
			if strings.Contains(arg, " ") {
				effect.run(arg)
			}
		}
		effect.mention(args)
	case IsInterpreter(name):
		effect.interpret(args, call.Input)
	case among("kill pkill killall systemctl launchctl", name) && strings.Contains(strings.Join(args, " "), "veglia"):
		effect.Control = OwnerOnly
	case name == "ssh":
		// The key after -i is used, and not shown.
		if operands := options("* -i= -F= -o= -p= -l= -J= -L= -R=").parseLeading(args).operands; len(operands) > 1 {
			effect.run(strings.Join(operands[1:], " "))
		}
	case rewriters[name] != "" && slices.Contains(args, "--check") && !rewrites(name, args):
		effect.use(Read, options("*").parse(args).operands...)
	default:
		effect.mention(args)
		effect.noteOutputs(name, args)
	}
	return effect
}

// noteOutputs lets rules against edits bind the programs that agents most often write with.
func (e *Effect) noteOutputs(name string, args []string) {
	if table, ok := outputs[name]; ok {
		// Go's options are words with one dash, which are no clusters.
		args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return name == "go" && len(arg) > 2 && arg[0] == '-' })
		e.Files = append(e.Files, table.parse(args).effect(table).Files...)
	}
	if rewrites(name, args) {
		e.use(Write, options("* --config= --ignore-path=").parse(args).operands...)
	}
}

// mention notes the paths in arguments such as "x", "--file=x", "-ox", "@x" and "file://x".
func (e *Effect) mention(args []string) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			e.use(Mention, arg)
		} else if len(arg) > 2 && arg[1] != '-' {
			e.use(Quote, arg[2:])
		}
		if at := strings.LastIndexAny(arg, "=@"); at >= 0 {
			e.use(Mention, arg[at+1:])
		}
		if before, after, cut := strings.Cut(arg, ":"); cut {
			e.use(Quote, before, strings.TrimPrefix(after, "//"))
		}
	}
}

var pathLiteral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`["']([\w~./-]+)["']`) })

var printsEnvironment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|(print|log|dict|stringify)\()(os\.environ|process\.env)($|[),])|%ENV\b`)
})

// interpret describes a language's interpreter. Its program is opaque, but may name a protected file.
func (e *Effect) interpret(args []string, input Stream) {
	const inline = "-c -e -E -p -r --eval --print"
	a := options("* -c= -e= -E= -r= --eval= --print= --env-file= -i?").parse(args)
	code, files := strings.Join(a.values(inline), "\n"), a.operands
	switch {
	case a.has("-p") && code == "":
		code = strings.Join(files, "\n")
	case a.has(inline):
	case len(files) > 0 && !isStandardInput(files[0]):
		e.use(Read, files[0])
		files = files[1:]
	case input.Fetched:
		e.Danger = RemoteCode
	default:
		code = input.Text
	}
	if e.quote(code); printsEnvironment().MatchString(code) {
		e.Danger = Environment
	}
	for _, literal := range pathLiteral().FindAllStringSubmatch(code, mostQuoted) {
		e.use(Mention, literal[1])
	}
	if a.has("-i") {
		e.use(Write, files...)
	}
	e.mention(files)
	e.use(Read, a.values("--env-file")...)
}
