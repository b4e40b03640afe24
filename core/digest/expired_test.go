package digest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

func refused(command string, rules ...string) core.Request {
	return core.Request{
		Action: bash(command), Outcome: core.Expired, Rules: rules,
		Grant: &core.GrantScope{Tool: core.ToolBash, Exact: command},
	}
}

func labels(message core.Message) (all []string) {
	for _, button := range slices.Concat(message.Buttons...) {
		all = append(all, button.Label)
	}
	return all
}

func TestOnlyWhatALineShowsWholeIsAllowedFromIt(t *testing.T) {
	f := newFixture(t)
	run := f.run("20:00-21:00", core.Run{Job: "fixer"})
	elsewhere, serious, edit := refused("make c"), refused("sudo make"), refused("")
	// A request from an earlier release looks the same, in whatever folder it started.
	elsewhere.Action.Dir, serious.Serious, serious.Grant = "/other", true, nil
	edit.Action = core.Action{Tool: core.ToolEdit, Paths: []string{"a.md"}, Diff: "+a"}
	var ids []core.RequestID
	for i, request := range []core.Request{
		refused("make a"), refused(strings.Repeat("make ", 50)), elsewhere, serious, edit, refused("make b"),
	} {
		ids = append(ids, f.request(run, fmt.Sprint("20:", 10+i), request).ID)
	}
	report := f.report()
	message := f.render(digest.RenderText, report)
	assert.Equal(t, []string{
		"1. Allow and continue", "1. Always for this job", "2. Show the request", "3. Show the request",
		"4. Allow and continue", "5. Allow and continue", "5. Show the request", "5. Always for this job",
		"6. Allow and continue", "6. Always for this job", "7. Allow all and continue",
	}, labels(message)[:11])
	assert.Contains(t, message.Text(), "7. fixer · requests 1, 6 are of one run")

	f.request(run, "20:50", refused("make later"))
	all := slices.Concat(message.Buttons...)[10].Press
	f.write(func(tx *core.Tx) {
		assert.Equal(t, []core.RequestID{ids[0], ids[5]}, digest.AllowedTogether(tx, report, all.Detail))
		assert.Empty(t, digest.AllowedTogether(tx, report, "999"))
	})
}

func TestAlwaysGivesWayWhenAReportHasTooManyButtons(t *testing.T) {
	f := newFixture(t)
	run := f.run("20:00-21:00", core.Run{Job: "fixer"})
	for i := range 20 {
		f.request(run, fmt.Sprint("20:", 10+i), refused(fmt.Sprint("gh issue view ", i), "Bash(gh issue view:*)"))
	}
	report := f.report()
	main, details := labels(f.render(digest.RenderText, report)), labels(f.render(digest.RenderDetails, report))
	assert.Len(t, main, 25)
	assert.LessOrEqual(t, len(details), 25)
	assert.Subset(t, main, []string{"20. Allow and continue", "21. Allow all and continue", "22. Add this rule"})
	assert.Contains(t, details, "3. Always for this job")
}

func TestAReportStopsOfferingWhatTheOwnerHasSinceRefused(t *testing.T) {
	const rule = "Bash(npm run db:*)"
	f := newFixture(t)
	run := f.run("20:00-21:00", core.Run{Job: "fixer"})
	seed := f.request(run, "20:10", refused("npm run db:seed", rule))
	f.request(run, "20:11", refused("npm run db:check", rule))
	report := f.report()
	offered := labels(f.render(digest.RenderText, report))
	require.Subset(t, offered, []string{"1. Allow and continue", "4. Add this rule"})

	denied := refused("npm run db:drop", rule)
	denied.Outcome = core.Denied
	f.request(run, "20:12", denied)
	f.write(func(tx *core.Tx) { tx.AddGrant(core.Grant{Job: "fixer", Scope: *seed.Grant, Forbids: true}) })
	message := f.render(digest.RenderText, report)
	assert.NotContains(t, labels(message), "1. Allow and continue")
	assert.NotContains(t, labels(message), "4. Add this rule")
	assert.Contains(t, message.Text(), "(20:10), no answer → Never")
}
