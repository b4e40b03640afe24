package api_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// rig is the API on a real store and an engine whose loop does not run, so stored runs stay as they are.
type rig struct {
	*testing.T
	service *api.Service
	store   core.Store
}

const jobs = `
jobs:
  fixer: {prompt: Fix.}
  writer: {prompt: Write.}
  backup: {run: ls}
`

func newRig(t *testing.T, yaml string) *rig {
	store := storagetest.Open(t)
	return &rig{T: t, store: store, service: newService(t, store, yaml)}
}

func newService(t testing.TB, store core.Store, yaml string) *api.Service {
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte("data_dir: data\ntimezone: UTC\n"+yaml), 0o600))
	cfg, err := config.Load(path, bundled.Types(), config.Options{})
	require.NoError(t, err)
	live, now := config.NewLive(cfg), clock.New()
	troubles := trouble.New(now, live.Mask)
	e := engine.New(engine.Parts{
		Store: store, Live: live, Clock: now, Outbox: outbox.New(store, live, now, troubles),
		Local: func(core.Order) {}, Troubles: troubles,
	})
	return &api.Service{Engine: e, Live: live, Mailbox: e, Reload: live.Replace}
}

func (r *rig) addRun(run core.Run) core.RunID {
	storagetest.Write(r.T, r.store, func(tx *core.Tx) { run = tx.AddRun(run) })
	return run.ID
}

func must[In, Out any](r *rig, op api.Op[In, Out], input In) Out {
	r.Helper()
	return apitest.Call(r.T, r.service, op, input)
}

// refusal is the error of a call that must fail, in English.
func refusal[In, Out any](r *rig, op api.Op[In, Out], input In) string {
	r.Helper()
	_, err := op.Call(r.Context(), r.service, apitest.Owner, input)
	require.Error(r, err)
	return r.service.Printer().Error(err)
}

func TestEveryDeclaredOperationIsListedOnce(t *testing.T) {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var declared, listed []string
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if name, isOp := declaredName(node); isOp {
				declared = append(declared, name)
			}
		}
	}
	for _, operation := range api.Operations() {
		listed = append(listed, operation.Name())
	}
	assert.ElementsMatch(t, core.Unique(declared), listed)
	assert.Len(t, declared, len(listed), "two operations have one name")
}

func declaredName(node ast.Node) (string, bool) {
	call, isCall := node.(*ast.CallExpr)
	if !isCall || len(call.Args) != 3 {
		return "", false
	}
	function, isNamed := call.Fun.(*ast.Ident)
	name, isLiteral := call.Args[0].(*ast.BasicLit)
	if !isNamed || !isLiteral || !slices.Contains([]string{"query", "change", "compound"}, function.Name) {
		return "", false
	}
	return strings.Trim(name.Value, `"`), true
}

func TestTheAudienceHoldsWithoutTheSocket(t *testing.T) {
	r := newRig(t, jobs)
	for role, refusal := range map[api.Role]error{
		0: api.ErrOwnerOnly, api.AsJobCommand: api.ErrOwnerOnly, api.AsAssistant: core.Say("control.not_for_assistant"),
	} {
		grant := api.NewGrant{Job: "fixer", Rule: "Edit"}
		_, err := api.AddGrant.Call(t.Context(), r.service, api.Caller{Role: role}, grant)
		require.ErrorIs(t, err, refusal)
	}
	assert.Empty(t, must(r, api.ListGrants, api.Listing{}))
}

func TestOneJobsCostCountsOnlyTheDaysOnWhichItSpent(t *testing.T) {
	r := newRig(t, jobs)
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		for day, job := range []string{"fixer", "fixer", "writer", "writer"} {
			at := time.Date(2027, time.March, day+1, 2, 0, 0, 0, time.UTC)
			tx.Charge(core.LedgerEntry{At: at, Job: job, Cost: core.Cost{Dollars: 1}})
		}
	})
	days := func(listing api.Listing) (days []core.Day) {
		for _, spending := range must(r, api.ListCosts, listing) {
			days = append(days, spending.Day)
		}
		return days
	}
	assert.Equal(t, []core.Day{"2027-03-02"}, days(api.Listing{Job: "FIXER", Limit: 1}))
	assert.Equal(t, []core.Day{"2027-03-03", "2027-03-02"}, days(api.Listing{Skip: 1, Limit: 2}))
}

func TestSettingsChangeWholeOrNotAtAll(t *testing.T) {
	r := newRig(t, "quiet_hours: 22:00-07:00\n"+jobs)
	halfValid := api.SettingsChange{QuietHours: "off", ReportAt: "25:00"}
	assert.Contains(t, refusal(r, api.ChangeSettings, halfValid), "report_at")
	assert.Equal(t, "22:00–07:00", must(r, api.ChangeSettings, api.SettingsChange{}).QuietHours)

	changed := must(r, api.ChangeSettings, api.SettingsChange{QuietHours: "OFF", Language: "Italiano"})
	assert.Equal(t, "it", changed.Language)
	assert.Empty(t, changed.QuietHours)
	assert.Equal(t, api.FileSettings{Language: new("en"), QuietHours: new("22:00–07:00")}, changed.InFile)

	reset := must(r, api.ChangeSettings, api.SettingsChange{QuietHours: api.Reset})
	assert.Equal(t, "22:00–07:00", reset.QuietHours)
	assert.Equal(t, api.FileSettings{Language: new("en")}, reset.InFile)
}

func TestTheJournalDescribesEveryKindOfEventEvenWhenItsRunHasExpired(t *testing.T) {
	r := newRig(t, jobs)
	text := core.Say("skip.paused")
	want := map[core.EventKind]string{
		core.RunStarted:     "the run started",
		core.RunEnded:       "the run ended",
		core.FollowUpSet:    "a follow-up was set",
		core.RequestOpened:  "request abc opened",
		core.RequestSettled: "request abc settled",
		core.ActionDenied:   "a rule denied an action: it was paused",
		core.NoticeHeld:     "quiet hours held a notice: it was paused",
		core.NoticeSetAside: "a notice was rejected and set aside: it was paused",
		core.Trouble:        "it was paused",
		core.OwnerActed:     "it was paused",
	}
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		for kind := range want {
			tx.Record(core.Event{Kind: kind, Job: "fixer", Run: 9, Request: "abc", Text: text})
		}
	})
	got := map[core.EventKind]string{}
	for _, event := range must(r, api.ListJournal, api.JournalListing{}) {
		got[event.Kind] = event.Text
	}
	assert.Equal(t, want, got)
	assert.Empty(t, must(r, api.ListJournal, api.JournalListing{Listing: api.Listing{Job: "writer"}}))
}

func TestTheJournalKeepsNoSecretOfARuleThatTheOwnerTyped(t *testing.T) {
	r := newRig(t, jobs)
	r.service.Live.Current().Secrets = []string{"hunter2-hunter2"}
	must(r, api.AddGrant, api.NewGrant{Job: "fixer", Rule: "Bash(deploy --token hunter2-hunter2)"})
	must(r, api.RevokeGrant, "1")

	events := must(r, api.ListJournal, api.JournalListing{})
	require.Len(t, events, 2)
	for _, event := range events {
		assert.Contains(t, event.Text, "Bash(deploy --token "+config.Masked+")")
	}
}
