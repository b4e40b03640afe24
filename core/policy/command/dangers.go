package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// Danger is why a command is serious. The message that explains it has the id "policy.danger_" and this value.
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
	// Stash is no program's by itself. The policy gives it to a stash of work that is not the run's.
	Stash Danger = "stash"
)

// dangers gives, for each program, its serious forms, separated by commas. A form is matched by word.MatchArgs, and
// "*" is every use.
var dangers = []struct {
	danger   Danger
	programs map[string]string
}{
	{Publish, map[string]string{
		"npm":              "publish, pub, publ, publi, publis, unpublish, deprecate, dist-tag add, dist-tag rm",
		"pnpm":             "publish, unpublish",
		"yarn":             "publish, npm publish",
		"bun":              "publish",
		"deno":             "publish",
		"jsr":              "publish",
		"lerna":            "publish",
		"changeset":        "publish",
		"semantic-release": "*",
		"release-it":       "*",
		"vsce":             "publish",
		"maturin":          "publish, upload",
		"setup.py":         "upload, sdist upload",
		"cargo":            "publish, yank, release --execute, release -x",
		"gem":              "push, yank",
		"twine":            "upload",
		"poetry":           "publish",
		"uv":               "publish",
		"flit":             "publish",
		"hatch":            "publish",
		"pdm":              "publish",
		"dotnet":           "nuget push",
		"nuget":            "push",
		"mvn":              "deploy, release:perform",
		"mvnw":             "deploy, release:perform",
		"gradle":           "publish",
		"gradlew":          "publish",
		"mix":              "hex.publish",
		"dart":             "pub publish",
		"flutter":          "pub publish",
		"pod":              "trunk push",
		"goreleaser":       "release, publish, --clean",
		"docker":           "push, image push, manifest push, compose push, stack deploy, --push",
		"podman":           "push, image push, manifest push",
		"buildah":          "push",
		"docker-compose":   "push",
		"terraform":        "apply, destroy, state rm, state push",
		"tofu":             "apply, destroy",
		"terragrunt":       "apply, destroy, run-all",
		"pulumi":           "up, update, destroy",
		"cdk":              "deploy, destroy",
		"sam":              "deploy, delete",
		"ansible-playbook": "*",
		"serverless":       "deploy, remove",
		"sls":              "deploy, remove",
		"kamal":            "deploy",
		"eksctl":           "create, delete",
		"kubectl": `apply, create, delete, replace, patch, edit, scale, set, drain, rollout restart, rollout
			undo`,
		"oc":       "apply, create, delete",
		"helm":     "install, upgrade, uninstall, delete, rollback, push",
		"gh":       "release create, release upload, release edit, release delete, repo delete, repo archive",
		"glab":     "release create, release delete",
		"fly":      "deploy, destroy",
		"flyctl":   "deploy, destroy",
		"vercel":   "deploy, promote, --prod",
		"netlify":  "deploy",
		"firebase": "deploy",
		"wrangler": "deploy, publish, pages deploy",
		"railway":  "up",
		"heroku":   "container:release, container:push, apps:destroy",
		"gcloud":   "app deploy, run deploy, functions deploy, beta run deploy, beta functions deploy",
		"az":       "webapp deploy, webapp up, deployment group create, group delete",
		"aws": `cloudformation deploy, cloudformation delete-stack, lambda update-function-code, ecs update-service, s3
			sync, s3 cp, s3 mv, s3 rm, s3 rb, ec2 terminate-instances, deploy create-deployment`,
	}},
	{Credentials, map[string]string{
		"gh":          "auth token, auth status --show-token, auth status -t, secret set",
		"gcloud":      "auth print-access-token, auth print-identity-token",
		"aws":         "configure get, configure export-credentials, secretsmanager get-secret-value",
		"az":          "account get-access-token",
		"security":    "find-generic-password, find-internet-password, dump-keychain",
		"secret-tool": "lookup",
		"pass":        "*",
		"gpg":         "--export-secret-keys",
		"kubectl":     "get secret, get secrets, config view --raw",
		"npm":         "token",
		"vault":       "read, kv get",
		"op":          "read, item get",
	}},
	{ForcePush, map[string]string{
		"gh": "pr merge --delete-branch, pr merge -d, pr close --delete-branch, repo sync --force",
	}},
	{Steering, map[string]string{
		"crontab":    "*",
		"at":         "*",
		"launchctl":  "load, bootstrap",
		"systemctl":  "enable",
		"go":         "env -w",
		"npm":        "config set, set",
		"pnpm":       "config set",
		"yarn":       "config set",
		"pip":        "config set",
		"pip3":       "config set",
		"gh":         "alias set, extension install",
		"pre-commit": "install",
		"lefthook":   "install",
		"claude":     "mcp add, config set, plugin install",
		"codex":      "mcp add",
	}},
	{Machine, map[string]string{
		"shutdown":  "*",
		"reboot":    "*",
		"poweroff":  "*",
		"halt":      "*",
		"mkfs":      "*",
		"wipefs":    "*",
		"fdisk":     "*",
		"parted":    "*",
		"systemctl": "reboot, poweroff, halt, suspend",
		"diskutil":  "eraseDisk, eraseVolume",
	}},
}

// findDanger sets Danger if the call is one of the program's serious forms, and Unsure if it may be.
func (e *Effect) findDanger(name string, args []string) {
	if name == "crontab" && slices.Equal(args, []string{"-l"}) {
		return
	}
	if name == "gh" && overwritesRefByAPI(args) {
		e.Danger = ForcePush
	}
	// Without a subcommand, vercel deploys.
	if name == "vercel" && allAmong("-y --yes --prebuilt", args) {
		e.Danger = Publish
	}
	for _, group := range dangers {
		forms, listed := group.programs[name]
		if !listed || group.danger == Publish && isDryRun(name, args) {
			continue
		}
		for form := range strings.SplitSeq(forms, ",") {
			switch word.MatchArgs(strings.Fields(strings.Trim(form, "*")), args) {
			case word.Yes:
				e.Danger = group.danger
			case word.Maybe:
				e.Unsure = true
			case word.No:
			}
		}
	}
}

// isDryRun reports whether the arguments ask for a dry run, and nothing among them could cancel that.
func isDryRun(name string, args []string) bool {
	asks := func(arg string) bool {
		return among("--dry-run --help", arg) || arg == "--dry-run=client" || arg == "--dry-run=server" ||
			name == "goreleaser" && arg == "--snapshot"
	}
	cancels := func(arg string) bool {
		return among("--no-dry-run false --", arg) || strings.HasPrefix(arg, "--dry-run=f") || arg == "--dry-run=none"
	}
	return slices.ContainsFunc(args, asks) && !slices.ContainsFunc(args, cancels)
}

// overwritesRefByAPI reports whether the arguments of gh delete or force a ref through GitHub's API.
func overwritesRefByAPI(args []string) bool {
	text := strings.Join(args, " ")
	return strings.Contains(text, "/git/refs/") &&
		(strings.Contains(strings.ToUpper(text), "DELETE") || strings.Contains(text, "force=true"))
}
