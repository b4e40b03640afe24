package command

import (
	"slices"
	"strings"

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
		"npm": "publish, pub, publ, publi, publis, unpublish, deprecate, dist-tag add, dist-tag rm", "pnpm": "publish, unpublish",
		"yarn": "publish, npm publish", "bun": "publish", "deno": "publish", "jsr": "publish", "lerna": "publish",
		"changeset": "publish", "semantic-release": "*", "release-it": "*", "vsce": "publish",
		"maturin": "publish, upload", "setup.py": "upload, sdist upload",
		"cargo": "publish, yank, release --execute, release -x", "gem": "push, yank", "twine": "upload", "poetry": "publish", "uv": "publish",
		"flit": "publish", "hatch": "publish", "pdm": "publish", "dotnet": "nuget push", "nuget": "push",
		"mvn": "deploy, release:perform", "mvnw": "deploy, release:perform", "gradle": "publish", "gradlew": "publish",
		"mix": "hex.publish", "dart": "pub publish", "flutter": "pub publish", "pod": "trunk push", "goreleaser": "release, publish, --clean",
		"docker": "push, image push, manifest push, compose push, stack deploy, --push",
		"podman": "push, image push, manifest push", "buildah": "push", "docker-compose": "push",
		"terraform": "apply, destroy, state rm, state push", "tofu": "apply, destroy", "terragrunt": "apply, destroy, run-all",
		"pulumi": "up, update, destroy", "cdk": "deploy, destroy", "sam": "deploy, delete", "ansible-playbook": "*",
		"serverless": "deploy, remove", "sls": "deploy, remove", "kamal": "deploy", "eksctl": "create, delete",
		"kubectl": `apply, create, delete, replace, patch, edit, scale, set, drain, rollout restart, rollout undo`,
		"oc":      "apply, create, delete", "helm": "install, upgrade, uninstall, delete, rollback, push",
		"gh":   "release create, release upload, release edit, release delete, repo delete, repo archive",
		"glab": "release create, release delete", "fly": "deploy, destroy", "flyctl": "deploy, destroy",
		"vercel": "deploy, promote, --prod", "netlify": "deploy", "firebase": "deploy", "wrangler": "deploy, publish, pages deploy",
		"railway": "up", "heroku": "container:release, container:push, apps:destroy",
		"gcloud": "app deploy, run deploy, functions deploy, beta run deploy, beta functions deploy",
		"az":     "webapp deploy, webapp up, deployment group create, group delete",
		"aws": `cloudformation deploy, cloudformation delete-stack, lambda update-function-code, ecs update-service, s3 sync,
			s3 cp, s3 mv, s3 rm, s3 rb, ec2 terminate-instances, deploy create-deployment`,
	}},
	{Credentials, map[string]string{
		"gh": "auth token, auth status --show-token, auth status -t, secret set", "gcloud": "auth print-access-token, auth print-identity-token",
		"aws": "configure get, configure export-credentials, secretsmanager get-secret-value", "az": "account get-access-token",
		"security": "find-generic-password, find-internet-password, dump-keychain", "secret-tool": "lookup", "pass": "*",
		"gpg": "--export-secret-keys", "kubectl": "get secret, get secrets, config view --raw", "npm": "token",
		"vault": "read, kv get", "op": "read, item get",
	}},
	{ForcePush, map[string]string{"gh": "pr merge --delete-branch, pr merge -d, pr close --delete-branch, repo sync --force"}},
	{Steering, map[string]string{
		"crontab": "*", "at": "*", "launchctl": "load, bootstrap", "systemctl": "enable", "go": "env -w", "npm": "config set, set",
		"pnpm": "config set", "yarn": "config set", "pip": "config set", "pip3": "config set", "gh": "alias set, extension install",
		"pre-commit": "install", "lefthook": "install", "claude": "mcp add, config set, plugin install", "codex": "mcp add",
	}},
	{Machine, map[string]string{
		"shutdown": "*", "reboot": "*", "poweroff": "*", "halt": "*", "mkfs": "*", "wipefs": "*", "fdisk": "*", "parted": "*",
		"systemctl": "reboot, poweroff, halt, suspend", "diskutil": "eraseDisk, eraseVolume",
	}},
}

func (e *Effect) findDanger(name string, args []string) {
	isTrial := slices.ContainsFunc(args, func(arg string) bool {
		return among("--dry-run --help", arg) || name == "goreleaser" && arg == "--snapshot" || arg == "--dry-run=client" || arg == "--dry-run=server"
	}) && !slices.ContainsFunc(args, func(arg string) bool {
		return among("--no-dry-run false --", arg) || strings.HasPrefix(arg, "--dry-run=f") || arg == "--dry-run=none"
	})
	if name == "crontab" && slices.Equal(args, []string{"-l"}) {
		return
	}
	if text := strings.Join(args, " "); name == "gh" && strings.Contains(text, "/git/refs/") &&
		(strings.Contains(strings.ToUpper(text), "DELETE") || strings.Contains(text, "force=true")) {
		e.Danger = ForcePush
	}
	if name == "vercel" && !slices.ContainsFunc(args, func(arg string) bool { return !among("-y --yes --prebuilt", arg) }) {
		e.Danger = Publish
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

// Control says who may use a command that reaches Veglia itself.
type Control int

// Anyone is the zero value. StepsOnly is also open to a command in a job's run list.
const (
	Anyone Control = iota
	StepsOnly
	OwnerOnly
)

// describeVeglia opens to steps what the socket does, and the checks that need no daemon.
func describeVeglia(call Call) Effect {
	a := options("* --config= --from=").parse(call.args())
	verbs := append(slices.Clip(a.operands), "", "")
	switch {
	case len(a.operands) == 0 && !a.vague, among("version help", verbs[0]):
		return Effect{Harmless: true}
	case among("backup check next policy", verbs[0]), verbs[0] == "mail" && verbs[1] == "send":
		return Effect{Control: StepsOnly}
	}
	return Effect{Control: OwnerOnly}
}
