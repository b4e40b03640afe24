package demo

import (
	"fmt"
	"path/filepath"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/system/process"
)

// The night's jobs.
const (
	fixer   = "fixer"
	updater = "updater"
	backup  = "backup"
)

// configText is the demo's config. The scripted agent replaces the default one, and a job's model chooses its script.
const configText = `
language: %s
data_dir: data
report: {at: "07:30", prose: off}
%s
jobs:
  fixer:
    schedule: daily 02:00
    model: fixer
    dir: shop
    prompt: Fix the oldest open bug.
    %s
  updater:
    schedule: daily 03:00
    model: updater
    dir: shop
    prompt: Bring the dependencies up to date.
    %s
  backup:
    schedule: daily 04:00
    dir: shop
    run:
      - cp cart.js ../backup-disk/cart.js
`

// What configText has or lacks, depending on the machine.
const (
	inSandbox = "allow: [Local]"
	// noSandbox is safe on any machine, since the agent is Veglia's own code.
	noSandbox = "sandbox: off\n" + `allow: [Edit, "Bash(git commit:*)"]`
	noGit     = "sandbox: off\nallow: [Edit]"
	review    = "land: review"
	// verified stands in for a project's tests, with a check that needs only git. It fails until the bug is fixed.
	verified = review + "\n    verify: git grep -q quantity cart.js"
)

// configure gives the night's config, and the words that say how this machine plays it.
func configure(p project, language string) (*config.Config, core.Phrase, error) {
	if !p.hasGit {
		cfg, err := parse(p, language, noGit, "", "")
		return cfg, core.Say("demo.no_git"), err
	}
	cfg, err := parse(p, language, inSandbox, verified, review)
	if err != nil {
		return nil, core.Phrase{}, err
	}
	sandboxes := sandbox.New(config.NewLive(cfg), process.NewTracker(""), p.environ)
	level := sandboxes.Support().Level
	if err := sandboxes.Close(); err != nil || level == core.LevelFull {
		return cfg, core.Say("demo.sandbox"), err
	}
	cfg, err = parse(p, language, noSandbox, verified, review)
	return cfg, core.Say("demo.no_sandbox"), err
}

func parse(p project, language, rules, fixerKeys, updaterKeys string) (*config.Config, error) {
	text := fmt.Appendf(nil, configText, language, rules, fixerKeys, updaterKeys)
	cfg, err := config.Parse(filepath.Join(p.folder, "config.yaml"), text, bundled.Types(), config.Options{})
	if err != nil {
		return nil, err
	}
	name := cfg.Types().DefaultAgent
	cfg.Agents[name] = core.Profile{Plugin: core.Plugin{Name: name, Type: AgentType}}
	return cfg, nil
}
