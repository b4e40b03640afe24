package claude

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// tools are the built-in tools on offer. Those that schedule, watch or run workflows are left out,
// since their work would outlive the run or hide from the policy.
const tools = "Bash,Read,Glob,Grep,Edit,Write,NotebookEdit,WebFetch,WebSearch,Agent,Skill,TodoWrite,AskUserQuestion"

// reservedFlags are set by Veglia, or would undo what it sets.
var reservedFlags = []string{
	"--bare", "--dangerously-skip-permissions", "--permission-mode", "--permission-prompts", "--permission-prompt-tool",
	"--settings", "--setting-sources", "--tools", "--input-format", "--output-format",
	"--resume", "--continue", "--session-id", "--worktree", "--bg", "--background", "--cloud",
}

// pinnedEnv goes into both the environment and the settings, because an env entry in the owner's settings would
// override the environment alone.
var pinnedEnv = []string{
	// The simple mode skips our hook.
	"CLAUDE_CODE_SIMPLE=0",
	// With background tasks, a result arrives while subagents still work.
	"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	// If a cd outlasted its command, another command could start in a different folder from the one that it was
	// approved for.
	"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1",
	// Saving a memory is a write outside the job's folder, and would wait for the owner.
	"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
	"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1",
	// An @file in a skill or in its arguments would be pasted in, with no Read to ask about.
	"CLAUDE_CODE_DISABLE_FILE_MENTIONS=1",
}

// bareArgs and bareEnv are for a conversation without tools, which is one question and its answer. They leave out the
// owner's instructions, skills and plugins, the system prompt about coding, and the transcript. The simple mode would
// do much the same, but cannot use a subscription's login.
var (
	bareArgs = []string{
		"--tools=", "--disable-slash-commands", "--safe-mode", "--no-session-persistence",
		"--system-prompt=Do what the message asks. You have no tools.",
	}
	bareEnv = []string{
		"CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO=1", "CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
		"CLAUDE_CODE_DISABLE_THINKING=1", "CLAUDE_CODE_EFFORT_LEVEL=low",
		// Writing to the cache costs more than plain input, and nothing would read it.
		"DISABLE_PROMPT_CACHING=1",
	}
)

// extraSystemPrompt tells the model where a run under Veglia differs from what its system prompt says.
const extraSystemPrompt = "Every Bash command starts in the working directory: a cd lasts for that command only. " +
	"A subfolder's own CLAUDE.md is not loaded for you: read it before you work there. " +
	"A Bash command may last as long as the run does. Give a timeout only to a command that may never end, " +
	"and keep it under one minute: a longer one is ignored."

func launch(work sdk.Work, userDir string, project project) agentproc.Launch {
	env := slices.Concat(pinnedEnv, sandboxEnv(work.Sandbox), timeoutEnv(work))
	if work.NoTools {
		env = append(env, bareEnv...)
	}
	helpers, helperEnv := divertedHelpers(work.Sandbox, userDir)
	args := []string{
		"--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json",
		// Only the partial messages have a reply's final count of tokens.
		"--include-partial-messages",
		"--permission-prompt-tool=stdio", "--permission-mode=default",
		// A project's settings and .mcp.json can name programs to run.
		"--setting-sources=user", "--strict-mcp-config",
		"--settings=" + pinnedSettings(work, userDir, env, helpers),
	}
	if work.NoTools {
		args = append(args, bareArgs...)
	} else {
		args = append(args, "--tools="+tools, "--append-system-prompt="+extraSystemPrompt)
		args = append(args, project.args()...)
	}
	if work.Model != "" {
		args = append(args, "--model="+work.Model)
	}
	if work.Session != "" {
		args = append(args, "--resume="+work.Session)
	}
	if work.MaxCost > 0 {
		args = append(args, "--max-budget-usd="+strconv.FormatFloat(work.MaxCost, 'f', -1, 64))
	}
	return agentproc.Launch{DefaultCommand: defaultCommand, Dir: work.Dir, Args: args, Env: append(env, helperEnv...)}
}

func pinnedSettings(work sdk.Work, userDir string, env []string, helpers object) string {
	settings := object{
		"disableAllHooks":            true,
		"disableSkillShellExecution": true,
		"sandbox":                    object{"autoAllowBashIfSandboxed": false},
		"permissions":                object{"ask": []string{"*"}, "deny": append([]string{}, work.NativeDeny...)},
		"claudeMdExcludes":           excludedInstructions(work.NativeDeny),
		"env":                        agentproc.Pairs(env),
	}
	if work.Sandbox != nil {
		// Its own sandbox would lead commands to a proxy that they cannot reach.
		settings["sandbox"] = object{"enabled": false, "autoAllowBashIfSandboxed": false}
		settings["enabledPlugins"] = withoutLanguageServers(userDir)
	}
	if work.NoTools {
		// The owner's language would override the one that the prompt asks for.
		settings["language"] = ""
	}
	maps.Copy(settings, helpers)
	text, _ := json.Marshal(settings) // Strings always encode.
	return string(text)
}

// excludedInstructions turns Read rules into patterns of files that are never loaded as instructions. It is
// needed because the imports in the owner's own CLAUDE.md obey these patterns, but no deny rule.
func excludedInstructions(nativeDeny []string) []string {
	patterns := []string{}
	for _, rule := range nativeDeny {
		if path, absolute := strings.CutPrefix(rule, "Read(//"); absolute {
			path = "/" + strings.TrimSuffix(path, ")")
			patterns = append(patterns, path, path+"/**")
		}
	}
	return patterns
}

// mcpServers gives the servers as Claude Code wants them. They are sent over standard input, so that their
// credentials are in no file and on no command line. The timeout is the longest that Claude Code takes, about
// 24 days, because the run's own limits already bound a tool.
func mcpServers(servers []sdk.MCPServer) object {
	all := object{}
	for _, server := range servers {
		entry := object{
			"type": "stdio", "command": server.Command, "args": append([]string{}, server.Args...),
			"env": agentproc.Pairs(server.Env),
		}
		if server.URL != "" {
			entry = object{"type": "http", "url": server.URL, "headers": agentproc.Pairs(server.Headers)}
		}
		entry["timeout"] = math.MaxInt32
		all[server.Name] = entry
	}
	return all
}
