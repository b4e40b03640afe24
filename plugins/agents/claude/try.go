package claude

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// oldestVersion is the oldest Claude Code that is known to refuse a call when our hook fails. The tests run it too.
const oldestVersion = "2.1.321"

const howToLogIn = "run `claude auth login` with the profile's environment"

var (
	errTooOld = errors.New("this Claude Code is too old to put every tool call to Veglia, which needs " +
		oldestVersion + " or later: run `claude update`, or `brew upgrade claude-code` if it came from Homebrew, " +
		"or `winget upgrade Anthropic.ClaudeCode` if from WinGet")
	errNoLogin      = errors.New("not logged in to Claude Code: " + howToLogIn)
	errLoginExpired = errors.New("the login to Claude Code has expired, and cannot be refreshed: " + howToLogIn)
	errHelperFailed = errors.New("the apiKeyHelper in Claude Code's settings failed: run it by hand to see why")
	errNotRefreshed = errors.New("the login to Claude Code has expired, and its server could not be reached " +
		"to refresh it: if this lasts, " + howToLogIn)
)

// tryProgram fills in the program's version, and what would keep a run from starting.
func tryProgram(ctx context.Context, profile sdk.Profile, setup *sdk.Setup) {
	printed, err := agentproc.Try(ctx, profile, agentproc.Launch{
		DefaultCommand: defaultCommand, Args: []string{"--version"},
	})
	if err == nil {
		setup.Version, _, _ = strings.Cut(printed, " ")
		err = tryOpening(ctx, profile, setup.Version)
	}
	if err != nil {
		setup.Problem, setup.ProblemMayPass = err.Error(), errors.Is(err, errNotRefreshed)
	}
}

// tryOpening opens a conversation as a run does, and gives it no prompt. That also refreshes an expired token.
func tryOpening(ctx context.Context, profile sdk.Profile, version string) error {
	var printed printedText
	account, err := openAndClose(ctx, profile, &printed)
	token := readToken(configDir(profile))
	switch {
	case err != nil && agentproc.IsOlder(version, oldestVersion):
		// A much older program exits at an argument that it does not know.
		return errTooOld
	case err != nil:
		return err
	case account.isMissing():
		return errNoLogin
	case strings.Contains(printed.text.String(), "apiKeyHelper failed"):
		return errHelperFailed
	case !account.isStoredLogin() || token == nil:
		return nil
	case token.RefreshToken == "" && (token.AccessToken == "" || token.hasExpired()):
		return errLoginExpired
	case token.hasExpired():
		return errNotRefreshed
	}
	return nil
}

// printedText is a supervisor that refuses everything, and keeps the output. Read it once the program is closed.
type printedText struct {
	agentproc.RefuseAll
	mu   sync.Mutex
	text strings.Builder
}

func (p *printedText) Observe(event sdk.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text.WriteString(event.Output)
}

func openAndClose(ctx context.Context, profile sdk.Profile, supervisor sdk.Supervisor) (account, error) {
	ctx, cancel := context.WithTimeout(ctx, agentproc.TryTimeout)
	defer cancel()
	bare := launch(sdk.Work{NoTools: true}, configDir(profile), project{})
	program, err := agentproc.Start(ctx, profile, bare, supervisor)
	if err != nil {
		return account{}, err
	}
	defer program.Close()
	program.Send(initializeRequest())
	for line := range agentproc.Messages[line](program) {
		if line.Type == "control_response" {
			return line.Response.Response.Account, line.Response.check()
		}
	}
	return account{}, program.EndedEarly()
}
