package digest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestAClaimedFixIsCheckedAgainstGit(t *testing.T) {
	local := core.Commit{Hash: "abcdef1234", Subject: "Mend it"}
	other := core.Commit{Hash: "1234567890", Subject: "Tidy"}
	for name, c := range map[string]struct {
		git                  *core.GitFacts
		named, section, want string
	}{
		"by hash": {made(other, local), "ABCDEF1", "Fixed", "• fixer · “It crashed” · commit: Mend it"},
		"by address": {
			made(pushed("abcdef1234", "Mend it")), "https://forge.example/shop/commit/abcdef1234",
			"Fixed", "• fixer · “It crashed” · commit: Mend it (https://forge.example/shop/commit/abcdef1234)",
		},
		"the only one":   {made(local), "", "Fixed", "• fixer · “It crashed” · commit: Mend it"},
		"one of several": {made(other, local), "", "Fixed", "• fixer · “It crashed”"},
		"another's": {
			made(other), "abcdef1",
			"Fixed", "• fixer · “It crashed” · ⚠️ names a commit that it did not make",
		},
		"none":          {made(), "abcdef1", "Failed", "• fixer · claims a fix, but made no commit · “It crashed”"},
		"no repository": {nil, "abcdef1", "Fixed", "• fixer · “It crashed” · not checked against git"},
		"unsure": {
			made(core.Commit{Hash: "abcdef1234", Subject: "Mend it", Unsure: true}), "",
			"Fixed", "• fixer · “It crashed” · commit: Mend it (may be someone else's work)",
		},
		"unpushed": {
			made(core.Commit{Hash: "abcdef1234", Subject: "Mend it", Unpushed: true}), "",
			"Failed", "• fixer · 1 commit not pushed: Mend it",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			run := f.run("20:00-20:10", core.Run{Job: "fixer", Git: c.git})
			f.notes(run, core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed", Commit: c.named}}})
			text := f.text()
			assert.Equal(t, c.want, section(text, c.section))
			assert.LessOrEqual(t, strings.Count(text, "Mend it"), 1)
		})
	}
}

func TestALaterStepMayCommitOrPushAnEarlierOnesWork(t *testing.T) {
	f := newFixture(t)
	first := f.run("20:00-20:10", core.Run{Job: "docs", Name: "writer", Steps: 2, Git: &core.GitFacts{
		Commits: []core.Commit{{Hash: "aaaaaaa", Subject: "Draft", Unpushed: true}}, Modified: []string{"guide.md"},
	}})
	f.notes(first, core.NoteParts{Fixed: []core.Fix{{Symptom: "A dead link", Commit: "bbbbbbb"}}})
	git := &core.GitFacts{
		Commits:    []core.Commit{pushed("bbbbbbb", "Mend the link")},
		AlsoPushed: []core.Commit{pushed("aaaaaaa", "Draft")},
		Cleared:    []string{"guide.md"},
	}
	f.run("20:10-20:20", core.Run{Job: "docs", Name: "reviewer", Squad: first.ID, Step: 1, Steps: 2, Git: git})
	text := f.text()
	assert.Contains(t, text, "nothing is broken")
	assert.Contains(t, text, "writer · done in 10 min · pushed: Draft (https://forge.example/shop/commit/aaaaaaa)")
	assert.Contains(t, section(text, "Fixed"), "Mend the link")
	assert.Equal(t, 1, strings.Count(text, "Mend the link"))
}

func TestFilesInASharedCheckoutAreFlaggedAsUncertain(t *testing.T) {
	f := newFixture(t)
	f.run("19:00-19:10", core.Run{Job: "early", Git: &core.GitFacts{Cleared: []string{"a/one.go"}}})
	f.run("20:00-20:10", core.Run{
		Job: "lint", Git: &core.GitFacts{Modified: []string{"a/one.go", "b/two.go"}, Unsure: true},
	})
	assert.Equal(t, "• lint · 2 files left uncommitted (one.go, two.go) · may be someone else's work",
		section(f.text(), "Failed"))
}
