package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

var checkout = os.DirFS("../..")

// eachPage visits the README and every page of the manual.
func eachPage(t *testing.T, visit func(name, text string)) {
	t.Helper()
	pages, err := fs.Glob(checkout, "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, name := range append(pages, "README.md") {
		text, err := fs.ReadFile(checkout, name)
		require.NoError(t, err)
		visit(name, strings.ReplaceAll(string(text), "\r\n", "\n"))
	}
}

func TestEveryConfigSampleInTheManualLoads(t *testing.T) {
	t.Parallel()
	sample := regexp.MustCompile("(?s)```yaml\n(.*?)```")
	textFile := regexp.MustCompile(`(?:prompt_file|brief): ([\w/.-]+)`)
	loaded := 0
	eachPage(t, func(name, text string) {
		for _, block := range sample.FindAllStringSubmatch(text, -1) {
			dir := t.TempDir()
			for _, named := range textFile.FindAllStringSubmatch(block[1], -1) {
				file := filepath.Join(dir, named[1])
				require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
				require.NoError(t, os.WriteFile(file, []byte("Some text."), 0o600))
			}
			_, err := config.Parse(filepath.Join(dir, "config.yaml"), []byte(block[1]),
				bundled.Types(), config.Options{})
			assert.NoError(t, err, "%s:\n%s", name, block[1])
			loaded++
		}
	})
	assert.NotZero(t, loaded)
}

// besidesLevel drops the warning that check adds, after the config's own, on a machine without the full sandbox.
func besidesLevel(t *testing.T, warnings []string) []string {
	if sandboxtest.Level(t) == core.LevelFull {
		return warnings
	}
	require.NotEmpty(t, warnings)
	assert.Contains(t, strings.ToLower(warnings[len(warnings)-1]), "sandbox")
	return warnings[:len(warnings)-1]
}

// A recipe is a section with one job, and a table of commands and their verdicts. The commands are only evaluated.
func TestEveryRecipeInTheManualGivesTheVerdictsThatItPromises(t *testing.T) {
	t.Parallel()
	page, err := fs.ReadFile(checkout, "docs/recipes.md")
	require.NoError(t, err)
	text := strings.ReplaceAll(string(page), "\r\n", "\n")
	sample := regexp.MustCompile("(?s)```yaml\n(jobs:\n  ([\\w-]+):.*?)```")
	row := regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(\\w+)` \\|")

	night := nighttest.New(t, "")
	night.Environ = append(night.Environ, "HOME="+night.Dir, "USERPROFILE="+night.Dir)
	night.WriteFile("code/app/src/cart.js", "const price = 1\n")
	night.Git("init", "-q", night.Path("code/app"))
	night.WriteFile("notes/meetings/monday.md", "A meeting.\n")

	evaluated := 0
	for section := range strings.SplitSeq(text, "\n## ") {
		recipe := sample.FindStringSubmatch(section)
		if recipe == nil {
			continue
		}
		job := recipe[2]
		night.WriteFile("recipe.yaml", recipe[1])
		checked := nighttest.JSON[struct{ Warnings []string }](night, "check", "--config", "recipe.yaml")
		assert.Empty(t, besidesLevel(t, checked.Warnings), job)
		for _, promise := range row.FindAllStringSubmatch(section, -1) {
			command, verdict := promise[1], promise[2]
			got := nighttest.JSON[struct{ Verdict, Reason string }](night,
				"policy", "check", "--config", "recipe.yaml", "--job", job, "--", command)
			if verdict == "allow" && strings.Contains(recipe[1], "Local") && sandboxtest.Level(t) != core.LevelFull {
				verdict = "ask"
			}
			assert.Equal(t, verdict, got.Verdict, "%s: %s: %s", job, command, got.Reason)
			evaluated++
		}
	}
	assert.NotZero(t, evaluated)
	assert.Equal(t, strings.Count(text, "\n| `"), evaluated, "every row of every table is evaluated")
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	eachPage(t, func(name, text string) {
		for _, parts := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := name, parts[2]
			if parts[1] != "" {
				target = path.Join(path.Dir(name), parts[1])
			}
			_, err := fs.Stat(checkout, target)
			if assert.NoError(t, err, "a link in %s", name) && anchor != "" {
				assert.Contains(t, anchorsOf(t, target), anchor, "a link from %s to %s", name, target)
			}
		}
	})
}

// anchorsOf spells a page's headings as links do.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	t.Helper()
	text, err := fs.ReadFile(checkout, page)
	require.NoError(t, err)
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(text), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
