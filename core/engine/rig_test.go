package engine_test

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

var (
	owner  = core.Actor{Name: "owner", Via: core.ViaCommandLine}
	inChat = core.Actor{Name: "owner", Via: core.Console, Chat: core.Address{Service: core.Console}}
)

// rig is an engine on a real store, in fake time, with the test acting as the runner.
// Its clock begins on Monday 1 March 2027 at 19:00 UTC.
type rig struct {
	*engine.Engine
	troubles *trouble.Tracker
	t        *testing.T
	store    core.Store
	live     *config.Live
	clock    *clock.Clock
	dir      string
	// workers, if set, are used from the next boot on.
	workers txn.Runners
	// readChats, if set, is used from the next boot on.
	readChats engine.ReadChats
	// crash ends the loop without stopping any run.
	crash func()
	// refreshed has the subjects whose messages were to be edited.
	refreshed sync.Map

	mu      sync.Mutex
	orders  []core.Order
	notices []core.Notice
	calls   core.CallID
}

// recordingOutbox lets the rig see each notice and each refresh that commits.
type recordingOutbox struct {
	*outbox.Outbox
	rig *rig
}

func (o recordingOutbox) Refresh(tx *core.Tx, subject core.Subject) {
	o.Outbox.Refresh(tx, subject)
	tx.OnCommit(func() { o.rig.refreshed.Store(subject, true) })
}

func (r *rig) wasRefreshed(subject core.Subject) bool {
	_, found := r.refreshed.Load(subject)
	return found
}

func (o recordingOutbox) Post(tx *core.Tx, notice core.Notice) {
	o.Outbox.Post(tx, notice)
	tx.OnCommit(func() {
		o.rig.mu.Lock()
		defer o.rig.mu.Unlock()
		o.rig.notices = append(o.rig.notices, notice)
	})
}

// withEngine runs a scenario on a new rig that has the given config.
func withEngine(t *testing.T, yaml string, scenario func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, store: storagetest.Open(t), clock: clock.New(), dir: t.TempDir()}
		r.clock.Set(time.Date(2027, time.March, 1, 19, 0, 0, 0, time.UTC))
		r.live = config.NewLive(r.parse(yaml))
		r.boot()
		defer func() { r.crash() }()
		scenario(t, r)
	})
}

func (r *rig) parse(yaml string) *config.Config {
	r.t.Helper()
	cfg, err := config.Parse(filepath.Join(r.dir, "config.yaml"), []byte(yaml+"\ntimezone: UTC\ndata_dir: data"),
		bundled.Types(), config.Options{})
	require.NoError(r.t, err)
	return cfg
}

func (r *rig) reload(yaml string) {
	r.live.Replace(r.parse(yaml))
	r.Wake()
	synctest.Wait()
}

func (r *rig) recordOrder(order core.Order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.orders = append(r.orders, order)
}

func (r *rig) boot() {
	r.troubles = trouble.New(r.clock, r.live.Mask)
	r.Engine = engine.New(engine.Parts{
		Store: r.store, Live: r.live, Clock: r.clock,
		Outbox: recordingOutbox{outbox.New(r.store, r.live, r.clock, r.troubles), r},
		Local:  r.recordOrder, Workers: r.workers, ReadChats: r.readChats, Troubles: r.troubles,
	})
	require.NoError(r.t, r.Recover())
	r.startLoop()
}

func (r *rig) startLoop() {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Loop(ctx) })
	r.crash = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

// restartAfter crashes, stays down for a while, and boots again.
func (r *rig) restartAfter(down time.Duration) {
	r.crash()
	r.clock.Set(r.clock.Now().Add(down))
	r.boot()
}

func (r *rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// waitUntil lets time pass, awake, until the clock next shows a time of day.
func (r *rig) waitUntil(text string) {
	at, err := config.ParseTimeOfDay(text)
	require.NoError(r.t, err)
	now := r.clock.Now().UTC()
	r.wait(at.Next(now).Sub(now))
}

// take removes and returns the orders that match.
func (r *rig) take(matches func(core.Order) bool) (taken []core.Order) {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.orders = slices.DeleteFunc(r.orders, func(order core.Order) bool {
		if matches(order) {
			taken = append(taken, order)
		}
		return matches(order)
	})
	return taken
}

// starts returns the runs that were started since it was last called.
func (r *rig) starts() (runs []*liveRun) {
	for _, order := range r.take(func(order core.Order) bool { return order.Start != nil }) {
		runs = append(runs, &liveRun{rig: r, id: order.Run, Assignment: *order.Start})
	}
	return runs
}

// started requires that exactly one run, of the given job, has started since the last look, and returns it.
func (r *rig) started(job string) *liveRun {
	r.t.Helper()
	runs := r.starts()
	require.Len(r.t, runs, 1)
	require.Equal(r.t, job, runs[0].Job)
	return runs[0]
}

func (r *rig) begin(job string) *liveRun {
	r.t.Helper()
	_, err := r.RunJob(owner, job)
	require.NoError(r.t, err)
	return r.started(job)
}

func (r *rig) runs(job string) []core.Run {
	synctest.Wait()
	return storagetest.Read(r.t, r.store, func(tx *core.Tx) []core.Run {
		return slices.Collect(tx.Runs().In(core.RunsOfJob(job)))
	})
}

func (r *rig) statuses(job string) (statuses []core.RunStatus) {
	for _, run := range r.runs(job) {
		statuses = append(statuses, run.Status)
	}
	return statuses
}

func (r *rig) posted(kind core.NoticeKind) []core.Notice {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.notices), func(notice core.Notice) bool { return notice.Kind != kind })
}

func (r *rig) alerts() (ids []string) {
	for _, notice := range r.posted(core.AlertNotice) {
		ids = append(ids, notice.Text.ID)
	}
	return ids
}

func (r *rig) request(id core.RequestID) core.Request {
	return storagetest.Read(r.t, r.store, func(tx *core.Tx) core.Request {
		request, _ := tx.Requests().Get(id)
		return request
	})
}

// liveRun is a run as its runner has it.
type liveRun struct {
	core.Assignment
	rig *rig
	id  core.RunID
}

func (l *liveRun) update(update core.Update) {
	l.rig.t.Helper()
	update.Run = l.id
	require.NoError(l.rig.t, l.rig.HandleUpdateFrom("", 0, update))
	synctest.Wait()
}

func (l *liveRun) stored() core.Run {
	run, err := l.rig.FindRun(l.id)
	require.NoError(l.rig.t, err)
	return run
}

func (l *liveRun) end(ending core.Ending) {
	ending.Session = cmp.Or(ending.Session, l.Session, "talk-"+l.id.String())
	l.update(core.Update{End: &ending})
}

func (l *liveRun) done(summary string) { l.end(core.Ending{Status: core.RunDone, Summary: summary}) }

func (l *liveRun) fail(kind core.FailureKind) {
	l.end(core.Ending{Status: core.RunFailed, Failure: kind})
}

func (l *liveRun) ask(command string) core.Request {
	action := core.Action{Tool: core.ToolBash, Command: command}
	return l.askFor(core.RequestCall{Action: action, Grant: &core.GrantScope{Tool: action.Tool, Exact: command}})
}

func (l *liveRun) askFor(call core.RequestCall) core.Request {
	l.rig.calls++
	call.Call = l.rig.calls
	l.update(core.Update{Request: &call})
	requests := storagetest.Read(l.rig.t, l.rig.store, func(tx *core.Tx) []core.Request {
		return tx.RequestsByAge(core.RequestsOfRun(l.id))
	})
	return requests[len(requests)-1]
}

// answers returns the answers that the run has had since it was last called.
func (l *liveRun) answers() (answers []core.RequestResult) {
	isAnswer := func(order core.Order) bool { return order.Run == l.id && order.RequestResult != nil }
	for _, order := range l.rig.take(isAnswer) {
		answers = append(answers, *order.RequestResult)
	}
	return answers
}

func (l *liveRun) outcomes() (outcomes []core.Outcome) {
	for _, answer := range l.answers() {
		outcomes = append(outcomes, answer.Outcome)
	}
	return outcomes
}

func (l *liveRun) wasToldToStop() bool {
	return len(l.rig.take(func(order core.Order) bool { return order.Run == l.id && order.Stop != nil })) > 0
}

// call uses a tool, and returns its result if there is one yet.
func (l *liveRun) call(call core.ToolCall) *core.ToolResult {
	l.rig.calls++
	call.Call = l.rig.calls
	l.update(core.Update{Tool: &call})
	return l.result()
}

func (l *liveRun) result() *core.ToolResult {
	isResult := func(order core.Order) bool { return order.Run == l.id && order.ToolResult != nil }
	for _, order := range l.rig.take(isResult) {
		return order.ToolResult
	}
	return nil
}

func (l *liveRun) use(call core.ToolCall) string {
	l.rig.t.Helper()
	result := l.call(call)
	require.NotNil(l.rig.t, result)
	require.False(l.rig.t, result.Failed, result.Text)
	return result.Text
}

func (l *liveRun) child(call core.ChildCall) *liveRun {
	l.rig.t.Helper()
	call.Prompt = cmp.Or(call.Prompt, "Help.")
	l.use(core.ToolCall{StartChild: &call})
	return l.rig.started(l.Job)
}

func statuses(list ...core.RunStatus) []core.RunStatus { return list }

const (
	queued      = core.RunQueued
	running     = core.RunRunning
	done        = core.RunDone
	failed      = core.RunFailed
	missed      = core.RunMissed
	skipped     = core.RunSkipped
	stopped     = core.RunStopped
	interrupted = core.RunInterrupted
	limited     = core.RunLimited
)

// noProse keeps the report from starting runs of its own.
const noProse = "report: {prose: off}\n"
