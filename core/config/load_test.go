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

// folderWith writes pairs of names and contents, and gives the path of the config beside them.
func folderWith(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return filepath.Join(folder, "config.yaml")
}

func mustLoad(t *testing.T, text string, files ...string) *config.Config {
	t.Helper()
	cfg, err := config.Parse(folderWith(t, files...), []byte(text), bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(t, err)
	return cfg
}

func TestDefaults(t *testing.T) {
	cfg := mustLoad(t, "jobs: {fixer: {prompt: Fix it.}}")
	assert.Equal(t, core.Preferences{Language: "en", Zone: time.Local, ReportAt: 450}, cfg.Preferences)
	assert.Equal(t, 8, cfg.MaxParallel)
	assert.Equal(t, &config.Prose{Agent: "claude", Model: "haiku", MaxCost: 0.5, Wait: 15 * time.Minute}, cfg.Prose)
	assert.Len(t, cfg.Agents, 3)
	assert.Subset(t, cfg.Protected.Private, []string{cfg.Path, cfg.SecretsFile(), cfg.DataDir, cfg.SocketPath()})
	assert.Equal(t, []*core.Job{{
		Name: "fixer", Zone: time.Local, Dir: filepath.Dir(cfg.Path), Notify: core.NotifyOnFailure,
		Steps:  []core.Step{{Agent: "claude", Prompt: "Fix it."}},
		Copy:   core.CopySettings{Private: true, Land: core.LandMerge},
		Window: 8 * time.Hour, Timeout: 2 * time.Hour, IdleTimeout: time.Hour,
		ApprovalTimeout: 30 * time.Minute, Wait: 4 * time.Hour, PauseAfter: 5,
	}}, cfg.Jobs)
}

func TestProseFollowsTheJobs(t *testing.T) {
	assert.Nil(t, mustLoad(t, "jobs: {a: {run: ls}}").Prose)
	assert.Nil(t, mustLoad(t, "report: {prose: off}\njobs: {a: {prompt: x}}").Prose)
	office := mustLoad(t, "agents: {office: {type: claude}}\njobs: {a: {agent: office, prompt: x}}")
	assert.Equal(t, "office", office.Prose.Agent)
	assert.Empty(t, mustLoad(t, "report: {prose: {agent: codex}}").Prose.Model)
}

func TestOnlyTheDefaultFileMayBeMissing(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("VEGLIA_CONFIG", "")
	cfg, err := config.Load(config.Locate(""), bundled.Types(), config.Options{})
	require.NoError(t, err)
	assert.Empty(t, cfg.Jobs)

	t.Setenv("VEGLIA_CONFIG", folderWith(t))
	_, err = config.Load(config.Locate(""), bundled.Types(), config.Options{})
	assert.ErrorContains(t, err, "No such file")
	assert.Equal(t, "flag.yaml", config.Locate("flag.yaml"))
}

func TestStepsAddToTheJobAndTheJobToTheTop(t *testing.T) {
	cfg := mustLoad(t, `
deny: [WebFetch]
jobs:
  team:
    model: opus
    deny: [WebSearch]
    steps:
      - {prompt: "Echo ${HOME}", deny: [Edit]}
      - {name: other, agent: codex, prompt: Mend, deny: [Write]}
      - run: [true, ask: make deploy]
`)
	denied := []core.Rule{{Text: "WebFetch", Source: "config.yaml:2"}, {Text: "WebSearch", Source: "config.yaml:6"}}
	with := func(rule ...core.Rule) core.Rules { return core.Rules{Deny: append(denied[:2:2], rule...)} }
	assert.Equal(t, []core.Step{
		{
			Name: "1", Agent: "claude", Model: "opus", Prompt: "Echo ${HOME}",
			Rules: with(core.Rule{Text: "Edit", Source: "config.yaml:8"}),
		},
		{Name: "other", Agent: "codex", Prompt: "Mend", Rules: with(core.Rule{Text: "Write", Source: "config.yaml:9"})},
		{
			Name: "3", Agent: "shell",
			Commands: []core.ShellCommand{{Line: "true"}, {Line: "make deploy", Ask: true}}, Rules: with(),
		},
	}, cfg.Jobs[0].Steps)
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	cfg := mustLoad(t, `
language: IT
quiet_hours: 10 pm to 7:00
approval_timeout: 0
budget:
  per_day: 12,50
report: {at: 7.30}
telegram: {token: abc, owners: 42, chat: -100}
discord: {token: abc, owners: [80351110224678912, "80351110224678912"]}
assistant: {listen: 9000, token: a-long-enough-token}
jobs:
  a: &usual {prompt: x, catch_up: yes, max_cost: $5, timeout: 1h30, topic: 3, notify: false}
  b: {<<: *usual, max_cost: 1}
`)
	assert.Equal(t, core.Preferences{
		Language: "it", Zone: time.Local, Quiet: core.Hours{From: 1320, To: 420}, ReportAt: 450,
	}, cfg.Preferences)
	assert.Equal(t, core.Dollars(12.5), cfg.DailyBudget)
	assert.Equal(t, []string{"42"}, cfg.Chat("telegram").Owners)
	assert.Equal(t, []string{"80351110224678912"}, cfg.Chat("discord").Owners)
	assert.Equal(t, "127.0.0.1:9000", cfg.Assistant.Listen)
	a, b := *cfg.Jobs[0], *cfg.Jobs[1]
	assert.Equal(t, []core.Address{{Service: "telegram", Chat: "-100", Topic: "3"}}, a.Chats)
	assert.Equal(t, []any{true, core.Dollars(5), 90 * time.Minute, time.Duration(0), core.NotifyNever},
		[]any{a.CatchUp, a.MaxCost, a.Timeout, a.ApprovalTimeout, a.Notify})
	a.Name, a.MaxCost = "b", 1
	assert.Equal(t, a, b)
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	const text, prompt = "jobs:\r\n  caffè:\r\n    prompt_file: p.md\r\n", "Perché?\r\nBecause.\r\n"
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8 with a mark": unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE":          unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE":          unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	} {
		saved := func(text string) string {
			encoded, err := encode(text)
			require.NoError(t, err)
			return encoded
		}
		cfg := mustLoad(t, saved(text+"heartbeat_url: ${BEAT}\r\n"),
			"p.md", saved(prompt), "secrets.env", saved("BEAT=http://localhost/x\r\n"))
		assert.Equal(t, "caffè", cfg.Jobs[0].Name, name)
		assert.Equal(t, "Perché?\nBecause.", cfg.Jobs[0].Steps[0].Prompt, name)
		assert.Equal(t, "http://localhost/x", cfg.HeartbeatURL, name)
	}
}

func TestAMissingFolderWarnsOnlyOnItsOwnMachine(t *testing.T) {
	cfg := mustLoad(t, `
host: Mini.local
jobs:
  away: {host: office, schedule: daily 1:00, dir: ~/absent, prompt_file: absent.md}
  here: {host: [office, mini], dir: absent, prompt: x}
`)
	require.Len(t, cfg.Warnings, 1)
	assert.Equal(t, 5, cfg.Warnings[0].Line)
	away, _ := cfg.Job("away")
	assert.Equal(t, "~/absent", away.WrittenDir)
}

func TestTheSocketFitsWhateverTheDataFolder(t *testing.T) {
	deep := filepath.Join(t.TempDir(), strings.Repeat("deep/", 40))
	one, other := &config.Config{DataDir: deep + "a"}, &config.Config{DataDir: deep + "b"}
	assert.LessOrEqual(t, len(one.SocketPath()), config.MaxSocketPath)
	assert.NotEqual(t, filepath.Dir(one.SocketPath()), filepath.Dir(other.SocketPath()))
	assert.Equal(t, filepath.Join("/data", "control", "socket"), (&config.Config{DataDir: "/data"}).SocketPath())
}

func TestTheOutlineSurvivesFaultsElsewhere(t *testing.T) {
	for _, text := range []string{
		"language: it\njobs:\n  a: [unclosed\n\tdata_dir: wrong\noops\ndata_dir: state # here\ntimezone: Nowhere\n",
		"# notes\n---\n'data_dir':\n  state\nlanguage: it\nunknown: 1",
		"{\nlanguage: it,\n  data_dir: state}",
		"  language: it\n  data_dir: state",
		"brief: &name state\nlanguage: it\ndata_dir: *name",
	} {
		path := folderWith(t, "config.yaml", text)
		cfg, err := config.LoadOutline(path)
		require.NoError(t, err, text)
		assert.Equal(t, filepath.Join(filepath.Dir(path), "state"), cfg.DataDir, text)
		assert.Equal(t, "it", cfg.Preferences.Language, text)
	}
	_, err := config.LoadOutline(folderWith(t, "config.yaml", "language: en\ndata_dir: [a, b]"))
	assert.ErrorContains(t, err, "config.yaml:2: data_dir")
}

func TestSuggest(t *testing.T) {
	known := []string{"fixer", "nightly-review", "Release", "if"}
	for typed, want := range map[string]string{
		"fxier": "fixer", "release": "Release", "review": "nightly-review", "backup": "", "x": "", "": "",
	} {
		assert.Equal(t, want, config.Suggest(typed, known), typed)
	}
}

func BenchmarkTenThousandJobs(b *testing.B) {
	text := []byte("deny: [\"Bash(git stash:*)\"]\njobs:\n")
	for i := range 10_000 {
		text = fmt.Appendf(text, "  job-%d:\n    schedule: daily %d:%02d\n    dir: .\n"+
			"    prompt: Look after part %[1]d.\n    allow: [Edit]\n", i, i/60%24, i%60)
	}
	path := filepath.Join(b.TempDir(), "config.yaml")
	for b.ReportAllocs(); b.Loop(); {
		_, err := config.Parse(path, text, bundled.Types(), config.Options{})
		require.NoError(b, err)
	}
}
