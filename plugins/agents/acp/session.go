package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// replayPause is the silence that ends the replay of a loaded session. Gemini CLI goes on
// replaying after it has answered session/load.
const replayPause = 300 * time.Millisecond

var errNoSession = errors.New("the conversation cannot be resumed")

// opened is what the replies to session/new, session/load and session/resume have in common.
type opened struct {
	SessionID     protocol.SessionId
	Modes         protocol.SessionModeState
	ConfigOptions []struct {
		ID, Category string
		CurrentValue json.RawMessage
	}
	// Models is the older way to choose a model.
	Models struct{ CurrentModelID string }
}

// open greets the agent and readies a session for the first prompt.
func (c *conversation) open(ctx context.Context) error {
	greeting, err := protocol.SendRequest[protocol.InitializeResponse](c.connection, ctx, protocol.AgentMethodInitialize,
		protocol.InitializeRequest{ProtocolVersion: protocol.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if greeting.ProtocolVersion != protocol.ProtocolVersionNumber {
		return fmt.Errorf("the agent speaks version %d of ACP, and Veglia version %d", greeting.ProtocolVersion, protocol.ProtocolVersionNumber)
	}
	if greeting.AgentInfo != nil {
		c.version = greeting.AgentInfo.Version
	}

	session, err := c.openSession(ctx, greeting.AgentCapabilities)
	if err != nil {
		return err
	}
	c.session = session.SessionID
	if err := c.leavePermissiveMode(ctx, session.Modes); err != nil {
		return err
	}
	return c.chooseModel(ctx, session)
}

func (c *conversation) openSession(ctx context.Context, able protocol.AgentCapabilities) (opened, error) {
	servers := c.mcpServers(able.McpCapabilities)
	if c.work.Session == "" {
		return protocol.SendRequest[opened](c.connection, ctx, protocol.AgentMethodSessionNew,
			protocol.NewSessionRequest{Cwd: c.work.Dir, McpServers: servers})
	}

	method := protocol.AgentMethodSessionResume
	if able.SessionCapabilities.Resume == nil {
		if method = protocol.AgentMethodSessionLoad; !able.LoadSession {
			return opened{}, fmt.Errorf("%w: the agent keeps no sessions", errNoSession)
		}
	}
	id := protocol.SessionId(c.work.Session)
	session, err := protocol.SendRequest[opened](c.connection, ctx, method,
		protocol.LoadSessionRequest{SessionId: id, Cwd: c.work.Dir, McpServers: servers})
	if err != nil {
		return opened{}, fmt.Errorf("%w: %w", errNoSession, err)
	}
	session.SessionID = id
	for seen := int64(-1); method == protocol.AgentMethodSessionLoad && seen != c.updates.Load(); {
		seen = c.updates.Load()
		time.Sleep(replayPause)
	}
	return session, nil
}

// leavePermissiveMode undoes a setting of the agent's by which it would ask less than it usually does.
func (c *conversation) leavePermissiveMode(ctx context.Context, modes protocol.SessionModeState) error {
	const usual = "default"
	offered := slices.ContainsFunc(modes.AvailableModes, func(mode protocol.SessionMode) bool { return mode.Id == usual })
	if !offered || modes.CurrentModeId == usual || modes.CurrentModeId == "plan" {
		return nil
	}
	return c.call(ctx, protocol.AgentMethodSessionSetMode, map[string]string{"modeId": usual})
}

func (c *conversation) chooseModel(ctx context.Context, session opened) error {
	model, method, params := session.Models.CurrentModelID, "session/set_model", map[string]string{"modelId": c.work.Model}
	for _, option := range session.ConfigOptions {
		if option.Category == "model" {
			_ = json.Unmarshal(option.CurrentValue, &model)
			method, params = protocol.AgentMethodSessionSetConfigOption, map[string]string{"configId": option.ID, "value": c.work.Model}
		}
	}
	if c.work.Model != "" && c.work.Model != model {
		if err := c.call(ctx, method, params); err != nil {
			return fmt.Errorf("the agent did not take the model %q; name it in the profile's args instead: %w", c.work.Model, err)
		}
		model = c.work.Model
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spending.model = model
	return nil
}

// call sends a request about the session.
func (c *conversation) call(ctx context.Context, method string, params map[string]string) error {
	params["sessionId"] = string(c.session)
	_, err := protocol.SendRequest[json.RawMessage](c.connection, ctx, method, params)
	return err
}

func (c *conversation) mcpServers(able protocol.McpCapabilities) []protocol.McpServer {
	servers := []protocol.McpServer{}
	for _, server := range c.work.MCPServers {
		switch {
		case c.work.NoTools:
		case server.URL == "":
			servers = append(servers, stdioServer(server))
		case able.Http:
			servers = append(servers, httpServer(server))
		default:
			c.program.Note("the MCP server %s is left out: the agent takes no server by URL", server.Name)
		}
	}
	return servers
}

func stdioServer(server sdk.MCPServer) protocol.McpServer {
	stdio := &protocol.McpServerStdio{Name: server.Name, Command: server.Command, Args: server.Args}
	env := agentproc.Pairs(server.Env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		stdio.Env = append(stdio.Env, protocol.EnvVariable{Name: name, Value: env[name]})
	}
	return protocol.McpServer{Stdio: stdio}
}

func httpServer(server sdk.MCPServer) protocol.McpServer {
	http := &protocol.McpServerHttpInline{Type: "http", Name: server.Name, Url: server.URL}
	for name, value := range agentproc.Pairs(server.Headers) {
		http.Headers = append(http.Headers, protocol.HttpHeader{Name: name, Value: value})
	}
	return protocol.McpServer{Http: http}
}
