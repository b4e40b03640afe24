package acp

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Gemini CLI sends no arguments with its calls. This file finds them where it puts them instead.

type geminiMeta struct {
	Gemini struct {
		MCP struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		}
	} `json:"gemini-cli"`
}

// asGemini maps those of Gemini CLI's tools that their kind does not tell apart. It takes the tool's name from
// the start of the call's id.
func (d callDetails) asGemini(dir string) (action sdk.Action, known bool) {
	if mcp := d.Meta.Gemini.MCP; mcp.Server != "" {
		return sdk.Action{Tool: agentproc.MCPTool(mcp.Server, mcp.Tool), Input: d.description()}, true
	}
	switch tool, _, _ := strings.Cut(d.ID, "__"); tool {
	case "glob", "list_directory":
		return sdk.Action{Tool: sdk.ToolGlob, Pattern: d.Title}, true
	case "grep_search":
		folder := dir
		if parts := regexp.MustCompile(`(?s)^'.*'.* within (.+)$`).FindStringSubmatch(d.Title); parts != nil {
			folder = parts[1]
		}
		return sdk.Action{Tool: sdk.ToolGrep, Pattern: d.Title, Paths: []string{folder}}, true
	case "google_web_search":
		return sdk.Action{Tool: "WebSearch", Input: d.description()}, true
	case "write_todos":
		return sdk.Action{Tool: "TodoWrite", Input: d.description()}, true
	case "activate_skill":
		return sdk.Action{Tool: "Skill", Input: d.description()}, true
	}
	return sdk.Action{}, false
}

// geminiFolder reads a command's folder from a caption such as "[in docs] (List the pages)".
func geminiFolder(caption string) string {
	if parts := regexp.MustCompile(`(?s)^\[in (.+?)\]( [(\[].*)?$`).FindStringSubmatch(caption); parts != nil {
		return parts[1]
	}
	return ""
}

// geminiHome holds the owner's settings and login.
func geminiHome(profile sdk.Profile) string {
	return filepath.Join(cmp.Or(profile.Getenv("GEMINI_CLI_HOME"), agentproc.Home(profile)), ".gemini")
}

func geminiSetup(profile sdk.Profile, dir string) sdk.Setup {
	home := geminiHome(profile)
	setup := sdk.Setup{
		Private: agentproc.Under(home, "oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json"),
		Steering: agentproc.Under(home,
			"settings.json", "GEMINI.md", "policies", "commands", "skills", "agents", "extensions"),
	}
	for _, folder := range agentproc.ProjectFolders(dir) {
		setup.Steering = append(setup.Steering, agentproc.Under(folder, ".gemini", "GEMINI.md", "AGENTS.md")...)
	}
	if isGemini(profile) {
		addSandboxNeeds(&setup, profile, dir)
	}
	return setup
}

// geminiOutput passes on what the program prints outside the protocol. That is the only place where Gemini CLI tells of
// MCP servers that it goes without.
type geminiOutput struct {
	sdk.Supervisor
	work sdk.Work
	// untrusted is why Gemini CLI was told not to trust the job's folder. It is empty if it was not.
	untrusted string
}

func (g geminiOutput) Observe(event sdk.Event) {
	g.Supervisor.Observe(event)
	missing := func(server, cause string) {
		trouble := sdk.Trouble{Kind: sdk.MissingMCPServer, Subject: server, Detail: cause}
		g.Supervisor.Observe(sdk.Event{Trouble: &trouble})
	}
	switch {
	case g.work.NoTools:
	case strings.Contains(event.Output, "MCP issues detected"):
		var names []string
		for _, server := range g.work.MCPServers {
			names = append(names, server.Name)
		}
		missing("", "Gemini CLI does not say which of "+strings.Join(append(names, "its own"), ", "))
	case strings.Contains(event.Output, "because the folder is not trusted"):
		for _, server := range g.work.MCPServers {
			missing(server.Name, cmp.Or(g.untrusted, "Gemini CLI does not trust the folder; "+
				"trust it there, or put GEMINI_CLI_TRUST_WORKSPACE: true under env in the profile"))
		}
	}
}
