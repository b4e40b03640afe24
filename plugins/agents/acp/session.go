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

// openedSession is what the replies to session/new, session/load and session/resume have in common.
type openedSession struct {
	SessionID     protocol.SessionId
	Modes         protocol.SessionModeState
	ConfigOptions []struct {
		ID, Category string
		CurrentValue json.RawMessage
	}
	// Models is the older way to choose a model.
	Models struct{ CurrentModelID string }
}

// open initializes the protocol, and readies a session for the first prompt.
func (c *conversation) open(ctx context.Context) error {
	initialized, err := protocol.SendRequest[protocol.InitializeResponse](c.connection, ctx,
		protocol.AgentMethodInitialize, protocol.InitializeRequest{ProtocolVersion: protocol.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if initialized.ProtocolVersion != protocol.ProtocolVersionNumber {
		return fmt.Errorf("the agent speaks version %d of ACP, and Veglia version %d",
			initialized.ProtocolVersion, protocol.ProtocolVersionNumber)
	}
	if initialized.AgentInfo != nil {
		c.version = initialized.AgentInfo.Version
	}

	session, err := c.openSession(ctx, initialized.AgentCapabilities)
	if err != nil {
		return err
	}
	c.session = session.SessionID
	if err := c.leavePermissiveMode(ctx, session.Modes); err != nil {
		return err
	}
	return c.chooseModel(ctx, session)
}

func (c *conversation) openSession(
	ctx context.Context, capabilities protocol.AgentCapabilities,
) (openedSession, error) {
	servers := c.mcpServers(capabilities.McpCapabilities)
	if c.work.Session == "" {
		return protocol.SendRequest[openedSession](c.connection, ctx, protocol.AgentMethodSessionNew,
			protocol.NewSessionRequest{Cwd: c.work.Dir, McpServers: servers})
	}

	method := protocol.AgentMethodSessionResume
	if capabilities.SessionCapabilities.Resume == nil {
		method = protocol.AgentMethodSessionLoad
		if !capabilities.LoadSession {
			return openedSession{}, fmt.Errorf("%w: the agent keeps no sessions", errNoSession)
		}
	}
	id := protocol.SessionId(c.work.Session)
	session, err := protocol.SendRequest[openedSession](c.connection, ctx, method,
		protocol.LoadSessionRequest{SessionId: id, Cwd: c.work.Dir, McpServers: servers})
	if err != nil {
		return openedSession{}, fmt.Errorf("%w: %w", errNoSession, err)
	}
	session.SessionID = id
	for seen := int64(-1); method == protocol.AgentMethodSessionLoad && seen != c.updates.Load(); {
		seen = c.updates.Load()
		time.Sleep(replayPause)
	}
	return session, nil
}

// leavePermissiveMode switches the session to the default mode, if the agent's own settings chose one in which
// it would ask less.
func (c *conversation) leavePermissiveMode(ctx context.Context, modes protocol.SessionModeState) error {
	const defaultMode = "default"
	isDefault := func(mode protocol.SessionMode) bool { return mode.Id == defaultMode }
	offered := slices.ContainsFunc(modes.AvailableModes, isDefault)
	if !offered || modes.CurrentModeId == defaultMode || modes.CurrentModeId == "plan" {
		return nil
	}
	return c.call(ctx, protocol.AgentMethodSessionSetMode, map[string]string{"modeId": defaultMode})
}

func (c *conversation) chooseModel(ctx context.Context, session openedSession) error {
	model := session.Models.CurrentModelID
	method, params := "session/set_model", map[string]string{"modelId": c.work.Model}
	for _, option := range session.ConfigOptions {
		if option.Category == "model" {
			_ = json.Unmarshal(option.CurrentValue, &model)
			method = protocol.AgentMethodSessionSetConfigOption
			params = map[string]string{"configId": option.ID, "value": c.work.Model}
		}
	}
	if c.work.Model != "" && c.work.Model != model {
		if err := c.call(ctx, method, params); err != nil {
			return fmt.Errorf("the agent did not take the model %q; name it in the profile's args instead: %w",
				c.work.Model, err)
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

func (c *conversation) mcpServers(capabilities protocol.McpCapabilities) []protocol.McpServer {
	servers := []protocol.McpServer{}
	for _, server := range c.work.MCPServers {
		switch {
		case c.work.NoTools:
		case server.URL == "":
			servers = append(servers, stdioServer(server))
		case capabilities.Http:
			servers = append(servers, httpServer(server))
		default:
			c.program.MissingServer(server.Name, "the agent takes no server by URL")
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
