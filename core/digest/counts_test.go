package digest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func hundredFiles(folder string) (names []string) {
	for i := range 100 {
		names = append(names, fmt.Sprintf("%s/%03d", folder, i))
	}
	return names
}

func TestUncommittedFilesAreCountedBeyondThoseThatRunsName(t *testing.T) {
	left := func(folder string, counts core.FileCounts) *core.GitFacts {
		return &core.GitFacts{Modified: hundredFiles(folder), FileCounts: &counts}
	}
	first := left("a", core.FileCounts{Modified: 500, Added: 500, InCheckout: 502})
	for name, c := range map[string]struct {
		later *core.GitFacts
		want  string
	}{
		"no later change": {&core.GitFacts{}, "500 files"},
		"the same again":  {left("a", core.FileCounts{Modified: 500, InCheckout: 502}), "500 files"},
		"others as well":  {left("b", core.FileCounts{Modified: 200, Added: 200, InCheckout: 702}), "700 files"},
		"some committed": {
			&core.GitFacts{Cleared: hundredFiles("a"), FileCounts: &core.FileCounts{Cleared: 300, InCheckout: 202}},
			"200 files",
		},
		"all committed": {
			&core.GitFacts{Cleared: hundredFiles("a"), FileCounts: &core.FileCounts{Cleared: 500, InCheckout: 2}},
			"nothing is broken",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.run("20:00-20:10", core.Run{Job: "lint", Git: first})
			f.run("21:00-21:10", core.Run{Job: "lint", Git: c.later})
			text := f.text()
			assert.Contains(t, text, c.want)
			assert.NotContains(t, text, "()")
		})
	}
}

func TestCommitsAreCountedBeyondThoseThatRunsName(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "sent", Git: &core.GitFacts{
		Commits: []core.Commit{pushed("aaaaaaa", "Last")}, EarlierCommits: 149,
	}})
	f.run("21:00-21:10", core.Run{Job: "kept", Git: &core.GitFacts{
		Commits: []core.Commit{{Hash: "bbbbbbb", Unpushed: true}}, EarlierCommits: 249, EarlierUnpushed: 249,
	}})
	text := f.text()
	assert.Regexp(t, "sent.*150", text)
	assert.Regexp(t, "kept.*250", text)
}

func TestCommandsKeepTheirErrorLineWhateverTheirProfileIsCalled(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:01", core.Run{
		Job: "build", Agent: "only-on-the-worker", RanCommands: true, Status: core.RunFailed,
		Summary: "compiling\n__init__.py:3: error: <module> is missing\nstopped",
	})
	assert.Contains(t, f.text(), "“__init__.py:3: error: <module> is missing”")
}
