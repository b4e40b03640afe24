package codex

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Codex heeds no setting for its shell, and the model can name another one. So in a sandbox its commands and patches go
// to an exec server, which is itself started as a command. Codex calls that an environment. Its own process stays one
// too, named "local", because MCP servers start there, and each thread is tied to the other.
const environmentID = "veglia"

// sandboxConfig is pinned in a sandbox.
var sandboxConfig = []string{
	// A login shell would only reset the PATH, since the owner's profile is not in the sandbox.
	"allow_login_shell=false",
	"features.shell_snapshot=false",
}

// addSandboxNeeds says what Codex needs in a sandbox.
func addSandboxNeeds(setup *sdk.Setup, profile sdk.Profile) {
	home := ownersHome(profile)
	setup.UsesShell, setup.EditsAsCommand = true, true
	setup.Programs, setup.State = []string{execProgram(profile), defaultCommand}, []string{home}
	setup.Steering = append(setup.Steering,
		agentproc.Under(home, "config.toml", environmentsFile, "AGENTS.md", "AGENTS.override.md", "rules")...)
	setup.Skills = ownersSkills(profile)

	// Codex itself says so if it cannot read one of these files.
	texts := slices.Clone(profile.Args)
	for _, file := range slices.Concat(agentproc.FilesIn(home, ".toml"), agentproc.FilesIn(systemDir, ".toml")) {
		text, _ := agentproc.ReadSettings(file)
		texts = append(texts, string(text))
	}
	config := strings.Join(texts, "\n")
	setup.Keys = append(valuesOf(config, `env_key|bearer_token_env_var`), "CODEX_ACCESS_TOKEN")
	for _, table := range regexp.MustCompile(`env_http_headers(\s*=\s*\{[^}]*|\][^\[]*)`).FindAllString(config, -1) {
		setup.Keys = append(setup.Keys, valuesOf(table, ``)...)
	}
	for _, file := range valuesOf(config, `_file|model_catalog_json`) {
		if inHome, found := strings.CutPrefix(file, "~/"); found {
			file = filepath.Join(agentproc.Home(profile), inHome)
		}
		if filepath.IsAbs(file) {
			setup.Steering = append(setup.Steering, file)
		}
	}
	setup.State = append(setup.State, valuesOf(config, `sqlite_home|log_dir`)...)
	if slices.Contains(valuesOf(config, `model_provider`), "amazon-bedrock") {
		agentproc.AddAWSLogin(setup, profile.Getenv)
	}
	if slices.ContainsFunc(valuesOf(config, `cli_auth_credentials_store`), func(s string) bool { return s != "file" }) {
		agentproc.AddKeyring(setup, profile.Getenv)
	}
}

// valuesOf finds the texts that a config gives to the keys whose ends match a pattern, in any table or argument.
func valuesOf(config, keys string) (values []string) {
	value := regexp.MustCompile(`(?:` + keys + `)\s*=\s*(?:"([^"]+)"|'([^']+)'|([\w/.~-]+))`)
	for line := range strings.Lines(config) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for _, found := range value.FindAllStringSubmatch(line, -1) {
			values = append(values, cmp.Or(found[1:]...))
		}
	}
	return values
}

// execProgram is the Codex that serves commands, which they can read. The owner's own script around Codex may hold a
// key, so the one on the PATH is taken in its place, if there is one.
func execProgram(profile sdk.Profile) string {
	program, err := exec.LookPath(cmp.Or(profile.Command, defaultCommand))
	if plain, missing := exec.LookPath(defaultCommand); err == nil && missing == nil && isShellScript(program) {
		return plain
	}
	return cmp.Or(program, defaultCommand)
}

func isShellScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64)) // What cannot be read is no script.
	return regexp.MustCompile(`^#!.*[/ ]\w*sh\b`).Match(start)
}

// environments are those that a thread may use.
func (c *conversation) environments() []object {
	if c.work.NoTools {
		return []object{}
	}
	return []object{{"environmentId": environmentID, "cwd": c.work.Dir}}
}

// connectExecServer tells Codex of the exec server, and waits until that answers.
func (c *conversation) connectExecServer() error {
	err := c.client.call("environment/add", object{
		"environmentId": environmentID, "execServerUrl": c.execServer.url, "authBearerToken": c.execServer.token,
		"connectTimeoutMs": agentproc.TryTimeout.Milliseconds(),
	}, nil)
	if err == nil {
		err = c.client.call("environment/info", object{"environmentId": environmentID}, nil)
	}
	if err != nil && !errors.Is(err, errGone) {
		return errors.Join(errors.New("this Codex cannot run its commands in the sandbox: update it"), err,
			c.execServer.failure())
	}
	return err
}

// staysInSandbox reports whether what a request asks for would be done by the exec server. It may call Codex.
func (c *conversation) staysInSandbox(request message) bool {
	switch {
	case c.execServer == nil:
		return true
	case request.Method == commandApproval:
		return request.Params.Environment == environmentID
	case request.Method != patchApproval:
		return true
	}
	// The request for a patch names no environment, so its thread must have no other.
	var read struct {
		Thread struct {
			Environments []struct{ EnvironmentID string }
		}
	}
	err := c.client.call("thread/read", object{"threadId": request.Params.Thread}, &read)
	used := read.Thread.Environments
	return err == nil && len(used) == 1 && used[0].EnvironmentID == environmentID
}
