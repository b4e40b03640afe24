package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// Danger is why a command is serious. It completes the id of a message.
type Danger string

// The dangers.
const (
	ForcePush   Danger = "force_push"
	Discard     Danger = "discard"
	Privilege   Danger = "privilege"
	Publish     Danger = "publish"
	RemoteCode  Danger = "remote_code"
	Environment Danger = "environment"
	Credentials Danger = "credentials"
	Steering    Danger = "steering"
	Machine     Danger = "machine"
)

// dangers gives, for each program, its serious forms, separated by commas. A form is matched by
// word.Resemble, and "*" is every use.
var dangers = []struct {
	danger   Danger
	programs map[string]string
}{
	{Publish, map[string]string{
		"npm": "publish, unpublish, deprecate, dist-tag add, dist-tag rm", "pnpm": "publish, unpublish",
		"yarn": "publish, npm publish", "bun": "publish", "deno": "publish", "jsr": "publish", "lerna": "publish",
		"changeset": "publish", "semantic-release": "*", "release-it": "*", "vsce": "publish",
		"cargo": "publish, yank", "gem": "push, yank", "twine": "upload", "poetry": "publish", "uv": "publish",
		"flit": "publish", "hatch": "publish", "pdm": "publish", "dotnet": "nuget push", "nuget": "push",
		"mvn": "deploy, release:perform", "mvnw": "deploy, release:perform", "gradle": "publish", "gradlew": "publish",
		"mix": "hex.publish", "dart": "pub publish", "flutter": "pub publish", "pod": "trunk push", "goreleaser": "release",
		"docker": "push, image push, manifest push, compose push, stack deploy, build --push, buildx --push",
		"podman": "push, image push", "buildah": "push", "docker-compose": "push",
		"terraform": "apply, destroy, state rm, state push", "tofu": "apply, destroy", "terragrunt": "apply, destroy, run-all",
		"pulumi": "up, update, destroy", "cdk": "deploy, destroy", "sam": "deploy, delete", "ansible-playbook": "*",
		"serverless": "deploy, remove", "sls": "deploy, remove", "kamal": "deploy", "eksctl": "create, delete",
		"kubectl": `apply, create, delete, replace, patch, edit, scale, set, drain, rollout restart, rollout undo`,
		"oc":      "apply, create, delete", "helm": "install, upgrade, uninstall, delete, rollback, push",
		"gh":   "release create, release upload, release edit, release delete, repo delete, repo archive",
		"glab": "release create, release delete", "fly": "deploy, destroy", "flyctl": "deploy, destroy",
		"vercel": "deploy, promote, --prod", "netlify": "deploy", "firebase": "deploy", "wrangler": "deploy, publish, pages deploy",
		"railway": "up", "heroku": "container:release, container:push, apps:destroy",
		"gcloud": "app deploy, run deploy, functions deploy", "az": "webapp deploy, webapp up, deployment group create, group delete",
		"aws": `cloudformation deploy, cloudformation delete-stack, lambda update-function-code, ecs update-service, s3 sync,
			s3 cp, s3 mv, s3 rm, s3 rb, ec2 terminate-instances, deploy create-deployment`,
	}},
	{Credentials, map[string]string{
		"gh": "auth token, auth status --show-token, auth status -t", "gcloud": "auth print-access-token, auth print-identity-token",
		"aws": "configure get, configure export-credentials, secretsmanager get-secret-value", "az": "account get-access-token",
		"security": "find-generic-password, find-internet-password, dump-keychain", "secret-tool": "lookup", "pass": "*",
		"gpg": "--export-secret-keys", "kubectl": "get secret, get secrets, config view --raw", "npm": "token",
		"vault": "read, kv get", "op": "read, item get",
	}},
	{ForcePush, map[string]string{"gh": "pr merge --delete-branch, pr merge -d, pr close --delete-branch, repo sync --force"}},
	{Steering, map[string]string{"crontab": "*", "at": "*", "launchctl": "load, bootstrap", "systemctl": "enable"}},
	{Machine, map[string]string{
		"shutdown": "*", "reboot": "*", "poweroff": "*", "halt": "*", "mkfs": "*", "wipefs": "*", "fdisk": "*", "parted": "*",
		"systemctl": "reboot, poweroff, halt, suspend", "diskutil": "eraseDisk, eraseVolume",
	}},
}

// launchers are subcommands that start the command after them.
var launchers = map[string]string{
	"npm": "exec x", "pnpm": "exec dlx", "yarn": "exec dlx", "bun": "x", "bundle": "exec", "uv": "run", "poetry": "run",
	"pipenv": "run", "pdm": "run", "pipx": "run", "python": "-m", "python3": "-m",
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
	if among("mvn mvnw gradle gradlew", name) {
		// These take several goals.
		for i := range min(len(args), mostGoals) {
			effect.findDanger(name, args[i:])
		}
	}
	effect.Output.Fetched = among("curl wget fetch http https xh nc ncat aria2c", name)
	switch {
	case len(args) > 1 && among(launchers[name], args[0]):
		if words := options("* --with= --python= --package= --project=").parseLeading(args[1:]).operands; len(words) > 0 {
			effect.Inner = []Inner{{Words: words, Input: call.Input}}
		}
	case IsInterpreter(name):
		effect.interpret(args, call.Input)
	case among("kill pkill killall systemctl launchctl", name) && strings.Contains(strings.Join(args, " "), "veglia"):
		effect.Control = OwnerOnly
	case name == "ssh":
		// The key after -i is used, and not shown.
		if operands := options("* -i= -F= -o= -p= -l= -J= -L= -R=").parseLeading(args).operands; len(operands) > 1 {
			effect.run(strings.Join(operands[1:], " "))
		}
	default:
		effect.mention(args)
	}
	return effect
}

func (e *Effect) findDanger(name string, args []string) {
	isTrial := slices.ContainsFunc(args, func(arg string) bool {
		return among("--dry-run --help", arg) || arg == "--dry-run=client" || arg == "--dry-run=server"
	}) && !slices.ContainsFunc(args, func(arg string) bool {
		return among("--no-dry-run false --", arg) || strings.HasPrefix(arg, "--dry-run=f") || arg == "--dry-run=none"
	})
	if name == "crontab" && slices.Equal(args, []string{"-l"}) {
		return
	}
	for _, group := range dangers {
		forms, listed := group.programs[name]
		if !listed || isTrial && group.danger == Publish {
			continue
		}
		for form := range strings.SplitSeq(forms, ",") {
			switch word.Resemble(strings.Fields(strings.Trim(form, "*")), args) {
			case word.Yes:
				e.Danger = group.danger
			case word.Maybe:
				e.Unsure = true
			case word.No:
			}
		}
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

// interpret describes a language's interpreter. Its program is opaque, but may name a protected file.
func (e *Effect) interpret(args []string, input Stream) {
	const inline = "-c -e -E -p -r --eval --print"
	a := options("* -c= -e= -E= -r= --eval= --print= -i?").parse(args)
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
	e.quote(code)
	for _, literal := range pathLiteral().FindAllStringSubmatch(code, mostQuoted) {
		e.use(Mention, literal[1])
	}
	if a.has("-i") {
		e.use(Write, files...)
	}
	e.mention(files)
}

// Control says who may use a command that reaches Veglia itself.
type Control int

// Anyone is the zero value. StepsOnly is also open to a command in a job's run list.
const (
	Anyone Control = iota
	StepsOnly
	OwnerOnly
)

func describeVeglia(call Call) Effect {
	a := options("* --config=").parse(call.args())
	switch {
	case len(a.operands) == 0 && !a.vague, len(a.operands) > 0 && among("version help", a.operands[0]):
		return Effect{Harmless: true}
	case len(a.operands) > 0 && among("backup mail check doctor next policy status jobs runs logs pending report cost diary", a.operands[0]):
		return Effect{Control: StepsOnly}
	}
	return Effect{Control: OwnerOnly}
}
