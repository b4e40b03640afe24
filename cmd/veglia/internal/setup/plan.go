// Package setup is veglia init: it asks a few questions, writes a config, and tries the chat.
package setup

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preset"
)

// NoChat is the choice that leaves cards and commands in the daemon's terminal.
const NoChat = "none"

// Plan holds the choices that the config is written from. A field that is left empty is asked for, or gets
// a default.
type Plan struct {
	Language string
	DataDir  string
	Chat     string
	APIURL   string
	// Owners are user ids. With none, an owner is paired.
	Owners []string

	Job      string
	Dir      string
	Preset   string
	Agent    string
	Schedule string
	Prompt   string
	// Tests is the command that runs the project's tests.
	Tests string
	// Sandbox is what this machine can enforce, and NoSandbox does without.
	Sandbox   core.SandboxSupport
	NoSandbox bool

	// These are what Chat, Agent and Preset name. chatType is zero with NoChat.
	chatType  config.ChatType
	agentType config.AgentType
	preset    preset.Preset
	// registries are the rules for the package registries that the owner's tools use.
	registries []string
	// setup prepares the private copy for Tests. testsFailed says that the two did not pass when they were tried.
	setup       string
	testsFailed bool
	// tokens are those that the chat service has accepted.
	tokens map[config.TokenKey]string
}

// yamlWriter is a YAML file being written.
type yamlWriter struct{ strings.Builder }

func (s *yamlWriter) line(text string) { s.WriteString(text + "\n") }

// set writes a key with its quoted value, or nothing if the value is empty. A string quoted for Go is also
// valid YAML.
func (s *yamlWriter) set(key, value string) {
	if value != "" {
		s.line(key + ": " + strconv.Quote(value))
	}
}

func (s *yamlWriter) list(key string, values []string) {
	if len(values) == 0 {
		return
	}
	s.line(key + ":")
	margin := key[:len(key)-len(strings.TrimLeft(key, " "))]
	for _, value := range values {
		s.line(margin + "  - " + strconv.Quote(value))
	}
}

// textWithoutJob is the config up to its jobs key. It refers to each token by its variable, and never
// holds one.
func (p Plan) textWithoutJob(say func(core.Phrase) string) string {
	var s yamlWriter
	s.line("# " + say(core.Say("setup.file_heading")))
	s.set("language", p.Language)
	s.set("data_dir", config.EscapeVariables(p.DataDir))
	if p.Chat != NoChat {
		s.line("\n" + p.Chat + ":")
		for _, token := range p.chatType.Tokens {
			s.line("  " + string(token.Key) + ": ${" + token.Variable + "}")
		}
		s.set("  api_url", p.APIURL)
		s.list("  owners", p.Owners)
	}
	if p.NoSandbox {
		s.line("\n# " + say(core.Say("setup.file_no_sandbox")))
		s.line("sandbox: off")
	}
	s.line("\n# " + say(core.Say("setup.file_quiet")))
	s.line(`quiet_hours: {from: "22:00", to: "07:00"}`)
	s.line(`report: {at: "07:30"}`)
	return s.String()
}

// text is the whole config.
func (p Plan) text(types config.Types, say func(core.Phrase) string) ([]byte, error) {
	job := preset.Job{
		Preset: p.preset, Dir: p.Dir, Prompt: strings.TrimSpace(p.Prompt), Schedule: p.Schedule, Agent: p.Agent,
		ReportsCost: p.agentType.ReportsCost, Tests: p.Tests, Setup: p.setup, TestsFailed: p.testsFailed,
		Sandbox: p.Sandbox.Level, Registries: p.registries,
	}
	if p.NoSandbox {
		job.Sandbox = core.LevelNone
	}
	draft, err := config.NewDraft("", []byte(p.textWithoutJob(say)+"\njobs:\n"), types)
	if err != nil {
		return nil, err
	}
	err = draft.Set(config.JobPath(cmp.Or(p.Job, p.preset.Job)), job.Tree(say))
	return draft.Bytes(), err
}
