// Package environ decides which of the daemon's variables a plugin, an agent and its commands get.
package environ

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/credential"
)

// A plugin inherits only the variables named here. Case is ignored, and a star stands for any text.
const (
	// basicNames are never secret, even when the config reads them.
	basicNames = `PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_* TERM XDG_*
		SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH
		APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES* PROGRAMW6432 COMMONPROGRAM* ALLUSERSPROFILE COMPUTERNAME
		OS PROCESSOR_* NUMBER_OF_PROCESSORS PSMODULEPATH __CF_USER_TEXT_ENCODING`

	networkNames = `HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
		REQUESTS_CA_BUNDLE CURL_CA_BUNDLE DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY XAUTHORITY
		LD_LIBRARY_PATH LOCALE_ARCHIVE NIX_*`

	toolNames = `SSH_AUTH_SOCK SSH_AGENT_PID GNUPGHOME GIT_AUTHOR_* GIT_COMMITTER_* GIT_SSH GIT_SSH_COMMAND
		GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH GIT_SSL_CAINFO GH_HOST GH_CONFIG_DIR
		*_HOME ANDROID_SDK_ROOT DOTNET_ROOT DEVELOPER_DIR SDKROOT HOMEBREW_PREFIX HOMEBREW_CELLAR
		CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH PKG_CONFIG_PATH CGO_*
		GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOSUMDB GOSUMDB GOTOOLCHAIN
		NODE_PATH NODE_OPTIONS NVM_DIR NVM_BIN FNM_DIR BUN_INSTALL NPM_CONFIG_PREFIX NPM_CONFIG_REGISTRY
		VIRTUAL_ENV PYTHONPATH PYENV_ROOT CONDA_PREFIX GEM_PATH RBENV_ROOT RUSTUP_TOOLCHAIN
		ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG KUBECONFIG`

	agentNames = `ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_* CLAUDE_CODE_SKIP_*_AUTH
		CLAUDE_CODE_DISABLE_* CLAUDE_CODE_MAX_* CLAUDE_CODE_CLIENT_* CLAUDE_CODE_GIT_BASH_PATH
		DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING DO_NOT_TRACK
		OPENAI_* AZURE_OPENAI_* CODEX_API_KEY GEMINI_* GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_GENAI_*
		GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GOOGLE_APPLICATION_CREDENTIALS CLOUD_ML_REGION
		AWS_PROFILE AWS_REGION AWS_BEARER_TOKEN_BEDROCK`

	// registryNames may hold a login, so they reach only a sandbox, and without it.
	registryNames = `PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX
		UV_EXTRA_INDEX_URL YARN_REGISTRY YARN_NPM_REGISTRY_SERVER GONOPROXY GOINSECURE`

	// agentKeyNames are the keys and logins of the agents that Veglia knows. A profile's env does not pass them on to
	// commands.
	agentKeyNames = `ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_FOUNDRY_API_KEY
		CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_CLIENT_* OPENAI_API_KEY AZURE_OPENAI_API_KEY CODEX_API_KEY GEMINI_API_KEY
		GOOGLE_API_KEY AWS_BEARER_TOKEN_BEDROCK`

	// outsideNames lead to the owner's desktop, services, credentials and folders, none of which is in a sandbox.
	outsideNames = `HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY
		XAUTHORITY SSH_AUTH_SOCK SSH_AGENT_PID GNUPGHOME GIT_SSH GIT_SSH_COMMAND GH_CONFIG_DIR DOCKER_* KUBECONFIG
		XDG_* CODEX_HOME GEMINI_CLI_HOME NIX_CONFIG`

	// agentSetNames are what agents set for their commands, to make them behave without a terminal.
	agentSetNames = `PWD TERM NO_COLOR COLORTERM PAGER GIT_PAGER GH_PAGER GIT_EDITOR GIT_OPTIONAL_LOCKS
		GIT_TERMINAL_PROMPT COREPACK_ENABLE_AUTO_PIN CLAUDECODE CLAUDE_CODE_ENTRYPOINT GEMINI_CLI`
)

// shortestSecret is the length from which a secret is also looked for inside other values.
const shortestSecret = 8

// NoUpdateChecks keep package managers from asking their registry for a newer version of themselves. In a sandbox, even
// npm test would otherwise need a Network rule.
var NoUpdateChecks = List{"NPM_CONFIG_UPDATE_NOTIFIER=false", "PIP_DISABLE_PIP_VERSION_CHECK=1"}

// NoPrompts keep programs from waiting for a person. An editor leaves its file as it is, a pager passes its text on,
// and whatever would ask for a password or a confirmation fails or takes its default.
var NoPrompts = List(strings.Fields(`
	EDITOR=true VISUAL=true GIT_EDITOR=true GIT_SEQUENCE_EDITOR=true GIT_MERGE_AUTOEDIT=no GH_EDITOR=true
	HGEDITOR=true SVN_EDITOR=true JJ_EDITOR=true
	PAGER=cat GIT_PAGER=cat GH_PAGER=cat MANPAGER=cat SYSTEMD_PAGER=cat AWS_PAGER= BROWSER=false
	GIT_TERMINAL_PROMPT=0 GIT_ASKPASS= SSH_ASKPASS_REQUIRE=never SUDO_ASKPASS=/usr/bin/false GCM_INTERACTIVE=never
	GH_PROMPT_DISABLED=1 DEBIAN_FRONTEND=noninteractive PIP_NO_INPUT=1 COREPACK_ENABLE_DOWNLOAD_PROMPT=0 TF_INPUT=0`))

// ForNotifier gives a notifier's environment.
func ForNotifier(daemons []string, current *config.Config) List {
	return filter(daemons, current, networkNames)
}

// ForAgent gives the environment of an agent's plugin and program.
func ForAgent(daemons []string, current *config.Config, profile core.Profile) List {
	list := filter(daemons, current, networkNames+" "+toolNames+" "+agentNames).With(NoPrompts...)
	if current.Path != "" {
		// A command such as `veglia backup` in a job must reach this daemon, wherever the daemon's config is.
		list = list.With("VEGLIA_CONFIG=" + current.Path)
	}
	return list.With(profile.Env...)
}

// ForCommands gives the environment of an agent's commands in a sandbox.
func ForCommands(daemons []string, current *config.Config, profile core.Profile, setup core.AgentSetup) List {
	list := filter(daemons, current, networkNames+" "+toolNames+" "+registryNames).Without(outsideNames)
	for i, entry := range list {
		list[i] = credential.WithoutLogins(entry)
	}
	return WithoutAgentKeys(list.With(NoUpdateChecks...).With(NoPrompts...).With(profile.Env...), setup)
}

// WithoutSecrets gives the owner's whole environment but for the config's secrets, for Veglia's own use of git.
func WithoutSecrets(daemons []string, current *config.Config) List {
	return filter(daemons, current, "*")
}

// WithoutAgentKeys drops the variables that hold an agent's own keys.
func WithoutAgentKeys(list List, setup core.AgentSetup) List {
	return list.Without(agentKeyNames + " " + strings.ToUpper(strings.Join(setup.Keys, " ")))
}

// FromAgent gives those of an agent's variables that it may pass on to a command in a sandbox.
func FromAgent(agents []string) List {
	return slices.DeleteFunc(slices.Clone(agents), func(entry string) bool {
		return !isAmong(nameOf(entry), agentSetNames)
	})
}

// filter keeps the basic variables, and the wanted ones that hold none of the config's secrets.
func filter(environ []string, current *config.Config, wanted string) List {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return !isAmong(name, basicNames) && (!isAmong(name, wanted) || isSecret(name, value, current))
	})
}

func isAmong(name, patterns string) bool {
	name = strings.ToUpper(name)
	for pattern := range strings.FieldsSeq(patterns) {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}

func isSecret(name, value string, current *config.Config) bool {
	sameName := func(secret string) bool { return strings.EqualFold(secret, name) }
	return slices.ContainsFunc(current.SecretNames, sameName) ||
		slices.ContainsFunc(current.Secrets, func(secret string) bool {
			return value == secret || len(secret) >= shortestSecret && strings.Contains(value, secret)
		})
}
