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

	"github.com/veglia-bot/veglia/core/config"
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
	sample, textFile := regexp.MustCompile("(?s)```yaml\n(.*?)```"), regexp.MustCompile(`(?:prompt_file|brief): ([\w/.-]+)`)
	loaded := 0
	eachPage(t, func(name, text string) {
		for _, block := range sample.FindAllStringSubmatch(text, -1) {
			dir := t.TempDir()
			for _, named := range textFile.FindAllStringSubmatch(block[1], -1) {
				file := filepath.Join(dir, named[1])
				require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
				require.NoError(t, os.WriteFile(file, []byte("Some text."), 0o600))
			}
			_, err := config.Parse(filepath.Join(dir, "config.yaml"), []byte(block[1]), config.Options{})
			assert.NoError(t, err, "%s:\n%s", name, block[1])
			loaded++
		}
	})
	assert.NotZero(t, loaded)
}

func TestEveryLinkInTheManualLeadsToAFile(t *testing.T) {
	t.Parallel()
	link := regexp.MustCompile(`\]\(([^):#]+)[#)]`)
	eachPage(t, func(name, text string) {
		for _, target := range link.FindAllStringSubmatch(text, -1) {
			_, err := fs.Stat(checkout, path.Join(path.Dir(name), target[1]))
			assert.NoError(t, err, "a link in %s", name)
		}
	})
}
