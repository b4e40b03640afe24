// Package setup is veglia init: it asks a few questions, writes a config, and tries the chat.
package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// NoChat is the choice that leaves cards and commands in the daemon's terminal.
const NoChat = "none"

// Plan is a set-up. What is left empty is asked for, or has a default.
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

	// These are what Chat, Agent and Preset name. chatType is zero with NoChat.
	chatType  config.ChatType
	agentType config.AgentType
	preset    preset
	// tokens are those that the chat service has accepted.
	tokens map[config.TokenKey]string
}

// sheet is a YAML file being written.
type sheet struct{ strings.Builder }

func (s *sheet) line(text string) { s.WriteString(text + "\n") }

// set leaves out a key that has no value. Go's quoting is also YAML's.
func (s *sheet) set(key, value string) {
	if value != "" {
		s.line(key + ": " + strconv.Quote(value))
	}
}

func (s *sheet) list(key string, values []string) {
	if len(values) == 0 {
		return
	}
	s.line(key + ":")
	margin := key[:len(key)-len(strings.TrimLeft(key, " "))]
	for _, value := range values {
		s.line(margin + "  - " + strconv.Quote(value))
	}
}

// top is the config without its job. It names the token and does not hold it.
func (p Plan) top(words func(core.Phrase) string) string {
	var s sheet
	s.line("# " + words(core.Say("setup.file_heading")))
	s.set("language", p.Language)
	s.set("data_dir", unexpanded(p.DataDir))
	if p.Chat != NoChat {
		s.line("\n" + p.Chat + ":")
		for _, token := range p.chatType.Tokens {
			s.line("  " + string(token.Key) + ": ${" + token.Variable + "}")
		}
		s.set("  api_url", p.APIURL)
		s.list("  owners", p.Owners)
	}
	s.line("\n# " + words(core.Say("setup.file_quiet")))
	s.line(`quiet_hours: {from: "22:00", to: "07:00"}`)
	s.line(`report: {at: "07:30"}`)
	return s.String()
}

// text is the whole config.
func (p Plan) text(words func(core.Phrase) string) string {
	prompt, allow := cmp.Or(p.Prompt, p.preset.prompt), p.preset.allow
	if p.Tests != "" {
		prompt += fmt.Sprintf(" The command that runs the tests is `%s`.", p.Tests)
		allow = append(slices.Clip(allow), testsRule(p.Tests))
	}
	var s sheet
	s.line(p.top(words) + "\njobs:")
	s.line("  " + strconv.Quote(cmp.Or(p.Job, p.preset.job)) + ":")
	s.set("    schedule", p.Schedule)
	s.set("    agent", p.Agent)
	s.set("    dir", unexpanded(p.Dir))
	s.set("    prompt", prompt)
	if p.agentType.ReportsCost {
		s.line("    max_cost: 5")
	}
	s.line("    # " + words(core.Say("setup.file_rules")))
	s.list("    allow", allow)
	s.list("    deny", p.preset.deny)
	return s.String()
}

// testsRule lets a plain command take more words, such as the name of one test.
func testsRule(command string) string {
	command = strings.ReplaceAll(command, "*", `\*`)
	if strings.ContainsAny(command, "&|;<>=") {
		return "Bash(" + command + ")"
	}
	return "Bash(" + command + ":*)"
}

// unexpanded keeps the config from reading part of a path as a variable.
func unexpanded(path string) string { return strings.ReplaceAll(path, "${", "$${") }
