package config_test

import (
	"io/fs"
	"os"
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

func draftOf(t *testing.T, text string) *config.Draft {
	t.Helper()
	draft, err := config.NewDraft(filepath.Join(t.TempDir(), "config.yaml"), []byte(text), bundled.Types())
	require.NoError(t, err)
	return draft
}

func inEnglish(err error) string { return locales.For(core.Preferences{}).Error(err) }

func TestAnEditChangesOnlyTheLinesOfItsValue(t *testing.T) {
	text := func(text string) config.Tree { return config.Tree{Text: text} }
	for name, test := range map[string]struct {
		before, key string
		value       config.Tree
		after       string
	}{
		"aligned, with a comment": {
			"jobs:\n  a:\n    schedule:   daily 02:00    # at night\n    run: ls\n", "a.schedule", text("0 3 * * 1-5"),
			"jobs:\n  a:\n    schedule:   0 3 * * 1-5    # at night\n    run: ls\n",
		},
		"a shorthand": {
			"jobs:\n  a: {schedule: @daily, run: ls}", "a.schedule", text("@weekly"),
			"jobs:\n  a: {schedule: '@weekly', run: ls}",
		},
		"a number that is part of the prompt": {
			"jobs:\n  a:\n    prompt: Fix issue #12  # urgent\n", "a.prompt", text("Fix #13"),
			"jobs:\n  a:\n    prompt: 'Fix #13'  # urgent\n",
		},
		"a negated command": {
			"jobs:\n  a:\n    if: ! test -f STOP\n    run: ls\n", "a.if", text("test -f GO"),
			"jobs:\n  a:\n    if: test -f GO\n    run: ls\n",
		},
		"lines in place of a line, in CRLF": {
			"jobs:\r\n  a:\r\n    prompt: Fix.  # why\r\n    model: x\n", "a.prompt", text("One.\n\n# Two."),
			"jobs:\r\n  a:\r\n    prompt: |  # why\r\n      One.\r\n\r\n      # Two.\r\n    model: x\n",
		},
		"a line in place of lines": {
			"jobs:\n  a:\n    prompt: >-  # why\n      One\n      two.\n\n  b: {run: ls}\n", "a.prompt", text("Go."),
			"jobs:\n  a:\n    prompt: Go.  # why\n\n  b: {run: ls}\n",
		},
		"a line that looks like a key": {
			"jobs:\n  a:\n    prompt: Go.\n", "a.prompt", text("Set it to\ntimeout: 5m"),
			"jobs:\n  a:\n    prompt: \"Set it to\\ntimeout: 5m\"\n",
		},
		"a new key": {
			"jobs:\n    a:\n        run: ls\n    # about b\n    b: {run: ls}\n", "a.sandbox.ports", config.List("80"),
			"jobs:\n    a:\n        run: ls\n        sandbox:\n          ports: [80]\n" +
				"    # about b\n    b: {run: ls}\n",
		},
		"a key that was merged in": {
			"jobs:\n  a: &a {run: ls, retry: 1}\n  b:\n    <<: *a\n", "b.retry", text("2"),
			"jobs:\n  a: &a {run: ls, retry: 1}\n  b:\n    <<: *a\n    retry: 2\n",
		},
		"items with comments": {
			"jobs:\n  a:\n    allow:\n    - Edit  # e\n    - Local  # l\n", "a.allow",
			config.List("Local", "Bash(ls:*)"),
			"jobs:\n  a:\n    allow:\n    # e\n    - Local  # l\n    - 'Bash(ls:*)'\n",
		},
		"brackets over several lines": {
			"jobs:\n  a:\n    allow: [\n      Edit  # e\n    ]\n", "a.allow", config.List("Edit", "Local"),
			"jobs:\n  a:\n    allow: [\n      Edit,  # e\n      Local\n    ]\n",
		},
		"a step": {
			"jobs:\n  a:\n    steps:\n      - prompt: One\n      - run: ls\n", "a.steps.1.model", text("small"),
			"jobs:\n  a:\n    steps:\n      - prompt: One\n        model: small\n      - run: ls\n",
		},
		"the first job, with a byte order mark": {
			"\ufeffjobs: {}  # none\n", "a.run", text("ls"), "\ufeffjobs:  # none\n  a:\n    run: ls\n",
		},
		"a file of comments": {"# Mine\n", "a.run", text("ls"), "# Mine\njobs:\n  a:\n    run: ls\n"},
	} {
		t.Run(name, func(t *testing.T) {
			draft := draftOf(t, test.before)
			require.NoError(t, draft.Set(strings.Split("jobs."+test.key, "."), test.value))
			assert.Equal(t, test.after, string(draft.Bytes()))
			_, err := draft.Load()
			assert.NoError(t, err)
		})
	}
}

func TestAnEditThatAnAnchorWouldSpreadIsRefusedWithItsReason(t *testing.T) {
	const shared = "jobs:\n  a: &a {run: ls, retry: 1, deny: &d [Edit]}\n  b: {<<: *a}\n  c: {run: ls, deny: *d}\n"
	draft := draftOf(t, shared)
	assert.Contains(t, inEnglish(draft.Set(config.JobPath("a", "retry"), config.Tree{Text: "2"})),
		"a.retry is shared through a YAML anchor, and b.retry would change too")
	assert.Contains(t, inEnglish(draft.Remove(config.JobPath("b", "retry"))), "b.retry comes from a YAML anchor")
	assert.Contains(t, inEnglish(draft.RemoveJob("a")), "a has a YAML anchor that is used elsewhere")
	assert.Equal(t, shared, string(draft.Bytes()))
}

func TestADraftNeverOverwritesASaveThatWasMadeMeanwhile(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "real.yaml"), filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(target, []byte("jobs: {a: {run: ls}}\n"), 0o640))
	require.NoError(t, os.Symlink(target, link))
	edited := func() (*config.Config, *config.Draft) {
		cfg, err := config.Load(link, bundled.Types(), config.Options{})
		require.NoError(t, err)
		draft, err := cfg.Draft()
		require.NoError(t, err)
		require.NoError(t, draft.Set(config.JobPath("a", "retry"), config.Tree{Text: "1"}))
		return cfg, draft
	}
	content := func() string {
		data, err := os.ReadFile(target)
		require.NoError(t, err)
		return string(data)
	}

	cfg, draft := edited()
	require.NoError(t, os.WriteFile(target, []byte("jobs: {a: {run: id}}\n"), 0o640))
	require.ErrorIs(t, draft.Save(), config.ErrNotInForce)
	assert.Equal(t, "jobs: {a: {run: id}}\n", content())
	_, err := cfg.Draft()
	require.ErrorIs(t, err, config.ErrNotInForce)

	_, draft = edited()
	require.NoError(t, os.Chmod(target, 0o440))
	assert.Contains(t, inEnglish(draft.Save()), "must be able to write that file")
	require.NoError(t, os.Chmod(target, 0o640))
	require.NoError(t, draft.Save())
	assert.Equal(t, "jobs: {a: {run: id, retry: 1}}\n", content())
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
	left, err := os.ReadDir(filepath.Dir(target))
	require.NoError(t, err)
	assert.Len(t, left, 1)
}
