package mcp_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/mcp"
)

const shellJobs = `
jobs:
  broken: {dir: work, run: ["exit 3"]}
  release: {dir: work, run: [{ask: "echo a && echo b"}]}
`

var ownerToolNames = []string{
	"squad_settings", "pause", "resume", "stopAll", "tasks_report",
	"show_job", "propose_job", "propose_edit", "list_edits",
	"status", "list_jobs", "list_runs", "list_tasks", "list_requests", "list_changes", "change_diff",
	"show_task", "open_ticket", "show_notes",
}

func record[Record any](t *testing.T, session *sdk.ClientSession, tool, arguments string) (record Record) {
	t.Helper()
	text, failed := use(t, session, tool, arguments)
	require.False(t, failed, text)
	require.NoError(t, json.Unmarshal([]byte(text), &record))
	return record
}

func TestTheOwnersToolsAreListedWithNoDaemonAndSaySo(t *testing.T) {
	session := ownerSession(t, filepath.Join(t.TempDir(), "none", "socket"))
	assert.ElementsMatch(t, ownerToolNames, toolNames(t, session))
	text, failed := use(t, session, "status", `{}`)
	assert.True(t, failed)
	assert.Contains(t, text, "veglia serve")
}

func TestPauseResumeAndSettings(t *testing.T) {
	d := startDaemon(t, shellJobs, hosttest.Environ(t))
	session := ownerSession(t, d.socket)
	for _, step := range [][3]string{
		{"pause", `{"job":"release"}`, `{"paused":false,"paused_jobs":["release"]}`},
		{"pause", `{}`, `{"paused":true,"paused_jobs":["release"]}`},
		{"resume", `{"job":"release"}`, `{"paused":true,"paused_jobs":[]}`},
		{"resume", `{}`, `{"paused":false,"paused_jobs":[]}`},
	} {
		text, _ := use(t, session, step[0], step[1])
		assert.JSONEq(t, step[2], text)
	}
	text, failed := use(t, session, "pause", `{"job":"relase"}`)
	assert.True(t, failed)
	assert.Contains(t, text, "release")

	changed := record[api.Settings](t, session, "squad_settings", `{"report_at":"8:15","quiet_hours":"23:00-6:30"}`)
	assert.Equal(t, []string{"08:15", "23:00–06:30"}, []string{changed.ReportAt, changed.QuietHours})
	text, failed = use(t, session, "squad_settings", `{"report_at":"9:00","quiet_hours":"late"}`)
	assert.True(t, failed)
	assert.Contains(t, text, "quiet_hours")
	assert.Equal(t, changed, record[api.Settings](t, session, "squad_settings", `{}`),
		"half of a bad call changes nothing")
	assert.Empty(t, record[api.Settings](t, session, "squad_settings", `{"quiet_hours":"off"}`).QuietHours)
}

func TestListingsTheReportAndStopAll(t *testing.T) {
	d := startDaemon(t, shellJobs, hosttest.Environ(t))
	session := ownerSession(t, d.socket)
	text, _ := use(t, session, "tasks_report", `{}`)
	assert.JSONEq(t, `{"report":null,"open_tasks":[]}`, text)

	d.runUntil("broken", core.RunFailed)
	d.runUntil("release", core.RunWaiting)
	_, err := d.ReportNow(core.Actor{})
	require.NoError(t, err)
	night := record[struct {
		Report api.Report
		Tasks  []api.Task `json:"open_tasks"`
	}](t, session, "tasks_report", `{}`)
	assert.Contains(t, night.Report.Text, "broken")
	assert.Len(t, night.Tasks, 1)
	assert.Empty(t, record[[]api.Task](t, session, "list_tasks", `{"job":"release"}`))
	assert.Len(t, record[[]api.Job](t, session, "list_jobs", `{}`), 2)
	assert.Len(t, record[[]api.Run](t, session, "list_runs", `{}`), 2)
	assert.Len(t, record[[]api.Run](t, session, "list_runs", `{"limit":1}`), 1)
	text, _ = use(t, session, "list_requests", `{}`)
	assert.Contains(t, text, `"echo a && echo b"`)

	assert.Equal(t, 1, record[api.Stopped](t, session, "stopAll", `{}`).Count)
	status := record[api.Status](t, session, "status", `{}`)
	assert.True(t, status.Paused)
	assert.Zero(t, status.Running+status.Pending)
	assert.Equal(t, core.RunStopped, record[[]api.Run](t, session, "list_runs", `{"job":"release"}`)[0].Status)
}

func TestARunIsRefusedEveryOwnersTool(t *testing.T) {
	d := startDaemon(t, shellJobs, hosttest.Environ(t))
	d.callersAreRuns.Store(true)
	session := ownerSession(t, d.socket)
	for _, tool := range ownerToolNames {
		text, failed := use(t, session, tool, `{}`)
		assert.True(t, failed, "%s gave %s", tool, text)
	}
	assert.False(t, d.pause().All)
}

// viaProxy sends a token, under a public host name as a tunnel would.
type viaProxy struct{ authorization string }

func (v viaProxy) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Host = "veglia.example.org"
	request.Header.Set("Authorization", v.authorization)
	return http.DefaultTransport.RoundTrip(request)
}

func TestOverHTTPOnlyTheTokenOpensTheTools(t *testing.T) {
	d := startDaemon(t, shellJobs, hosttest.Environ(t))
	client := control.NewAssistantClient(d.socket)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	assistant := config.Assistant{Listen: taken.Addr().String(), Token: "a-long-enough-token"}
	require.ErrorIs(t, mcp.ListenOwner(t.Context(), client, assistant), core.Say("mcp.cannot_listen"))
	require.NoError(t, taken.Close())

	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- mcp.ListenOwner(ctx, client, assistant) }()
	endpoint := "http://" + assistant.Listen + "/mcp"
	var session *sdk.ClientSession
	require.Eventually(t, func() bool {
		transport := &sdk.StreamableClientTransport{
			Endpoint: endpoint, HTTPClient: &http.Client{Transport: viaProxy{"Bearer " + assistant.Token}},
		}
		session, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		return err == nil
	}, time.Minute, 10*time.Millisecond)

	for _, wrong := range []string{"", "Bearer ", "Bearer a-long-enough-toke", "Basic " + assistant.Token} {
		response, err := (&http.Client{Transport: viaProxy{wrong}}).Post(endpoint, "application/json",
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pause"}}`))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusUnauthorized, response.StatusCode)
	}
	assert.False(t, d.pause().All)

	assert.ElementsMatch(t, ownerToolNames, toolNames(t, session))
	use(t, session, "pause", `{}`)
	assert.True(t, d.pause().All)
	require.NoError(t, session.Close())
	stop()
	assert.NoError(t, <-ended)
}
