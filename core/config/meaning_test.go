package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// inJob puts lines under a job, so that the first of them is line 3.
func inJob(lines string) string {
	return "jobs:\n  a:\n    " + strings.ReplaceAll(lines, "\n", "\n    ") + "\n"
}

// jobWith gives an empty job when the lines are refused, so that a table's other cases are still tried.
func jobWith(t *testing.T, lines string) *core.Job {
	t.Helper()
	cfg, err := config.Parse(folderWith(t), []byte(inJob(lines)), bundled.Types(), config.Options{NeedSecrets: true})
	if !assert.NoError(t, err, lines) {
		return &core.Job{Steps: []core.Step{{}}}
	}
	return cfg.Jobs[0]
}

func assertOneProblem(t *testing.T, text, want string, files ...string) {
	t.Helper()
	_, err := config.Parse(folderWith(t, files...), []byte(text), bundled.Types(), config.Options{NeedSecrets: true})
	if assert.ErrorContains(t, err, want, text) {
		assert.NotContains(t, err.Error(), "\n", text)
	}
}

func denied(job *core.Job) (texts []string) {
	for _, rule := range job.Steps[0].Rules.Deny {
		texts = append(texts, rule.Text)
	}
	return texts
}

func TestRulesThatYAMLJoinsAreEachInForce(t *testing.T) {
	for _, typed := range []string{
		"P, R", "P,R", "P R", "P; R", "P, R,", `"P, R"`, `["P, R"]`, "[P R]", "[P, R]", "[P, [R]]", "\n  P\n  R",
		"\n  - P, R", "\n  - P\n    - R", "\n  - P\n    R", "|\n  P\n  R", ">\n  P\n  R", "|\n  - P\n  - R",
		"P, R # both", "[P\n  R]", "[“P”, ‘R’]", "Bash(git\u00a0push:*),\u00a0R",
	} {
		typed = strings.NewReplacer("P", "Bash(git push:*)", "R", "Bash(rm:*)").Replace(typed)
		assert.Equal(t, []string{"Bash(git push:*)", "Bash(rm:*)"}, denied(jobWith(t, "deny: "+typed)), typed)
	}
	for typed, want := range map[string][]string{
		"Edit, WebSearch mcp__github":          {"Edit", "WebSearch", "mcp__github"},
		"Read(.env), Edit(a/**)":               {"Read(.env)", "Edit(a/**)"},
		"Bash(echo it's), Bash(echo Ann's)":    {"Bash(echo it's)", "Bash(echo Ann's)"},
		"Bash(gh pr merge #12) # never":        {"Bash(gh pr merge #12)"},
		`Bash(echo "Bash(a), Bash(b)")`:        {`Bash(echo "Bash(a), Bash(b)")`},
		`["Bash(echo a, b)", "Edit(*.{a,b})"]`: {"Bash(echo a, b)", "Edit(*.{a,b})"},
		"Bash(cut -d, -f1:*)":                  {"Bash(cut -d, -f1:*)"},
		"Bash(kill $(cat pid); ls | wc)":       {"Bash(kill $(cat pid); ls | wc)"},
		"Bash(npm run t:* --watch:*)":          {"Bash(npm run t:* --watch:*)"},
		"Bash (rm:*)":                          {"Bash (rm:*)"},
		`Read(a\, b (1).txt)`:                  {`Read(a\, b (1).txt)`},
	} {
		assert.Equal(t, want, denied(jobWith(t, "deny: "+typed)), typed)
	}
}

func TestPromptsAreReadWhole(t *testing.T) {
	for typed, want := range map[string]string{
		"Fix issue #12 but do not push":             "Fix issue #12 but do not push",
		"Fix #12 and #13  # nightly":                "Fix #12 and #13",
		"Perché è #12?":                             "Perché è #12?",
		"Fix the bug\n  in issue #12 only":          "Fix the bug in issue #12 only",
		"Do it  # nightly":                          "Do it",
		"Do it. # and say so":                       "Do it.",
		"Review open issues # nightly":              "Review open issues",
		"Do it # nightly":                           "Do it",
		"Do it\n#2 comes next":                      "Do it",
		`"Do it" #12`:                               "Do it",
		"Port it to C#":                             "Port it to C#",
		"! Do not push":                             "! Do not push",
		"!!str 12":                                  "12",
		"Replace \uFFFD in the docs":                "Replace \uFFFD in the docs",
		`"Plan B:\nthen C:\\temp"`:                  "Plan B:\nthen C:\\temp",
		"| # why\n  # Title\n  A schedule: @x #1":   "# Title\nA schedule: @x #1",
		"|\n  Write\n  ```\n  deny: [Edit]\n  ```":  "Write\n```\ndeny: [Edit]\n```",
		"|\n  Plan\n  if: in doubt\n  after: lunch": "Plan\nif: in doubt\nafter: lunch",
		"|\n  Set these:\n  timeout: 5m":            "Set these:\ntimeout: 5m",
		"|\n  Write\n    timeout: 5m":               "Write\n  timeout: 5m",
		"|\n  Rules\n  ask: Read the file first":    "Rules\nask: Read the file first",
	} {
		assert.Equal(t, want, jobWith(t, "prompt: "+typed).Steps[0].Prompt, typed)
	}
}

func TestACommentThatMayBeTextIsPointedOut(t *testing.T) {
	warnings := mustLoad(t, inJob("prompt: Strip stray # marks")).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Text.Error(), "'Strip stray # marks'")
	assert.False(t, warnings[0].FailsWork)
	assert.Empty(t, mustLoad(t, inJob("prompt: Do it  # nightly\ntimeout: 10m #why\nlock: a # why")).Warnings)
}

func TestCommandsAreReadWhole(t *testing.T) {
	for typed, want := range map[string]string{
		"! test -f STOP":                      "! test -f STOP",
		"! true # never":                      "! true",
		"\n  ! grep -q x y":                   "! grep -q x y",
		"&guard ! test -f STOP\nlock: *guard": "! test -f STOP",
		`grep -q "fix #12" log # why`:         `grep -q "fix #12" log`,
		"grep -q ' # ' log":                   "grep -q ' # ' log",
		"make &&\n  make test":                "make && make test",
		">\n  rsync a b\n  --dry-run":         "rsync a b --dry-run",
		"echo 'a\n  b'":                       "echo 'a b'",
		">\n  cd app\n\n  make":               "cd app\nmake",
		"|\n  cat <<E\n  ask: x\n  - y\n  E":  "cat <<E\nask: x\n- y\nE",
		"|\n  make \\\n    --all\n  ls":       "make \\\n  --all\nls",
		"'[ -f STOP ]'":                       "[ -f STOP ]",
		"ask deploy":                          "ask deploy",
		"false":                               "false",
	} {
		assert.Equal(t, want, jobWith(t, "if: "+typed).If, typed)
		assert.Equal(t, []core.ShellCommand{{Line: want}}, jobWith(t, "run: "+typed).Steps[0].Commands, typed)
	}
	for _, typed := range []string{
		"ask: make deploy", `"ask: make deploy"`, "ask:make deploy", "Ask: make deploy", "ask : make deploy",
		"|\n  ask: make deploy",
	} {
		assert.Equal(t, []core.ShellCommand{{Line: "! ls"}, {Line: "make deploy", Ask: true}},
			jobWith(t, "run:\n- ! ls\n- "+typed).Steps[0].Commands, typed)
	}
}

func TestOtherValuesAreReadAsMeant(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	assert.Equal(t, home, jobWith(t, "dir: ~").Dir)
	assert.Empty(t, jobWith(t, "lock: false").Lock)
	assert.Empty(t, jobWith(t, "notes_dir: off").NotesDir)
	assert.Equal(t, []string{"owner", "b"}, jobWith(t, "mail_to: owner, b").MailTo)
	assert.Equal(t, []string{"mini", "office"}, jobWith(t, "host:\n- mini\n  - office").Hosts)

	assert.Equal(t, 90*time.Minute, mustLoad(t, "retention: {logs: 90m}").Retention.Logs)

	cfg := mustLoad(t, `
retention: {logs: 3min, history: 180 giorni}
worker: {dirs: [~], agents: claude shell}
agents: {claude: {env: {BASE: ~, PRICE: '$USD'}, args: [--x, null, ~, "a b", 010, 1e3, no]}}
jobs:
  a: {schedule: @daily, run: [ls,pwd], deny: &never [Edit]}
  b: &b
    schedule: @every 1h # why
    run: ls
    deny: [*never, WebSearch]
  c: {<<: *b, after: "a, b", deny: [*never, WebSearch, Read]}
  d: {<<: *b, deny: []}
`)
	assert.Equal(t, config.Retention{Logs: 3 * time.Minute, History: 180 * 24 * time.Hour}, cfg.Retention)
	assert.Equal(t, &config.Worker{Dirs: []string{home}, Agents: []string{"claude", "shell"}}, cfg.Worker)
	assert.Equal(t, []string{"BASE=" + home, "PRICE=$USD"}, cfg.Agents["claude"].Env)
	assert.Equal(t, []string{"--x", "null", "~", "a b", "010", "1e3", "no"}, cfg.Agents["claude"].Args)
	assert.Equal(t, "@daily", cfg.Jobs[0].Schedule.String())
	assert.Equal(t, "@every 1h", cfg.Jobs[1].Schedule.String())
	assert.Equal(t, []string{"a", "b"}, cfg.Jobs[2].After)
	assert.Equal(t, []string{"Edit", "WebSearch", "Read"}, denied(cfg.Jobs[2]))
	assert.Empty(t, denied(cfg.Jobs[3]))
}

func TestWhatMayMeanSomethingElseIsRefusedWithItsLineAndFix(t *testing.T) {
	for want, cases := range map[string][]string{
		":3: deny: This is not one rule": {
			"deny: Bash(a:*) and Bash(b:*)", "deny: Bash(a:*, Bash(b:*)", "deny: Edit README.md", "deny: Bash git push",
			"deny: Bash(a:*)|Bash(b:*)",
		},
		"Write Bash(git push:*), Bash(rm:*).": {
			"deny: Bash(git push:*, rm:*)", "deny: Bash(git push:*|rm:*)", "deny: Bash(git push:* rm:*)",
			"deny: Bash(git push:* or rm:*)", "deny: Bash(git push:* && rm:*)",
			"deny: Bash({git push,rm}:*)", "deny: Bash((git push|rm):*)",
		},
		"Write Bash(git push *), Bash(rm *).": {"deny: Bash(git push *|rm *)"},
		"Write Bash(git push), Bash(rm).":     {`deny: ["Bash(git push, rm)"]`},
		"Write Read(.env), Read(*.pem).":      {"deny: Read(.env, *.pem)", "deny: Read(.env,*.pem)"},
		"Write Bash(rm:*).":                   {`deny: "Bash(rm: *)"`, "deny: Bash(rm:**)"},
		":3: deny: Inside [ ], a comma ends":  {"deny: [Bash(a, b)]"},
		":3: deny: YAML takes a !":            {"deny: !Bash(rm:*)"},
		":4: deny: This list takes the place": {"<<: {deny: [Edit]}\ndeny: [Read]"},

		"write 'Post in #general'.":           {"prompt: Post in #general"},
		"write 'Fix issue # 12 now'.":         {"prompt: Fix issue # 12 now"},
		"write 'Fix it  #12'.":                {"prompt: Fix it  #12"},
		"write 'Add a ## Notes section'.":     {"prompt: Add a ## Notes section"},
		":4: prompt: YAML takes this line":    {"prompt: Fix issue\n  #12 only"},
		":3: prompt: YAML takes the #":        {"prompt: #12 is broken"},
		":3: prompt: YAML takes a !":          {"prompt: !important fix it", "prompt: !!null x", "prompt: !include a"},
		":3: prompt: YAML takes a first word": {"prompt: &nbsp is wrong"},
		":3: prompt: The quotes end before":   {`prompt: "Say "#1" aloud"`},
		":5: prompt: This line is part of the prompt": {
			"prompt: |\n  Do it\n  deny: [Edit]", "prompt: >\n  Do it\n  deny:\n    - Bash(rm:*)",
			"prompt: |\n  Do it\n  max_cost: 5", "prompt: 'Do\n  it\ndeny: Bash(rm:*)\nmodel: x'",
			"prompt: |\n  Do it\n  schedule: mon 20:00", "prompt: |\n  Do it\n  schedule: '0 2 * * *' # why",
			"prompt: |\n  Do it\n  dir: ~/app", "prompt: |\n  Do it\n  if: ! test -f STOP",
			"prompt: |\n  Do it\n  after: a",
		},

		":3: if: YAML takes a !":       {"if: !test -f STOP", "if: ! [ -f STOP ]", `if: ! "test -f STOP"`},
		"as in '[ -f STOP ]'":          {"if: [ -f STOP ]", "run: [ -f STOP ]", "if: [ -f a ] && [ -f b ]"},
		":3: if: This key does not":    {"if: yes"},
		":3: run: YAML and the shell":  {"run: gh issue close #12"},
		":3: run: Inside [ ], a comma": {`run: [echo "a, b"]`, "run: [cut -d, -f1 x]", "run: [chmod u+x,g+x a]"},
		":5: run: It is not clear whether": {
			"run:\n  cd app\n  make", "run: >\n  cd app\n  make", "run: >\n  a \\\n  -b",
			"run: >\n  rsync a b\n    --dry-run", "run: >\n  # first\n  make",
		},
		":5: run: YAML joins this item": {"run:\n  - make\n    - make deploy"},
		":5: run: Within a command's text, ask": {
			"run: |\n  make\n  ask: make deploy\n  ls", "run: |\n  make\n  - ask: x", "run: |\n  make\n  ASK : x",
			"run: |\n  make\n  ask:x", "run: |\n  make\n  ask x", "run: |\n  make\n  a && ask: x",
			"run:\n- |\n  ask: x\n  ls", "run: |\n  echo it's\n  ask: x", "run: |\n  make\n  {ask: x}",
		},
		":3: run: Within a command's text, ask": {`run: "make\nask: x"`, `run: "make; ask: x"`},
		":5: run: This line would be run":       {"run: |\n  make\n  timeout: 5m", "run: |\n  make\n  - ls"},
		"Use single quotes": {
			`run: "grep '\bx\b' y"`, `run: "grep '\d' y"`, `dir: "C:\new"`, `run: "C:\tools\x64"`, `dir: "C:\Users"`,
		},

		":3: dir: This is empty":         {"dir:", `dir: ""`},
		":3: dir: YAML takes the #":      {"dir: /srv/app #2"},
		":3: dir: A variable is written": {"dir: $HOME/app", "dir: ${HOME:-/srv}/app"},
		":3: dir: Only ~/":               {"dir: ~app"},
		":4: dir: YAML joins this line":  {"dir: /srv\n  app"},
		":3: notes_dir: YAML takes a ~":  {"notes_dir: ~"},
		":3: lock: This key does not":    {"lock: true"},
		":3: channel: YAML takes the #":  {"channel: #general"},
		":3: max_cost: The point may":    {"max_cost: 1.500"},
		":3: max_cost: Write an amount":  {"max_cost: 1e3", "max_cost: 0x10"},
		":3: timeout: \"1:30\" is not":   {"timeout: 1:30"},
		":3: hours: One of these times":  {"hours: 9-5\nmailbox: true", "hours: 7-11pm\nmailbox: true"},
	} {
		for _, lines := range cases {
			assertOneProblem(t, inJob(lines), want)
		}
	}
	for text, want := range map[string]string{
		"retention:\n  logs: 3M":                     ":2: logs: The unit may mean minutes or months",
		"retention: {history: 6m}":                   "6min for minutes, or 180d for months",
		"retention: {logs: 3 months}":                "such as 90d",
		"jobs: {a: {prompt: Fix #12}}":               ":1: YAML takes the #",
		"data_dir: ~":                                ":1: data_dir: YAML takes a ~",
		"quiet_hours: 11-7":                          ":1: quiet_hours: One of these times",
		"budget: {per_day: 12,50}":                   ":1: per_day: Inside { }, a comma",
		"jobs: {a: {prompt: Fix it, then test}}":     ":1: prompt: Inside { }, a comma",
		"agents: {claude: {env: {NO_PROXY: a,b}}}":   ":1: NO_PROXY: Inside { }, a comma",
		"agents: {claude: {env: {A: null}}}":         ":1: A: YAML takes null",
		"agents: {claude: {env: {PATH: /x:$PATH}}}":  ":1: PATH: A variable is written",
		"agents: {claude: {args: --effort high}}":    ":1: args: This would be passed as one",
		"agents: {claude: {args: [--effort high]}}":  ":1: args: This would be passed as one",
		"agents: {claude: {args: [--tools, A,B]}}":   ":1: args: Inside [ ], a comma",
		"agents: {claude: {command: npx claude}}":    ":1: command: Write only the program",
		"telegram:\n  token: $TELEGRAM_BOT_TOKEN":    ":2: token: A variable is written",
		"notifiers:\n email:\n  password: abc #def":  ":3: password: YAML takes the #",
		"notifiers:\n email:\n  password: &hunter22": ":3: password: YAML takes a first word",
		"notifiers:\n email:\n  password: !hunter22": ":3: password: YAML takes a !",
	} {
		assertOneProblem(t, text, want)
	}
}

func TestASyntaxErrorIsOnTheLineThatCausesIt(t *testing.T) {
	const around = "dir: .\nlock: a\nmodel: b\n%s\ntimeout: 1h\nwindow: 2h\nwake: true"
	for typed, want := range map[string]string{
		`deny: "Bash(a:*)", "Bash(b:*)"`: ":6: This is not one rule",
		"if: [ -f a ] && [ -f b ]":       ":6: YAML takes [ ] for a list",
		"prompt: [urgent] Fix it":        ":6: Not valid YAML",
		`prompt: "Fix" it`:               ":6: Not valid YAML",
		"run:\n  - a\n  - b\n  ask: c":   ":9: Not valid YAML",
	} {
		assertOneProblem(t, inJob(fmt.Sprintf(around, typed)), want)
	}
}

func TestASecretThatWouldBeCutIsRefusedOnceUsed(t *testing.T) {
	const text = "telegram:\n  token: ${BOT}"
	for _, typed := range []string{`pa$SWORD`, `"pa$5word"`, `pass #word`, `"pass\word"`} {
		secrets := "# mine\nKEY='a\nb'\nBOT=" + typed + "\n"
		assertOneProblem(t, text, "secrets.env:4: BOT: A $, a #", "secrets.env", secrets)
		assert.Empty(t, mustLoad(t, "", "secrets.env", secrets).Warnings)
	}
	assertOneProblem(t, "", "Each line must read NAME=value", "secrets.env", "A=b\nforgotten")
	for typed, want := range map[string]string{
		`'pa$SWORD #1'`: "pa$SWORD #1", `${ID}:x # the $BOT`: "42:x", `"a\$B\\c"`: `a$B\c`, "a#b\uFFFD": "a#b\uFFFD",
	} {
		assert.Equal(t, want, mustLoad(t, text, "secrets.env", "ID=42\nBOT="+typed).Chats[0].Tokens["token"], typed)
	}
}

func TestTheReplacementCharacterIsText(t *testing.T) {
	const prompt = "Mend each \uFFFD."
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(prompt)
	require.NoError(t, err)
	for _, saved := range []string{prompt, "\uFEFF" + prompt, wide} {
		assert.Equal(t, prompt, mustLoad(t, inJob("prompt_file: p.md"), "p.md", saved).Jobs[0].Steps[0].Prompt)
	}
	for _, saved := range []string{prompt + "\xe9", "\uFEFF" + prompt + "\xe9", wide + "\x00\xd8"} {
		assertOneProblem(t, inJob("prompt_file: p.md"), "is not Unicode text", "p.md", saved)
	}
}

func TestAPromptFileThatCannotBeReadFailsOnlyItsJob(t *testing.T) {
	path := folderWith(t, "empty.md", "\n", "config.yaml", `
jobs:
  missing: {schedule: @daily, prompt_file: absent.md}
  empty: {steps: [{run: ls}, {prompt_file: empty.md}]}
  fine: {run: ls}
`)
	cfg, err := config.LoadToServe(path, bundled.Types())
	require.NoError(t, err)
	assert.Len(t, cfg.Unreadable, 2)
	assert.Contains(t, cfg.Jobs[0].Fault.Error(), "absent.md")
	assert.Contains(t, cfg.Jobs[1].Fault.Error(), "empty.md")
	assert.Zero(t, cfg.Jobs[2].Fault)

	_, err = config.Load(path, bundled.Types(), config.Options{NeedSecrets: true})
	assert.ErrorContains(t, err, ":3: prompt_file: "+filepath.Join(filepath.Dir(path), "absent.md")+" does not exist")

	require.NoError(t, os.WriteFile(path, []byte("brief: absent.md"), 0o600))
	cfg, err = cfg.Reload()
	require.NoError(t, err)
	assert.Contains(t, cfg.BriefFault.Error(), "absent.md")
}
