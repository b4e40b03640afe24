package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge/forgetest"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func TestANightEndsInAPullRequest(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *forgetest.Server{
		"Gitea":  forgetest.Gitea,
		"GitHub": func(tb testing.TB) *forgetest.Server { return forgetest.GitHub(tb).Server },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			repo := server.NewRepo(t)
			model := modeltest.Start(t,
				modeltest.Bash("echo broken >> README.md && git commit -qam 'Fix the login'"),
				useVeglia("notes", modeltest.Input{
					"in_brief": "The login works again.", "details": "Only for the next run.",
				}),
				modeltest.Say("Done."),
			).Route(failingTest,
				modeltest.Bash("sed -i s/broken/mended/ README.md && git commit -qam 'Mend the test'"),
				modeltest.Say("Mended."))
			night := nighttest.New(t, server.Config()+fixerOn(agenttest.Claude(t, model))+`
    allow: [`+gitRules+`]
    verify: sh test.sh
    land: pr`)
			pushed := night.Commit("test.sh", testScript, "Add the tests")
			night.Git("remote", "add", "origin", repo.CloneURL())
			night.Git("push", "-qu", "origin", "main")
			night.Commit("diary.txt", "private thoughts\n", "Keep a diary")
			before := night.Checkout()
			night.Start()
			night.Veglia("run", "fixer")

			night.WaitRuns("fixer", core.RunFailed, core.RunDone)
			change := night.WaitChanges("fixer", core.ChangeProposed)[0]
			pulls := repo.PullRequests()
			require.Len(t, pulls, 1)
			pull := pulls[0]
			assert.True(t, pull.IsOpen)
			assert.Equal(t, "main", pull.Base)
			assert.Equal(t, "Fix the login", pull.Title)
			assert.Regexp(t, `(?s)The login works again\..*passed.*sh test\.sh`, pull.Body)
			assert.NotContains(t, pull.Body, "Only for the next run.")
			assert.Equal(t, pull.Page, change.URL)
			assert.Contains(t, night.Veglia("report", "--now"), pull.Page)
			assert.False(t, model.Saw(server.Token))

			night.Git("fetch", "-q")
			assert.Equal(t, pushed, night.Git("rev-parse", "origin/main"))
			assert.Equal(t, "Mend the test\nFix the login",
				night.Git("log", "--format=%s", pushed+"..origin/"+pull.Branch))
			assert.Equal(t, before, night.Checkout())

			night.Veglia("changes", "undo", change.ID.String())
			assert.False(t, repo.PullRequests()[0].IsOpen)
		})
	}
}
