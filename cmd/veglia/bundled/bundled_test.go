package bundled_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/cli"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/core/system/program/programtest"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m, builtin.All()) }

const (
	teamchatTokens  = "teamchat:\n  bot_token: " + botToken + "\n  app_token: " + appToken + "\n"
	teamchatSection = teamchatTokens + "  owners: [U012AB3CD]\n  channel: C012AB3CD\n"
	discordSection  = "discord: {token: dummy-token, api_url: 'http://127.0.0.1:1'}\n"
)

// program is Veglia with one more row in its table of chats, in a home folder of its own.
type program struct {
	t     *testing.T
	chat  *teamchat
	types config.Types
	home  string
}

func newProgram(t *testing.T) *program {
	p := &program{t: t, chat: newTeamchat(), types: bundled.Types(), home: t.TempDir()}
	p.types.Chats = append(p.types.Chats, p.chat.chatType())
	// No agent or service manager of this machine can be found.
	programs := programtest.New(t)
	programs.Keep("sh")
	t.Setenv("PATH", programs.Dir)
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, p.home)
	}
	t.Setenv(power.Switch, "off")
	t.Setenv("VEGLIA_CONFIG", p.path("config.yaml"))
	return p
}

func (p *program) path(name string) string { return filepath.Join(p.home, name) }

func (p *program) parse(text string) (*config.Config, error) {
	return config.Parse(p.path("config.yaml"), []byte(text), p.types, config.Options{NeedSecrets: true})
}

func (p *program) configure(text string) {
	require.NoError(p.t, os.WriteFile(p.path("config.yaml"), []byte("data_dir: data\n"+text), 0o600))
}

// command gives the output and the exit status of one command.
func (p *program) command(input string, args ...string) (string, int) {
	var output strings.Builder
	status := cli.Run(p.t.Context(), p.types, args, strings.NewReader(input), &output, &output)
	return output.String(), status
}

// serve starts the daemon, which runs until the test ends.
func (p *program) serve() {
	status := make(chan int)
	go func() {
		_, code := p.command("", "serve")
		status <- code
	}()
	p.t.Cleanup(func() { assert.Zero(p.t, <-status) })
	p.eventually(func() bool {
		_, code := p.command("", "status")
		return code == 0
	})
}

func (p *program) eventually(condition func() bool) {
	p.t.Helper()
	require.Eventually(p.t, condition, time.Minute, 10*time.Millisecond)
}

// resultAddress runs a job, and gives the address that its result is sent to.
func (p *program) resultAddress(job string) (to core.Address) {
	output, status := p.command("", "run", job)
	require.Zero(p.t, status, output)
	p.eventually(func() bool {
		return slices.ContainsFunc(p.chat.envelopes(), func(envelope core.Envelope) bool {
			to = envelope.To
			return strings.Contains(envelope.Message.Text(), job)
		})
	})
	return to
}

func TestANewChatsSectionIsReadAndItsTokensAreMasked(t *testing.T) {
	cfg, err := newProgram(t).parse(teamchatSection)
	require.NoError(t, err)
	assert.Equal(t, []config.Chat{{
		Service: teamchatName,
		Tokens:  map[config.TokenKey]string{"bot_token": botToken, "app_token": appToken},
		Owners:  []string{userID},
		Address: core.Address{Service: teamchatName, Chat: "C012AB3CD"},
		APIURL:  "http://127.0.0.1:1",
	}}, cfg.Chats)
	assert.Equal(t, "[secret] [secret]", cfg.Mask(botToken+" "+appToken))
}

func TestANewChatsProblemsHaveTheirLineAndFix(t *testing.T) {
	p := newProgram(t)
	for _, c := range []struct{ text, want string }{
		{"teamchat:\n  bot_token: " + botToken, ":1: teamchat: Add the key app_token."},
		{teamchatTokens + "  owners: [12345]", ":4: owners: teamchat.want_user"},
		{teamchatTokens + "  channel: " + appToken, ":4: channel: teamchat.want_channel"},
		{teamchatTokens + "  topic: 7", `:4: Unknown key "topic". Use one of: bot_token, app_token, owners, channel,`},
		{teamchatTokens + "  '': 7", `:4: Unknown key ""`},
		{teamchatTokens + "agents: {claude: {env: {A: " + appToken + "}}}", ":4: A: This would hand one of Veglia's"},
		{teamchatTokens + "jobs: {a: {run: ls, channel: general}}", ":4: channel: teamchat.want_channel"},
		{teamchatTokens + "jobs: {a: {run: ls, channel: 12}}", ":4: a: Names a place in discord, which is not"},
		{discordSection + "jobs: {a: {run: ls, channel: C1}}", ":2: a: Names a place in teamchat, which is not"},
		{discordSection + "jobs: {a: {run: ls, channel: general}}", ":2: channel: Write the numeric id"},
		{"notifiers: {teamchat: {type: webhook}}", ":1: teamchat: Veglia uses this name"},
	} {
		_, err := p.parse(c.text)
		var invalid *config.Invalid
		require.ErrorAs(t, err, &invalid, c.text)
		assert.Len(t, invalid.Problems, 1, err)
		assert.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), appToken)
	}
}

func TestAJobKeyThatTwoChatsShareGoesByTheFormatOfItsID(t *testing.T) {
	const jobs = "jobs: {a: {run: ls, channel: C9}, b: {run: ls, channel: 9}}"
	cfg, err := newProgram(t).parse(teamchatSection + discordSection + jobs)
	require.NoError(t, err)
	assert.Equal(t, []core.Address{{Service: teamchatName, Chat: "C9"}}, cfg.Jobs[0].Chats)
	assert.Equal(t, []core.Address{{Service: "discord", Chat: "9"}}, cfg.Jobs[1].Chats)
}

func TestTheDaemonRoutesToANewChatAndReconnectsForANewToken(t *testing.T) {
	const jobs = `jobs:
  first-job: {run: "true", notify: always}
  second-job: {run: "true", notify: always, channel: C999}
  third-job: {run: "true", notify: always}
`
	p := newProgram(t)
	p.configure(teamchatSection + jobs)
	p.serve()
	assert.Equal(t, core.Address{Service: teamchatName, Chat: "C012AB3CD"}, p.resultAddress("first-job"))
	assert.Equal(t, core.Address{Service: teamchatName, Chat: "C999"}, p.resultAddress("second-job"))

	p.configure(strings.Replace(teamchatTokens, appToken, "app-dummy-renewed", 1) + "  owners: [U012AB3CD]\n" + jobs)
	p.eventually(func() bool { return len(p.chat.openedWith()) == 2 })
	assert.Equal(t, "app-dummy-renewed", p.chat.openedWith()[1].Tokens["app_token"])
	assert.Equal(t, core.Address{Service: teamchatName, User: userID}, p.resultAddress("third-job"))
}

func TestInitSetsUpANewChat(t *testing.T) {
	p := newProgram(t)
	help, _ := p.command("", "init", "--help")
	assert.Contains(t, help, "telegram, discord, teamchat or none")
	assert.Contains(t, help, "or $TEAMCHAT_BOT_TOKEN and $TEAMCHAT_APP_TOKEN")

	answers := strings.Join([]string{teamchatName, botToken, "app-mistyped", botToken, appToken}, "\n")
	output, status := p.command(answers, "init", "--language", "en", "--dir", p.home, "--wait", "1m")
	require.Zero(t, status, output)
	assert.Regexp(t, `(?s)\(telegram, discord, teamchat or none\).*bot_token_help.*app_token_help.*is refused`+
		`.*bot_token_help.*app_token_help.*that of TeamBot.*Ada \(U012AB3CD\) is now an owner.*answer came through`,
		output)

	written, err := os.ReadFile(p.path("config.yaml"))
	require.NoError(t, err)
	assert.NotContains(t, output+string(written), "-dummy-")
	cfg, err := p.parse(string(written))
	require.NoError(t, err)
	assert.Equal(t, map[config.TokenKey]string{"bot_token": botToken, "app_token": appToken}, cfg.Chats[0].Tokens)
}

func TestInitAsksOnlyForTheTokenThatTheEnvironmentLacks(t *testing.T) {
	p := newProgram(t)
	t.Setenv("TEAMCHAT_BOT_TOKEN", botToken)
	output, status := p.command(appToken, "init", "-y", "--chat", teamchatName, "--owner", userID, "--wait", "0")
	require.Zero(t, status, output)
	assert.NotContains(t, output, "bot_token_help")
	saved, err := os.ReadFile(p.path("secrets.env"))
	require.NoError(t, err)
	assert.Equal(t, "TEAMCHAT_APP_TOKEN='"+appToken+"'\nTEAMCHAT_BOT_TOKEN='"+botToken+"'\n", string(saved))
}

func TestDoctorChecksANewChat(t *testing.T) {
	p := newProgram(t)
	doctor := func(text string) string {
		p.configure(text)
		output, _ := p.command("", "doctor")
		return output
	}
	assert.Contains(t, doctor(""), "Add telegram, discord or teamchat to the config")
	assert.Regexp(t, `ok +teamchat +The token is that of TeamBot`, doctor(teamchatSection))
	assert.Regexp(t, `FAILED +teamchat +teamchat.bad_token`, doctor(strings.Replace(teamchatTokens, "app-", "x", 1)))

	unset := doctor(strings.Replace(teamchatTokens, appToken, "${VEGLIA_UNSET}", 1))
	assert.Contains(t, unset, "${VEGLIA_UNSET} is not set")
	assert.NotContains(t, unset, "bad_token")

	p.configure(teamchatTokens)
	p.serve()
	output, status := p.command("", "doctor")
	assert.Equal(t, 1, status)
	assert.Regexp(t, `FAILED +teamchat +The bot has no owner`, output)
}

func TestNewPluginTypesNeedOnlyTheirRows(t *testing.T) {
	p := newProgram(t)
	p.types.Notifiers = append(p.types.Notifiers, config.NotifierType{Name: "pager"})
	p.types.Agents = append(p.types.Agents,
		config.AgentType{Name: "writer", ProseModel: "tiny"},
		config.AgentType{Name: "batch", NeedsCommand: true, Traits: core.Traits{RunsCommands: true}})
	p.types.DefaultAgent = "writer"

	cfg, err := p.parse(`
notifiers: {pager: {}}
agents: {ci: {type: batch, command: submit}}
jobs: {a: {prompt: x}, b: {agent: ci, run: make}}`)
	require.NoError(t, err)
	assert.Equal(t, "pager", cfg.Notifiers[0].Type)
	assert.Equal(t, "writer", cfg.Jobs[0].Steps[0].Agent)
	assert.Equal(t, []string{"writer", "tiny"}, []string{cfg.Prose.Agent, cfg.Prose.Model})
	assert.True(t, cfg.RunsCommands("ci"))

	_, err = p.parse("jobs: {a: {agent: batch, run: make}}")
	assert.ErrorContains(t, err, `There is no agent "batch"`)
	_, err = p.parse("agents: {ci: {type: batch}}")
	assert.ErrorContains(t, err, "Add the key command")
}

func TestEachPluginTypeHasANameOfItsOwn(t *testing.T) {
	types := bundled.Types()
	assert.Len(t, builtin.All(), len(types.Agents)+len(types.Notifiers))
}

// The id of this message is put together from the chat's name, so no search of the source finds it missing.
func TestEachChatHasAMessageForItsDisplayName(t *testing.T) {
	for _, name := range bundled.Types().ChatNames() {
		assert.NotContains(t, locales.For(core.Preferences{}).Say(core.Say("card.via_"+name)), "card.via_")
	}
}
