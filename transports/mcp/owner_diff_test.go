package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

func TestTheAssistantReadsALongDiffInPartsAndWithoutSecrets(t *testing.T) {
	const secret = "hunter2-hunter2"
	repo := gittest.New(t)
	repo.Write("draft", strings.Repeat("日本語のテキスト\n", 4000)+secret+"\n")
	repo.Commit("README", "Begin")
	job := fmt.Sprintf("jobs: {fixer: {dir: %q, land: review, run: cp %s/draft new}}", repo.Dir, repo.Dir)
	d := startDaemon(t, job, hosttest.Environ(t), func(cfg *config.Config) { cfg.Secrets = []string{secret} })
	d.runUntil("fixer", core.RunDone)
	session := ownerSession(t, d.socket)
	changes := record[[]api.Change](t, session, "list_changes", `{}`)
	require.Len(t, changes, 1)
	assert.Equal(t, core.ChangeWaiting, changes[0].Status)

	var parts []string
	for offset := 0; offset > 0 || parts == nil; {
		part := record[struct {
			Diff string `json:"diff"`
			Next int    `json:"next_offset"`
		}](t, session, "change_diff", fmt.Sprintf(`{"id": "1", "offset": %d}`, offset))
		parts, offset = append(parts, part.Diff), part.Next
	}
	owners := string(apitest.Call(t, d.api, api.GetDiff, api.ChangeRef{ID: "1"}).Patch())
	assert.Contains(t, owners, secret)
	assert.Len(t, parts, 3)
	assert.Equal(t, strings.ReplaceAll(owners, secret, config.Masked), strings.Join(parts, ""))
}
