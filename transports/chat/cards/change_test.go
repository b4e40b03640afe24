package cards_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/discord"
)

func waitingChange() core.Change {
	return core.Change{
		Job: "fixer", Status: core.ChangeWaiting, Subject: "Round VAT per line",
		Verification: &core.Verification{Passed: true},
		Revision: core.Revision{
			Repository: "/code/app", Ref: "refs/veglia/12", Branch: "main", Remote: "origin", Base: "0", Head: "abc",
			CommitCount: 1, FileCount: 1, Added: 12, Removed: 9,
			Files: []core.ChangedFile{{Path: "tax.go", Added: 12, Removed: 9}},
		},
	}
}

// left stores a run with its change, and gives the notice of their result.
func (f fixture) left(run core.Run, change core.Change, land core.LandMode) core.Notice {
	storagetest.Write(f.T, f.store, func(tx *core.Tx) {
		definition := core.Definition{ID: core.DefinitionID("with " + land)}
		definition.Job.Copy.Land = land
		tx.Definitions().Put(definition)
		run.Job, run.Definition, run.Started, run.Ended = change.Job, definition.ID, night, night
		run = tx.AddRun(run)
		run.Change, change.ID, change.Run = core.ChangeID(run.ID), core.ChangeID(run.ID), run.ID
		tx.Runs().Put(run)
		tx.Changes().Put(change)
	})
	return core.Notice{Kind: core.ResultNotice, Job: run.Job, Run: run.ID, Change: change.ID}
}

func (f fixture) changeCards() (messages []core.Message) {
	done := core.Run{Status: core.RunDone, Summary: "Invoices add up now."}
	sensitive, failed, proposed, discarded := waitingChange(), waitingChange(), waitingChange(), waitingChange()
	sensitive.Revision.Files = slices.Insert(sensitive.Revision.Files, 0,
		core.ChangedFile{Path: ".envrc", Added: 1, Sensitive: core.RunsLater})
	sensitive.Revision.Files[1].OldPath = "vat.go"
	sensitive.Revision.FileCount, sensitive.Revision.CommitCount, sensitive.Revision.Uncommitted = 9, 2, 1
	sensitive.Reason = core.Say("change.sensitive").With("Files", ".envrc")
	failed.Reason = core.Say("landing.verify_failed").With("Command", "go test ./...")
	failed.Verification = &core.Verification{Failing: "--- FAIL: TestVAT\n    tax_test.go:12: got 101, want 100"}
	proposed.Status = core.ChangeProposed
	proposed.Landed.Proposal = &core.Proposal{Number: 88, Page: "https://forge.example/app/pull/88"}
	discarded.Status = core.ChangeDiscarded
	for _, notice := range []core.Notice{
		f.left(done, waitingChange(), core.LandReview),
		f.left(done, sensitive, core.LandPR),
		f.left(core.Run{Status: core.RunFailed, Reason: failed.Reason}, failed, core.LandPush),
		{Kind: core.ResultNotice, Change: f.left(done, proposed, core.LandPR).Change},
		{Kind: core.ReplyNotice, Change: f.left(done, discarded, core.LandReview).Change},
	} {
		messages = append(messages, f.render(notice))
	}
	return messages
}

func TestAChangesCardAndItsDiffAreOneMessageWhateverTheyHold(t *testing.T) {
	f := newFixture(t, "fr")
	chat := discord.New(config.Chat{}, f.store, f.Clock)
	for _, unit := range []string{"*_", "```", "🌙", "\x00", "- a\n", "<@1> ", "\xff"} {
		for _, length := range []int{30, 150, 600, 5000} {
			text := strings.Repeat(unit, length)
			phrase := core.Say("card.reason").With("Why", text)
			change := waitingChange()
			change.Job, change.Host, change.Subject, change.Note = strings.Repeat("x_", 20), text, text, text
			change.Reason, change.Troubles = phrase, slices.Repeat([]core.Phrase{phrase}, 9)
			change.Verification = &core.Verification{Failing: text}
			change.Landed.Proposal = &core.Proposal{Page: "https://forge.example/" + strings.Repeat("a", 200)}
			change.Revision.Branch, change.Revision.OtherRefs, change.Revision.FileCount = text, []string{text}, 100
			change.Revision.Files = slices.Repeat(
				[]core.ChangedFile{{Path: text, OldPath: text, Sensitive: core.NotAllowed}}, 9)
			run := core.Run{Status: core.RunFailed, Name: text, Summary: text, Troubles: change.Troubles}
			run.Reason = core.Say("card.why").With("Why", text)

			result := f.left(run, change, core.LandMerge)
			page := storagetest.Read(t, f.store, func(tx *core.Tx) core.Message {
				sheet := cards.NewSheet(tx, f.Live, f.Clock)
				diff := core.Diff{Files: []core.FileDiff{{Path: text, Patch: []byte(text)}}, LeftOut: 2}
				whole := api.Diff{ID: result.Change, Revision: strings.Repeat("a", 64), Diff: diff}
				sheet.DiffPage(whole, cards.DiffPosition{File: -1, Page: 1 << 30})
				return sheet.Message
			})
			own := f.render(core.Notice{Kind: core.ResultNotice, Change: result.Change})
			for name, message := range map[string]core.Message{"result": f.render(result), "own": own, "page": page} {
				assert.Equal(t, 1, len(chat.Split(message)), "%s with %d of %q", name, length, unit)
				assert.LessOrEqual(t, len(message.Buttons), cards.MaxRows)
			}
		}
	}
}

func TestADiffShowsWhatOnlyItsHeaderTells(t *testing.T) {
	f := newFixture(t, "en")
	id := f.left(core.Run{Status: core.RunDone}, waitingChange(), core.LandReview).Change
	const names = "--- a/a\n+++ b/a\n"
	for _, c := range []struct{ kept, dropped, hunk string }{
		{kept: "old mode 100644\nnew mode 100755"},
		{kept: "similarity index 100%\nrename from a\nrename to b"},
		{"index 1..2 120000\n", names, "@@ -1 +1 @@\n-x\n+/etc"},
		{"", "index 1..2 100644\n" + names, "@@ -1 +1 @@\n--- text\n+++ also text"},
	} {
		patch, want := c.kept+c.dropped+c.hunk+"\n", c.kept+c.hunk
		page := storagetest.Read(t, f.store, func(tx *core.Tx) core.Message {
			sheet := cards.NewSheet(tx, f.Live, f.Clock)
			file := core.FileDiff{Path: "a", Patch: []byte("diff --git a/a b/a\n" + patch)}
			sheet.DiffPage(api.Diff{ID: id, Diff: core.Diff{Files: []core.FileDiff{file}}}, cards.DiffPosition{})
			return sheet.Message
		})
		assert.Equal(t, want, page.Blocks[2].Text())
	}
}
