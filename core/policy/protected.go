package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// The tables of protected files. The names of credentials are compared in lower case on every system.
var (
	// secretNames hold credentials wherever they lie.
	secretNames = []string{
		".env", ".envrc", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".git-credentials", ".pypirc", ".vault-token",
		".dev.vars", ".credentials.json", "credentials.json", "service-account.json", ".claude.json", "id_rsa",
		"id_dsa", "id_ecdsa", "id_ed25519",
	}
	secretExtensions = []string{".env", ".p12", ".pfx", ".jks", ".kdbx", ".ppk", ".tfstate"}
	// templateWords make a file such as .env.example a harmless template, when one of them is a word of its name.
	templateWords = []string{"example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"}
	// secretPaths are files and folders of credentials, at any depth.
	secretPaths = []string{
		".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".config/gcloud", ".config/gh", ".config/hub",
		".config/rclone", ".config/git/credentials", ".docker/config.json", ".cargo/credentials",
		".cargo/credentials.toml", ".gem/credentials", ".terraform.d/credentials.tfrc.json", ".codex/auth.json",
		".gemini/oauth_creds.json", ".local/share/keyrings", ".local/share/opencode/auth.json",
		".config/github-copilot", ".config/containers/auth.json", ".config/glab-cli", ".config/doctl", ".config/op",
		".cache/huggingface/token",
	}
	// homeSecrets are relative to the home folder.
	homeSecrets   = []string{".npmrc", ".m2/settings.xml", ".gradle/gradle.properties", ".s3cfg", "Library/Keychains"}
	systemSecrets = []string{"/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets", "/var/run/secrets"}

	// steeringPaths are files and folders, at any depth, that make later commands run code or give instructions to
	// later runs.
	steeringPaths = append([]string{
		".git", ".githooks", ".husky", ".gitconfig", ".pre-commit-config.yaml", "lefthook.yml", ".npmrc", ".yarnrc",
		".yarnrc.yml", ".claude", ".codex", ".gemini", ".agents", ".mcp.json", ".ssh", ".ripgreprc",
		".cargo/config.toml", ".cargo/config",
	}, laterPaths...)
	// laterPaths are those of them that nothing runs while they are in a private copy.
	laterPaths = []string{
		"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".cursor", ".cursorrules",
		".vscode/tasks.json", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile",
		".zshrc", ".zshenv", ".zprofile", ".zlogin",
	}
	// landingPaths are no concern of a run's, and run or steer once a change has landed.
	landingPaths = []string{
		".envrc", ".gitmodules", ".lfsconfig", ".lefthook.yml", "lefthook.yaml", ".lefthook", ".devcontainer",
		".devcontainer.json", ".vscode/settings.json", ".github/workflows", ".github/actions",
		".github/copilot-instructions.md", ".gitea/workflows", ".forgejo/workflows", ".gitlab-ci.yml", ".gitlab/ci",
		".circleci", ".buildkite", ".woodpecker", ".woodpecker.yml", ".woodpecker.yaml", ".drone.yml", ".travis.yml",
		"Jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".opencode", "opencode.json",
		"opencode.jsonc", ".github/instructions", ".windsurfrules", ".clinerules", "mise.toml", ".mise.toml",
	}
	// homeSteering are more of those, relative to the home folder.
	homeSteering = []string{
		".config/git", ".config/fish", ".config/systemd", ".config/autostart", ".config/environment.d", ".jq",
		"Library/LaunchAgents", ".config/go/env", ".config/pip", ".cargo/env",
	}
	// systemFolders are also serious to write to. Unlike the other steering paths they may be given to an unknown
	// program, since commands often name a file in them just to run or read it. Relative ones are in the home folder.
	systemFolders = []string{
		".local/bin", "bin", "/etc", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin",
		"/var/spool/cron",
	}
)

// isDependencyFolder reports whether a folder of this name holds other people's packages or what was built from them.
// A key in it is a sample, and a package manager must be able to replace all of it.
func isDependencyFolder(name string) bool {
	return name == "node_modules" || name == ".venv" || name == "site-packages" || name == "target"
}

// hasPart reports whether one of the parts, such as ".config/gh", appears in name as whole path elements.
func hasPart(name string, parts []string) bool {
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
		// This runs for every file of a search, so the first byte is compared before the rest.
		startsRest := func(part string) bool { return rest != "" && part[0] == rest[0] && paths.Within(part, rest) }
		if slices.ContainsFunc(parts, startsRest) {
			return true
		}
	}
	return false
}

// isProtectedName reports whether a word is the very name of a protected file. A protected extension is not enough.
func isProtectedName(name string) bool {
	is := func(protected string) bool { return strings.EqualFold(protected, name) }
	return strings.HasPrefix(name, ".env") ||
		slices.ContainsFunc(secretNames, is) || slices.ContainsFunc(steeringPaths, is)
}

// isSecretFile decides by a file's name, in lower case. Where the name is also usual for harmless files, it looks at
// the content: a .pem or .key file is secret unless it holds only a certificate or a public key.
func isSecretFile(name string, content func() string) bool {
	extension := path.Ext(name)
	switch {
	case extension == ".env",
		strings.HasPrefix(name, ".env."), strings.HasPrefix(name, ".env-"), strings.HasPrefix(name, ".env_"):
		words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
		return !slices.ContainsFunc(words, func(w string) bool { return slices.Contains(templateWords, w) })
	case extension == ".pem", extension == ".key":
		text := content()
		isPublic := strings.Contains(text, "CERTIFICATE-----") || strings.Contains(text, "PUBLIC KEY-----")
		return !isPublic || strings.Contains(text, "PRIVATE KEY")
	}
	return slices.Contains(secretNames, name) || slices.Contains(secretExtensions, extension) ||
		strings.HasPrefix(name, "ssh_host_") && strings.HasSuffix(name, "_key")
}

// isProcessSecret reports whether a path shows a process's environment or memory, or a whole disk, or leads through a
// process's links to files that we cannot identify.
func isProcessSecret(key string) bool {
	if rest, ok := strings.CutPrefix(key, "/proc/"); ok {
		return strings.HasSuffix(strings.TrimRight(rest, "/."), "self") ||
			hasPart(rest, []string{"environ", "mem", "kcore", "root", "cwd", "fd", "map_files", "task", ".."})
	}
	device, ok := strings.CutPrefix(key, "/dev/")
	startsWith := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(device, start) })
	}
	return ok && (startsWith("sd", "vd", "xvd", "nvme", "disk", "rdisk", "mmcblk", "dm-", "mem") ||
		startsWith("stdin/", "stdout/", "stderr/") ||
		startsWith("fd") && !slices.Contains([]string{"fd/0", "fd/1", "fd/2", "fd/63"}, device))
}
