// Package setup is veglia init: it asks a few questions, writes a config, and tries the chat.
package setup

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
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
	preset    preset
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
	s.set("data_dir", escapeVariables(p.DataDir))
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
func (p Plan) text(say func(core.Phrase) string) string {
	prompt, allow := cmp.Or(p.Prompt, p.preset.prompt), p.allowRules()
	if p.Tests != "" {
		prompt += fmt.Sprintf(" The command that runs the tests is `%s`.", p.Tests)
		allow = append(allow, testsRule(p.Tests))
	}
	var s yamlWriter
	s.line(p.textWithoutJob(say) + "\njobs:")
	s.line("  " + strconv.Quote(cmp.Or(p.Job, p.preset.job)) + ":")
	s.set("    schedule", p.Schedule)
	s.set("    agent", p.Agent)
	s.set("    dir", escapeVariables(p.Dir))
	s.set("    prompt", prompt)
	if p.agentType.ReportsCost {
		s.line("    max_cost: 5")
	}
	if p.preset.commits() {
		p.writeLanding(&s, say)
	}
	s.line("    # " + say(core.Say("setup.file_rules")))
	s.list("    allow", allow)
	s.list("    deny", p.preset.denyRules(!p.NoSandbox && p.Sandbox.Level == core.LevelFull))
	return s.String()
}

// writeLanding writes the keys that say what becomes of the job's work.
func (p Plan) writeLanding(s *yamlWriter, say func(core.Phrase) string) {
	margin := "    "
	if p.testsFailed {
		s.line(margin + "# " + say(core.Say("setup.file_tests_failed")))
		margin += "# "
	}
	s.set(margin+"setup", p.setup)
	s.set(margin+"verify", p.Tests)
	s.line("    # " + say(core.Say("setup.file_land")))
	s.line("    land: " + string(p.preset.land))
}

// testsRule is the rule that allows the test command. A simple command may also take more arguments, such
// as the name of one test.
func testsRule(command string) string {
	command = strings.ReplaceAll(strings.TrimSuffix(command, allGoPackages), "*", `\*`)
	if strings.ContainsAny(command, "&|;<>=") {
		return "Bash(" + command + ")"
	}
	return "Bash(" + command + ":*)"
}

// escapeVariables keeps the config from reading part of a path as a variable.
func escapeVariables(path string) string { return strings.ReplaceAll(path, "${", "$${") }
