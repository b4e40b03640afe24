package config_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/locales"
)

func problemsOf(t *testing.T, text string, files ...string) *config.Invalid {
	t.Helper()
	_, err := config.Parse(folderWith(t, files...), []byte(text), bundled.Types(), config.Options{NeedSecrets: true})
	invalid, ok := errors.AsType[*config.Invalid](err)
	require.True(t, ok, "%q gave %v", text, err)
	return invalid
}

func TestEachFaultHasOneErrorWithItsLineAndFix(t *testing.T) {
	const job = "jobs:\n  a:\n    prompt: x\n    "
	for text, want := range map[string]string{
		"\nquiet_hour: off":     `:2: Unknown key "quiet_hour". Did you mean quiet_hours?`,
		"budget:\n  monthly: 3": `:2: Unknown key "monthly". Use one of: per_day.`,
		"language: de": `:1: language: "de" is not one of the choices. ` +
			`Use one of: en, it, fr.`,
		"timezone: Europe/Roma":                     `:1: timezone: Unknown time zone "Europe/Roma"`,
		"max_parallel: 0":                           ":1: max_parallel: Write a whole number",
		"quiet_hours: {from: '22:00'}":              ":1: quiet_hours: Add the key to.",
		"quiet_hours: 7:00-7:00":                    ":1: quiet_hours: The two times are the same",
		"language: en\nlanguage: en":                ":2: language: Already given on line 1",
		"language: en\n---\nlanguage: it":           ":3: A second document",
		"- a\n- b":                                  ":1: Expected lines of the form key: value",
		"jobs:\n\ta: 1":                             ":2: This line has a tab or a no-break space",
		"language:\u00a0en\nhost: a":                ":1: This line has a tab or a no-break space",
		"host: a\nlock: a: b":                       ":2: Not valid YAML",
		"\ntelegram: {token: ${T}}":                 ":2: Inside { } or [ ], a variable needs quotes",
		"telegram:\n  token: ${VEGLIA_UNSET}":       ":2: token: ${VEGLIA_UNSET} is not set",
		"telegram: {owners: [1]}":                   ":1: telegram: Add the key token",
		"telegram: {token: t, owners: ['@me']}":     ":1: owners: Write the numeric id",
		"telegram: {token: t, topic: 3}":            ":1: telegram: Add the key chat",
		"heartbeat_url: example.org":                ":1: heartbeat_url: Write an address",
		"assistant: {token: short}":                 ":1: token: Too easy to guess",
		"brief: absent.md":                          "absent.md does not exist",
		"brief: latin1.md":                          "latin1.md is not Unicode text",
		"brief: big.md":                             "big.md is over the limit of 1 MiB",
		"brief: .":                                  "is not an ordinary file",
		"a: &a [*a]":                                "nests too deeply",
		job + "schedule: */5 * * * *":               ":4: A value that begins with * needs quotes",
		job + "schedule: dialy 20:00":               `:4: schedule: "dialy 20:00" is not a schedule`,
		job + "timeout: 30":                         `:4: timeout: "30" is not a length of time`,
		job + "max_cost: 0":                         ":4: max_cost: Must be more than 0",
		job + "max_cost: 1,000":                     ":4: max_cost: Write an amount",
		job + "catch_up: maybe":                     ":4: catch_up: Write true or false",
		job + "agent: cluade":                       `:4: agent: There is no agent "cluade". Did you mean claude?`,
		job + "allow:\n    - Edit\n    - Bash(ls":   ":6: allow: ",
		job + "run: [ls]":                           ":4: run: Cannot go together with prompt",
		job + "agent: shell":                        ":2: a: The shell agent takes no prompt",
		job + "hours: 9-17":                         ":4: hours: Only a resident agent",
		job + "channel: 12":                         ":2: a: Names a place in discord, which is not set up",
		job + "after: [b]":                          `:4: after: There is no job "b"`,
		job + "after: b\n  b: {run: ls, after: a}":  ":5: after: These jobs wait for each other: a → b → a",
		job + "after: a":                            "a → a",
		"jobs: {a: {schedule: daily 1:00}}":         ":1: a: There is nothing to do",
		"jobs: {a: {agent: codex, run: ls}}":        ":1: run: codex takes a prompt",
		"jobs:\n a:\n  run:\n  - echo a: b":         ":4: run: Write a command",
		"jobs: {a: {run: ls}, A: {run: ls}}":        "Differs from a only in case",
		"jobs: {a: {mailbox: true, run: [x]}}":      "Cannot go together with mailbox",
		"jobs: {owner: {mailbox: true}}":            "Veglia uses this name",
		"jobs: {a b: {run: ls}}":                    "A name has at most 40 bytes",
		"jobs: {../a: {run: ls}}":                   "A name has at most 40 bytes",
		"jobs: {" + strings.Repeat("é", 21) + ": }": "A name has at most 40 bytes",

		"agents: {office: {command: x}}":                                "Add a type (shell, claude, codex, acp)",
		"agents: {claude: {comand: x}}":                                 "Did you mean command?",
		"agents: {claude: {fallback: claude}}":                          "cannot take over from itself",
		"agents: {claude: {policy: observed}}":                          "always enforced on claude",
		"agents: {g: {type: acp, command: g}}\njobs: {a: {agent: g}}":   ":2: agent: g is an ACP agent",
		"agents: {g: {type: acp, command: g}, claude: {fallback: g}}":   "fallback: g is an ACP agent",
		"agents: {claude: {mcp_servers: {veglia: {command: x}}}}":       "Veglia uses this name",
		"agents: {claude: {mcp_servers: {veglia__x: {command: x}}}}":    "A server's name has only",
		"agents: {mine: {path: x, sha256: abc}}":                        "64 hexadecimal digits",
		"notifiers: {email: {send: [reports]}}":                         "Did you mean report?",
		"nats: {url: 'nats://example.org', user: u, password: p}":       "needs credentials",
		"nats: {url: localhost, lease: 2s}":                             "Must be at least 3 s",
		"nats: {join: absent.join}":                                     "absent.join does not exist",
		"nats: {url: 'tls://example.org'}":                              "needs credentials",
		"nats: {url: 'nats://127.0.0.1:4222, nats://example.org:4222'}": "needs credentials",
	} {
		files := []string{"latin1.md", "perch\xe9"}
		if strings.Contains(text, "big.md") {
			files = []string{"big.md", strings.Repeat("x", 1<<20+1)}
		}
		invalid := problemsOf(t, text, files...)
		assert.Len(t, invalid.Problems, 1, "%q gave %v", text, invalid)
		assert.ErrorContains(t, invalid, want, text)
	}
}

func TestSafeNATSServersAreAccepted(t *testing.T) {
	for _, keys := range []string{
		"url: 'nats://127.0.0.1:4222'", "url: localhost", "url: 'nats://[::1]:4222'",
		"url: 'tls://me:password@example.org'", "url: example.org, credentials: a.creds, ca: ca.pem",
	} {
		assert.NotEmpty(t, mustLoad(t, "nats: {"+keys+"}").NATS.URL)
	}
}

func TestEveryProblemIsListedInOrderInTheFilesLanguage(t *testing.T) {
	text := []byte("jobs:\n")
	for i := range 12 {
		text = fmt.Appendf(text, "  job%d: {promt: x}\n", i)
	}
	invalid := problemsOf(t, string(text)+"max_parallel: none\nlanguage: it\n")
	lines := strings.Split(invalid.Error(), "\n")
	require.Len(t, lines, 13)
	assert.Contains(t, lines[0], `config.yaml:2: Chiave sconosciuta "promt". Intendevi prompt?`)
	assert.Contains(t, lines[12], "config.yaml:14: max_parallel")

	inChat := strings.Split(locales.For(core.Preferences{Language: "it"}).Error(invalid), "\n")
	assert.Equal(t, append(lines[:10], "E altri 3: veglia check li elenca tutti."), inChat)
}

func FuzzParse(f *testing.F) {
	f.Add("jobs: {a: &x {schedule: daily 1:00, run: [ls, ask: x], after: b}, b: {<<: *x}}")
	f.Add("notifiers: {push: {urls: ['a://b'], headers: {a: b}}}\nagents: {x: {path: y, z: [1, {a: ~}]}}")
	f.Add("jobs:\n a:\n  if: ! a '#' b #c\n  prompt: &p Fix #1\n   #2\n  deny: A(b), C\n b:\n  run: |\n   x\n   ask: y")
	f.Add("jobs:\n a:\n  schedule: @daily\n  run:\n  - >\n   a\n   -b\n  - \"c\\\n   d\"\n  - !!str &x e")
	path := filepath.Join(f.TempDir(), "config.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "brief") || strings.Contains(text, "prompt_file") {
			t.Skip("it could name any file of the machine")
		}
		cfg, err := config.Parse(path, []byte(text), bundled.Types(), config.Options{})
		assert.NotEqual(t, cfg == nil, err == nil)
	})
}
