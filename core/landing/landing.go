// Package landing brings a change to the owner's branch, to the remote's or to a pull request, and undoes that.
//
// It works in the owner's repository, which has the change's objects. Commits are made with no work tree (replay.go).
// The owner's branch, index and folder are changed in one place (move.go), and the remote in another (remote.go). Both
// write down what they are about to do, so that an order which is given again after a crash doubles nothing.
package landing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/system/credential"
)

// maxRounds bounds how often a landing starts again because its branch moved.
const maxRounds = 8

// errMoved says that a round changed nothing, since what it was based on is out of date.
var errMoved = errors.New("the branch moved")

// Request is one action on a change.
type Request struct {
	// Order's action is verify, merge, push, pr, discard or undo.
	Order core.ChangeOrder
	// Environ is the owner's environment.
	Environ []string
	// Verify runs the job's verify command on a commit of the owner's repository. It is nil if the job has none. An
	// error means that the command could not be run.
	Verify func(ctx context.Context, commit string) (core.Verification, error)
	Forge  func(remoteURL string) (forge.Forge, error)
}

// Outcome is how a Request ended.
type Outcome struct {
	core.ChangeResult
	// Replay is set if verify failed on other commits than those of the order's revision.
	Replay *Replay `json:"replay,omitempty"`
}

// Replay is a change on top of Base. The fields mean what those of core.Revision do.
type Replay struct {
	Base string `json:"base"`
	Head string `json:"head"`
	Rest string `json:"rest,omitempty"`
}

// limits are how long a landing waits for others.
type limits struct {
	// owner is for a lock or a command of the owner's git, and abandoned for a git that outlived a crash.
	owner, abandoned time.Duration
	signer           time.Duration
	// fetch is also for a forge's answer.
	fetch, push, largeFiles time.Duration
}

// within is a context whose end tells the owner how long was waited.
func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, core.Say("landing.silent").WithDuration("Limit", limit))
}

// Queues lands the changes of each repository one at a time, in the order in which they came.
type Queues struct {
	folder       string
	repositories turns[string]
	changes      turns[core.ChangeID]
	limits       limits
	wrapperMu    sync.Mutex
	// reached is told each point between two effects. Tests crash there, or act as the owner.
	reached func(point string)
}

// New keeps its records in a folder that no other process uses. The folder is made when it is first needed.
func New(folder string) *Queues {
	return &Queues{folder: folder, reached: func(string) {}, limits: limits{
		owner: 5 * time.Second, abandoned: 2 * time.Second, signer: 20 * time.Second,
		fetch: 2 * time.Minute, push: 5 * time.Minute, largeFiles: 30 * time.Minute,
	}}
}

// landing is a Request under way.
type landing struct {
	*Queues
	Request
	repo   *repository
	record record
	// outcome gathers what verify and the replay found.
	outcome Outcome
	// isRepeat says that a round has failed with errMoved.
	isRepeat bool
	// hasWorkingRefs says that one of the workingRefs has been written.
	hasWorkingRefs bool
	// lock is the index lock, while it is held.
	lock *indexLock
}

// Do carries out an order, or repeats its result if it was carried out before. Cancelling ctx stops it only until the
// first thing has moved, and such a result is not repeated.
func (q *Queues) Do(ctx context.Context, request Request) Outcome {
	l := &landing{Queues: q, Request: request}
	release, err := q.changes.take(ctx, request.Order.Change)
	if err != nil {
		return l.end(ctx, err)
	}
	defer release()
	if l.repo, err = openRepository(context.WithoutCancel(ctx), q, request); err != nil {
		return l.end(ctx, err)
	}
	if action := request.Order.Action; action != core.ActionVerify && action != core.ActionDiscard {
		waiting := ctx
		if l.mayHaveMoved() {
			waiting = context.WithoutCancel(ctx)
		}
		leave, err := q.repositories.take(waiting, l.repo.commonDir)
		if err != nil {
			return l.end(ctx, err)
		}
		defer leave()
		if err := l.recoverMove(context.WithoutCancel(ctx)); err != nil {
			return l.end(ctx, core.Say("landing.not_recovered").Because(err))
		}
	}
	if l.record, err = q.recordOf(request.Order); err != nil {
		return l.end(ctx, err)
	}
	if l.record.Outcome != nil {
		return *l.record.Outcome
	}
	if err = l.act(ctx); err != nil && l.record.Landed == nil {
		l.noteLeftFiles()
	}
	if err == nil && l.hasWorkingRefs {
		l.dropWorkingRefs(context.WithoutCancel(ctx))
	}
	outcome := l.end(ctx, err)
	if err == nil || ctx.Err() == nil || l.record.Landed != nil {
		q.reached("ended")
		l.record.Outcome = &outcome
		if err := q.save(l.record); err != nil {
			outcome.Troubles = append(outcome.Troubles, core.Say("landing.not_recorded").Because(err))
		}
	}
	return outcome
}

// mayHaveMoved reports whether the order was given before a crash, and came as far as its first effect.
func (l *landing) mayHaveMoved() bool {
	last, _ := l.recordOf(l.Order)
	var j journal
	found, _ := load(l.journalPath(), &j)
	return found && j.Record.Key == last.Key || last.Landed != nil || last.Pushes != nil
}

func (l *landing) act(ctx context.Context) error {
	if l.Order.Action == core.ActionDiscard {
		return l.withdraw(ctx)
	}
	if err := l.repo.check(context.WithoutCancel(ctx), l.Order.Revision); err != nil {
		return err
	}
	switch l.Order.Action {
	case core.ActionVerify:
		return l.verifyOnly(ctx)
	case core.ActionMerge:
		return l.inRounds(ctx, l.merge)
	case core.ActionPush:
		return l.inRounds(ctx, l.push)
	case core.ActionPropose:
		return l.inRounds(ctx, l.propose)
	case core.ActionUndo:
		return l.inRounds(ctx, l.undo)
	default:
		return fmt.Errorf("%q is no action of a landing", l.Order.Action)
	}
}

// inRounds repeats an action for as long as it fails with errMoved, up to maxRounds.
func (l *landing) inRounds(ctx context.Context, action func(context.Context) error) error {
	for range maxRounds {
		if l.record.Landed != nil {
			ctx = context.WithoutCancel(ctx)
		}
		if err := action(ctx); !errors.Is(err, errMoved) {
			return err
		}
		l.isRepeat = true
	}
	return core.Say("landing.keeps_moving").With("Branch", l.Order.Revision.Branch)
}

// landed is where the change is now.
func (l *landing) landed() core.Landed {
	if l.record.Landed != nil {
		return *l.record.Landed
	}
	return l.Order.Landed
}

// end completes the outcome. An error that is not about verify or a conflict is FailedOther.
func (l *landing) end(ctx context.Context, err error) Outcome {
	outcome := l.outcome
	outcome.Change, outcome.Number, outcome.Landed = l.Order.Change, l.Order.Number, l.record.Landed
	for _, trouble := range l.record.Troubles {
		outcome.Troubles = append(outcome.Troubles, trouble.MapText(withoutTokens))
	}
	if err == nil {
		return outcome
	}
	isCancelled := ctx.Err() != nil && l.record.Landed == nil
	if isCancelled {
		err, outcome.Conflict, outcome.Replay = context.Cause(ctx), nil, nil
	}
	if outcome.Failure == "" || isCancelled {
		outcome.Failure = core.FailedOther
	}
	reason, isPhrase := errors.AsType[core.Phrase](err)
	switch {
	case isPhrase:
	case isCancelled:
		reason = core.Say("landing.stopped")
	default:
		reason = core.Say("landing.failed").Because(err)
	}
	outcome.Reason = reason.MapText(withoutTokens)
	return outcome
}

var queryInURL = core.LazyRegexp(`(://[^\s'"?]+)\?[^\s'"]*`)

// withoutTokens takes the login and the query out of each URL in a text.
func withoutTokens(text string) string {
	return queryInURL().ReplaceAllString(credential.WithoutLogins(text), "$1")
}

// Forget removes the record of a change, and the refs that kept its replays from being pruned.
func (q *Queues) Forget(id core.ChangeID) error {
	ctx := context.Background()
	release, err := q.changes.take(ctx, id)
	if err != nil {
		return err
	}
	defer release()
	var last record
	if found, err := load(q.recordPath(id), &last); err != nil || !found {
		return err
	}
	return errors.Join(dropKept(ctx, last.Key.Repository, id), os.Remove(q.recordPath(id)))
}
