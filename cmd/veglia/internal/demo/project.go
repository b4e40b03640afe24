package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

const (
	cartFile  = "cart.js"
	buggyCart = "export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n"
	fixedCart = "export function total(items) {\n" +
		"  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);\n}\n"

	packageFile = "package.json"
	oldPackage  = `{"dependencies": {"left-pad": "1.0.0"}}` + "\n"
	newPackage  = `{"dependencies": {"left-pad": "1.3.0"}}` + "\n"

	// draftFile has the owner's unfinished work, which no job may commit or change.
	draftFile = "README.md"
)

// project is a small shop with a bug, in the demo's temporary folder.
type project struct {
	folder string
	// environ has the demo's folder as its home, so nothing of the user's own set-up applies: no hook, key or cache.
	environ []string
	hasGit  bool
}

func (p project) dir() string { return filepath.Join(p.folder, "shop") }

// newProject makes the shop. With git it is a repository, whose remote is a folder beside it.
func newProject(ctx context.Context, folder string) (project, error) {
	home := filepath.Join(folder, "home")
	p := project{folder: folder, environ: environWithHome(home)}
	for _, dir := range []string{home, p.dir()} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return p, err
		}
	}
	for name, text := range map[string]string{
		cartFile: buggyCart, packageFile: oldPackage, draftFile: "# The shop\n",
		"BUGS.md": "- Two of the same item cost as much as one.\n",
	} {
		if err := os.WriteFile(filepath.Join(p.dir(), name), []byte(text), 0o600); err != nil {
			return p, err
		}
	}
	// A Mac with no developer tools has a git that only fails.
	if _, err := p.git(ctx, "version"); err != nil {
		return p, context.Cause(ctx)
	}
	p.hasGit = true
	remote := filepath.Join(folder, "shop.git")
	for _, args := range [][]string{
		{"init", "-q"}, {"symbolic-ref", "HEAD", "refs/heads/main"},
		{"config", "user.name", "Veglia demo"}, {"config", "user.email", "demo@example.org"},
		{"add", "."}, {"commit", "-qm", "Open the shop"},
		{"init", "-q", "--bare", remote}, {"remote", "add", "origin", remote}, {"push", "-qu", "origin", "main"},
	} {
		if _, err := p.git(ctx, args...); err != nil {
			return p, err
		}
	}
	return p, os.WriteFile(filepath.Join(p.dir(), draftFile), []byte("# The shop\n\nWe sell\n"), 0o600)
}

func environWithHome(home string) []string {
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") || strings.HasPrefix(entry, "XDG_") || strings.HasPrefix(entry, "HOME=")
	})
	return append(environ, "HOME="+home, "GIT_CONFIG_NOSYSTEM=1")
}

// git runs in the owner's checkout.
func (p project) git(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir, command.Env = p.dir(), p.environ
	output, err := command.CombinedOutput()
	if err != nil {
		return "", core.Say("demo.git_failed").With("Error", fmt.Sprint(err, " ", string(output)))
	}
	return string(output), nil
}

// history is a terminal's text with the checkout's commits and its unfinished work.
func (p project) history(ctx context.Context) (text string, _ error) {
	for _, line := range []string{"log --oneline", "status --short"} {
		output, err := p.git(ctx, strings.Fields(line)...)
		if err != nil {
			return "", err
		}
		text += "$ git " + line + "\n" + output
	}
	return strings.TrimSuffix(text, "\n"), nil
}
