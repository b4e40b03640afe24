package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

// bareInstructions take the place of Codex's own, which are about coding, in a conversation with no tools.
const bareInstructions = "Answer the message in text. Use no tool, and ask no question."

// openThread starts or resumes the thread, and gives its id.
func (c *conversation) openThread() (string, error) {
	var owners struct {
		Config struct {
			Servers      map[string]json.RawMessage `json:"mcp_servers"`
			Instructions string                     `json:"developer_instructions"`
		}
	}
	if err := c.client.call("config/read", object{"cwd": c.work.Dir}, &owners); err != nil {
		return "", err
	}

	// A resumed thread forgets its settings, so it gets them all too. There is no sandbox, because
	// Codex runs an approved command a second time, outside it, when a failure looks like its doing.
	method, request := "thread/start", object{
		"cwd": c.work.Dir, "approvalPolicy": "untrusted", "approvalsReviewer": "user", "sandbox": "danger-full-access",
		"config": object{"mcp_servers": mcpServers(slices.Collect(maps.Keys(owners.Config.Servers)), c.work)},
	}
	if c.work.Model != "" {
		request["model"] = c.work.Model
	}
	if c.work.NoTools {
		request["ephemeral"], request["baseInstructions"], request["developerInstructions"] = true, bareInstructions, ""
	} else if instructions := projectInstructions(c.work.Dir, c.tracker); instructions != "" {
		request["developerInstructions"] = strings.TrimSpace(owners.Config.Instructions + "\n\n" + instructions)
	}
	if c.work.Session != "" {
		method, request["threadId"], request["excludeTurns"] = "thread/resume", c.work.Session, true
	} else if c.work.NoTools || c.execServer != nil {
		request["environments"] = c.environments()
	}

	var opened struct {
		Thread                            struct{ ID string }
		Model                             string
		ApprovalPolicy, ApprovalsReviewer json.RawMessage
	}
	if err := c.client.call(method, request, &opened); err != nil {
		return "", err
	}
	if string(opened.ApprovalPolicy) != `"untrusted"` || string(opened.ApprovalsReviewer) != `"user"` {
		return "", errors.New(`this Codex will not put every command to Veglia: have its administrator allow ` +
			`the approval policy "untrusted", or update it (Veglia needs ` + oldestVersion + ` or later)`)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.thread = opened.Thread.ID
	c.spending.addModel(opened.Model)
	return c.thread, nil
}

// projectInstructions are the AGENTS.md files from the repository's root down to dir. Codex reads
// none in a folder that it does not trust. Each is asked for as a read, since it may be a link.
func projectInstructions(dir string, tracker *agentproc.CallTracker) string {
	var instructions strings.Builder
	for _, folder := range slices.Backward(agentproc.ProjectFolders(dir)) {
		names := agentproc.Under(folder, "AGENTS.override.md", "AGENTS.md")
		i := slices.IndexFunc(names, paths.HasEntry)
		if i < 0 {
			continue
		}
		if text, ok := tracker.ReadInstructions(dir, names[i], true); ok {
			fmt.Fprintf(&instructions, "# The project's instructions in %s\n\n%s\n\n", names[i], text)
		}
	}
	return instructions.String()
}
