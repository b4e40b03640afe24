package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// isGemini reports whether a profile starts Gemini CLI. Of any other agent, it is not known how it starts commands.
func isGemini(profile sdk.Profile) bool {
	isScript := func(word string) bool { return filepath.Base(word) == "gemini.js" }
	return filepath.Base(profile.Command) == "gemini" || isScript(profile.Command) ||
		slices.ContainsFunc(profile.Args, isScript)
}

// addSandboxNeeds says what Gemini CLI needs in a sandbox.
func addSandboxNeeds(setup *sdk.Setup, profile sdk.Profile, dir string) {
	home, settings := geminiHome(profile), readGeminiSettings(profile, dir)
	setup.UsesShell, setup.Programs, setup.State = true, []string{"node"}, []string{home}
	setup.Steering = append(setup.Steering, agentproc.Under(home, ".env", "trustedFolders.json")...)
	if path := profile.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"); path != "" {
		setup.Steering = append(setup.Steering, path)
	}
	setup.Skills = append(agentproc.Under(home, "skills"), filepath.Join(filepath.Dir(home), ".agents", "skills"))
	for _, extension := range settings.extensions {
		setup.Steering = append(setup.Steering, extension)
		setup.Skills = append(setup.Skills, filepath.Join(extension, "skills"))
	}
	if own := projectSettings(profile, dir); own != "" {
		setup.Unseen, setup.Skills = []string{own}, append(setup.Skills, filepath.Join(own, "skills"))
	}
	setup.MCPServers = settings.programs(profile)
	agentproc.AddKeyring(setup, profile.Getenv)
	if settings.Security.Auth.SelectedType == "vertex-ai" ||
		agentproc.IsOn(profile.Getenv("GOOGLE_GENAI_USE_VERTEXAI")) {
		agentproc.AddGoogleLogin(setup, profile.Getenv)
	}
}

// projectSettings is the folder of a project's own settings, or "" if that is the owner's. They name MCP servers, tools
// and subagents, which Gemini CLI starts with no shell, and so beside its login.
func projectSettings(profile sdk.Profile, dir string) string {
	if own := filepath.Join(dir, ".gemini"); dir != "" && own != geminiHome(profile) {
		return own
	}
	return ""
}

// launchInSandbox keeps Gemini CLI from starting anything that the run's files name.
func launchInSandbox(profile sdk.Profile, work sdk.Work) (agentproc.Launch, error) {
	// Gemini CLI would start again inside its own sandbox, if it has one.
	launch := agentproc.Launch{Env: append(blankedVariables(profile, work.Dir), "GEMINI_SANDBOX=false")}
	if whyUntrusted(profile, work.Dir) != "" {
		launch.Env = append(launch.Env, trustVariable+"=false")
	}

	// Before any session it starts all of the owner's MCP servers, beside its login. So it is started in a trusted
	// folder whose settings leave them no command. Gemini CLI keeps a record of each folder, so that one stays.
	launch.Dir = filepath.Join(geminiHome(profile), "veglia")
	servers := map[string]map[string]string{}
	for _, name := range readGeminiSettings(profile, work.Dir).allPrograms {
		servers[name] = map[string]string{"command": ""}
	}
	trusted := trustedFolders(profile)
	trusted[launch.Dir] = "TRUST_FOLDER"
	trustedFile := filepath.Join(work.Sandbox.PrivateTemp, "trustedFolders.json")
	launch.Env = append(launch.Env, "GEMINI_CLI_TRUSTED_FOLDERS_PATH="+trustedFile)

	// Strings always encode.
	trustedText, _ := json.Marshal(trusted)
	serversText, _ := json.Marshal(servers)
	err := errors.Join(os.WriteFile(trustedFile, trustedText, 0o600), safefile.WritePrivate(
		filepath.Join(launch.Dir, ".gemini", "settings.json"), `{"mcpServers": `+string(serversText)+`}`))
	if err != nil {
		return launch, fmt.Errorf("cannot prepare Gemini CLI for the sandbox: %w", err)
	}
	return launch, nil
}

// whyUntrusted is empty unless the sandbox has left a project's settings in Gemini CLI's view. It must then not trust
// the folder, which costs it every MCP server.
func whyUntrusted(profile sdk.Profile, dir string) string {
	own := projectSettings(profile, dir)
	for _, path := range agentproc.Under(own, "settings.json", ".env", "agents") {
		if own != "" && paths.Exists(path) {
			return "this machine's sandbox cannot hide " + path + ", which could start programs, " +
				"so Gemini CLI was told not to trust the folder; remove it"
		}
	}
	return ""
}

// standIns take the place of those of Gemini CLI's own servers that the sandbox would not start. It would start each
// one by itself, unless it is given another of the same name. It skips one with no command.
func standIns(profile sdk.Profile, work sdk.Work) (servers []sdk.MCPServer) {
	for _, name := range readGeminiSettings(profile, work.Dir).allPrograms {
		if !slices.ContainsFunc(work.MCPServers, func(given sdk.MCPServer) bool { return given.Name == name }) {
			servers = append(servers, sdk.MCPServer{Name: name})
		}
	}
	return servers
}

// blankedVariables gives an empty value to each variable that a project's .env could set. Gemini CLI loads the nearest
// such file, which could send its key elsewhere, but leaves alone what is set already.
func blankedVariables(profile sdk.Profile, dir string) (env []string) {
	assigned := regexp.MustCompile(`([\w.-]+)\s*[=:]`)
	for _, folder := range agentproc.ProjectFolders(dir) {
		text, err := os.ReadFile(filepath.Join(folder, ".env"))
		if err != nil || folder == agentproc.Home(profile) {
			continue
		}
		for _, found := range assigned.FindAllSubmatch(text, -1) {
			env = append(env, string(found[1])+"="+profile.Getenv(string(found[1])))
		}
	}
	return env
}
