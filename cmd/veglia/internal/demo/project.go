package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// The night's jobs.
const (
	fixer   = "fixer"
	updater = "updater"
	backup  = "backup"
)

// configText is the demo's config. The scripted agent replaces the default one, and a job's model
// chooses its script. It is Veglia's own code, so it needs no sandbox, and the demo is the same on every machine.
const configText = `
language: %s
data_dir: data
sandbox: off
report: {at: "07:30", prose: off}
jobs:
  fixer:
    schedule: daily 02:00
    model: fixer
    dir: shop
    prompt: Fix the oldest open bug.
    allow: ["Bash(git commit:*)"]
  updater:
    schedule: daily 03:00
    model: updater
    dir: shop
    prompt: Bring the dependencies up to date.
  backup:
    schedule: daily 04:00
    dir: shop
    run:
      - git push ../backup-disk main
`

const (
	cartFile  = "cart.js"
	buggyCart = "export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n"
	fixedCart = "export function total(items) {\n" +
		"  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);\n}\n"
)

// prepare makes a small project with a bug, and the config of its night.
func prepare(ctx context.Context, folder, language string) (*config.Config, error) {
	project := filepath.Join(folder, "shop")
	if err := os.Mkdir(project, 0o700); err != nil {
		return nil, err
	}
	for name, text := range map[string]string{
		cartFile:       buggyCart,
		"BUGS.md":      "- Two of the same item cost as much as one.\n",
		"package.json": `{"dependencies": {"left-pad": "1.0.0"}}` + "\n",
	} {
		if err := os.WriteFile(filepath.Join(project, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	for _, args := range [][]string{
		{"init", "-q"}, {"symbolic-ref", "HEAD", "refs/heads/main"}, {"add", "."}, {"commit", "-qm", "Open the shop"},
	} {
		if output, err := git(ctx, project, args...); err != nil {
			return nil, core.Say("demo.no_git").With("Error", fmt.Sprint(err, " ", output))
		}
	}

	cfg, err := config.Parse(filepath.Join(folder, "config.yaml"), fmt.Appendf(nil, configText, language),
		bundled.Types(), config.Options{})
	if err != nil {
		return nil, err
	}
	name := cfg.Types().DefaultAgent
	cfg.Agents[name] = core.Profile{Plugin: core.Plugin{Name: name, Type: AgentType}}
	return cfg, nil
}

// git runs with nothing of the user's own set-up: no name, hooks or signing key.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	identity := []string{"-c", "user.name=Veglia demo", "-c", "user.email=demo@example.org"}
	command := exec.CommandContext(ctx, "git", append(identity, args...)...)
	command.Dir = dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	output, err := command.CombinedOutput()
	return string(output), err
}
