package codex

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// pinnedConfig closes the ways in which Codex acts without asking, and keeps a run from going on
// without end.
var pinnedConfig = []string{
	`web_search="disabled"`,
	"notify=[]",
	// Memories are written by an agent in the background, whose commands are not asked about.
	"features.memories=false",
	// What is typed into a terminal is not asked about.
	"features.unified_exec_tty=false",
	"features.view_image=false",
	"features.image_generation=false",
	"features.browser_use=false",
	"features.computer_use=false",
	"features.hooks=false",
	"features.apps=false",
	"features.plugins=false",
	"features.tool_suggest=false",
	"features.skill_mcp_dependency_install=false",
	"features.goals=false",
	// Otherwise the model begins without the tools of an MCP server that takes over a second to start. With zero, Codex
	// waits until each has started or failed.
	"mcp_optional_startup_grace_ms=0",
	"features.unbounded_connection_retries=false",
	"features.default_mode_request_user_input=true",
}

// noToolsConfig turns off every tool and every added instruction that a config key can. The other tools cannot act,
// because the turn is started with no environment.
var noToolsConfig = []string{
	"agents.enabled=false",
	"features.multi_agent=false",
	"features.shell_tool=false",
	"features.sleep_tool=false",
	"tools.experimental_request_user_input.enabled=false",
	"tools.update_plan.enabled=false",
	"features.shell_snapshot=false",
	"skills.include_instructions=false",
	"include_environment_context=false",
	"include_permissions_instructions=false",
	"include_collaboration_mode_instructions=false",
}

func launch(work sdk.Work, home string, moreConfig ...string) agentproc.Launch {
	config := slices.Concat(pinnedConfig, []string{untrustedProjects(work.Dir)}, moreConfig)
	if work.NoTools {
		config = append(config, noToolsConfig...)
	}
	var env []string
	if work.Sandbox != nil {
		config, env = append(config, sandboxConfig...), []string{"TMPDIR=" + work.Sandbox.PrivateTemp}
	}
	if home != "" {
		env = append(env, "CODEX_HOME="+home)
	}
	args := []string{"app-server"}
	for _, entry := range config {
		args = append(args, "-c", entry)
	}
	return agentproc.Launch{DefaultCommand: defaultCommand, Dir: work.Dir, Args: args, Env: env}
}

// untrustedProjects gives the config entry that keeps a project's own config and rules out. Without it Codex
// loads them, and marks the folder as trusted in the owner's config.toml.
func untrustedProjects(dir string) string {
	folders := agentproc.ProjectFolders(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		folders = append(folders, agentproc.ProjectFolders(resolved)...)
	}
	slices.Sort(folders)
	var entries []string
	for _, folder := range slices.Compact(folders) {
		quoted, _ := json.Marshal(folder) // A JSON string is a TOML string.
		entries = append(entries, string(quoted)+`={trust_level="untrusted"}`)
	}
	return "projects={" + strings.Join(entries, ",") + "}"
}

// toolTimeout is 24 days, in seconds. It is so long because the run's own limits already bound a tool.
const toolTimeout = 24 * 24 * 60 * 60

// mcpServers turns off the servers of the owner's config, whose tools may be approved there, and
// adds ours. They go over standard input, so their credentials are on no command line.
func mcpServers(configured []string, work sdk.Work) object {
	all := object{}
	for _, name := range configured {
		all[name] = object{"enabled": false}
	}
	if work.NoTools {
		return all
	}
	for _, server := range work.MCPServers {
		entry := object{
			"command": server.Command, "args": append([]string{}, server.Args...), "env": agentproc.Pairs(server.Env),
		}
		if server.URL != "" {
			entry = object{"url": server.URL, "http_headers": agentproc.Pairs(server.Headers)}
		}
		// Any other mode lets a tool that calls itself read-only run unasked.
		entry["default_tools_approval_mode"] = "prompt"
		entry["enabled"], entry["tool_timeout_sec"] = true, toolTimeout
		all[server.Name] = entry
	}
	return all
}
