package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// The tables of protected files. The names of credentials are compared in lower case on every system.
var (
	// secretNames hold credentials wherever they lie.
	secretNames = []string{
		".env", ".envrc", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".git-credentials", ".pypirc", ".vault-token", ".dev.vars",
		".credentials.json", "credentials.json", "service-account.json", ".claude.json", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
	}
	secretExtensions = []string{".env", ".p12", ".pfx", ".jks", ".kdbx", ".ppk", ".tfstate"}
	// templateWords, between dots in a name, make a file like .env an example.
	templateWords = []string{"example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"}
	// secretPaths are files and folders of credentials, at any depth.
	secretPaths = []string{
		".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".config/gcloud", ".config/gh", ".config/hub",
		".config/rclone", ".config/git/credentials", ".docker/config.json", ".cargo/credentials", ".cargo/credentials.toml",
		".gem/credentials", ".terraform.d/credentials.tfrc.json", ".codex/auth.json", ".gemini/oauth_creds.json",
		".local/share/keyrings", ".local/share/opencode/auth.json", ".config/github-copilot", ".config/containers/auth.json",
		".config/glab-cli", ".config/doctl", ".config/op", ".cache/huggingface/token",
	}
	homeSecrets   = []string{".npmrc", ".m2/settings.xml", ".gradle/gradle.properties", ".s3cfg", "Library/Keychains"}
	systemSecrets = []string{"/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets", "/var/run/secrets"}

	// steeringPaths make later commands run code, or steer later runs, at any depth.
	steeringPaths = []string{
		".git", ".githooks", ".husky", ".gitconfig", ".pre-commit-config.yaml", "lefthook.yml", ".npmrc", ".yarnrc", ".yarnrc.yml",
		".claude", ".codex", ".gemini", ".agents", ".cursor", ".cursorrules", ".mcp.json", ".ssh",
		"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".ripgreprc",
		".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile",
		".zshrc", ".zshenv", ".zprofile", ".zlogin", ".vscode/tasks.json", ".cargo/config.toml", ".cargo/config",
	}
	homeSteering = []string{
		".config/git", ".config/fish", ".config/systemd", ".config/autostart", ".config/environment.d", ".jq", "Library/LaunchAgents",
		".config/go/env", ".config/pip", ".cargo/env",
	}
	// systemFolders steer too, but commands often name what is in them just to use it.
	systemFolders = []string{".local/bin", "bin", "/etc", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin", "/var/spool/cron"}
)

// placeList holds the keys of files and folders, both as they were named and where they lead.
type placeList []string

func (l placeList) holds(key string) bool {
	return slices.ContainsFunc(l, func(place string) bool { return paths.Within(place, key) })
}

// places are the protected paths of one run that have a fixed place.
type places struct {
	private, secret, steering, system placeList
	// steeringParts are the keys of steeringPaths.
	steeringParts []string
	// job is the key of the job's folder. A steering folder above it does not count.
	job string
}

func newPlaces(scope Scope, anchors rule.Anchors) places {
	list := func(dir string, groups ...[]string) (keys placeList) {
		for _, name := range slices.Concat(groups...) {
			if name != "" {
				keys = append(keys, anchors.Case.Key(disk.Abs(dir, name)), anchors.Case.Key(disk.Resolve(dir, name).Real))
			}
		}
		return slices.Compact(keys)
	}
	// What the home folder holds under these names may be a link to a file with another.
	linked := func(names []string) (targets []string) {
		for _, name := range names {
			if file := disk.Resolve(anchors.Home, name); len(file.Aliases) > 0 {
				targets = append(targets, file.Real)
			}
		}
		return targets
	}
	p := places{
		private:  list(anchors.Dir, scope.Protected.Private),
		secret:   list(anchors.Home, homeSecrets, systemSecrets, scope.Setup.Private, linked(secretPaths), linked(secretNames)),
		steering: list(anchors.Home, homeSteering, scope.Setup.Steering, scope.Protected.Named, linked(steeringPaths)),
		system:   list(anchors.Home, systemFolders),
		job:      anchors.Case.Key(anchors.Dir),
	}
	for _, part := range steeringPaths {
		p.steeringParts = append(p.steeringParts, anchors.Case.Key(part))
	}
	isAboveJob := func(place string) bool { return place != p.job && paths.Within(place, p.job) }
	p.steering, p.system = slices.DeleteFunc(p.steering, isAboveJob), slices.DeleteFunc(p.system, isAboveJob)
	return p
}

// lossOf gives the reason why it is serious to remove, move or thin out a path, if it is.
func (p places) lossOf(key string, use command.Use) core.Phrase {
	switch {
	case use != command.Thin && paths.Within(key, p.job):
		return core.Say("policy.removes_folder")
	case use != command.Move && !paths.Within(p.job, key):
		return core.Say("policy.removes_outside")
	case use != command.Thin && path.Base(key) == ".git":
		return core.Say("policy.removes_history")
	case use != command.Thin && p.liesAbove(key):
		return core.Say("policy.removes_protected")
	}
	return core.Phrase{}
}

// liesAbove reports whether a folder holds one of the protected places.
func (p places) liesAbove(key string) bool {
	isBelow := func(place string) bool {
		return place != key && paths.Within(key, place) && disk.Resolve(key, place).Exists
	}
	return slices.ContainsFunc(slices.Concat(p.private, p.secret, p.steering), isBelow)
}

// hasPart reports whether one of the parts, such as ".config/gh", is a part of name.
func hasPart(name string, parts []string) bool {
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
		if slices.ContainsFunc(parts, func(part string) bool { return rest != "" && part[0] == rest[0] && paths.Within(part, rest) }) {
			return true
		}
	}
	return false
}

// isProtectedName reports whether a name is protected by itself, and not for its extension.
func isProtectedName(name string) bool {
	is := func(protected string) bool { return strings.EqualFold(protected, name) }
	return strings.HasPrefix(name, ".env") || slices.ContainsFunc(secretNames, is) || slices.ContainsFunc(steeringPaths, is)
}

func (p places) steers(key string) bool {
	if p.steering.holds(key) {
		return true
	}
	if rest, ok := paths.Below(p.job, key); ok {
		key = rest
	}
	return hasPart(key, p.steeringParts)
}

func (p places) holdsSecret(key string, file disk.File) bool {
	lower := strings.ToLower(key)
	name := lower[strings.LastIndexByte(lower, '/')+1:]
	switch {
	case p.secret.holds(key), isProcessSecret(lower):
		return true
	case strings.HasSuffix(name, ".pub"), name == "known_hosts":
		return false
	case strings.Contains(lower, "/.") && hasPart(lower, secretPaths):
		return true
	}
	return !file.IsDir && isSecretFile(name, file)
}

func isSecretFile(name string, file disk.File) bool {
	extension := path.Ext(name)
	switch {
	case extension == ".env", strings.HasPrefix(name, ".env."), strings.HasPrefix(name, ".env-"), strings.HasPrefix(name, ".env_"):
		words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
		return !slices.ContainsFunc(words, func(w string) bool { return slices.Contains(templateWords, w) })
	case extension == ".pem", extension == ".key":
		text := disk.Peek(file.Real)
		return strings.Contains(text, "PRIVATE KEY") || !strings.Contains(text, "CERTIFICATE-----") && !strings.Contains(text, "PUBLIC KEY-----")
	case name == ".npmrc":
		text := disk.Peek(file.Real)
		return strings.Contains(text, "_auth") || strings.Contains(text, "_password")
	}
	return slices.Contains(secretNames, name) || slices.Contains(secretExtensions, extension) ||
		strings.HasPrefix(name, "ssh_host_") && strings.HasSuffix(name, "_key")
}

// isProcessSecret reports the paths that show a process's environment, memory or open folders, or a whole disk.
func isProcessSecret(key string) bool {
	if rest, ok := strings.CutPrefix(key, "/proc/"); ok {
		return strings.HasSuffix(strings.TrimRight(rest, "/."), "self") ||
			hasPart(rest, []string{"environ", "mem", "kcore", "root", "cwd", "fd", "map_files", "task", ".."})
	}
	device, ok := strings.CutPrefix(key, "/dev/")
	startsWith := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(device, start) })
	}
	return ok && (startsWith("sd", "vd", "xvd", "nvme", "disk", "rdisk", "mmcblk", "dm-", "mem", "stdin/", "stdout/", "stderr/") ||
		startsWith("fd") && !slices.Contains([]string{"fd/0", "fd/1", "fd/2", "fd/63"}, device))
}
