package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// closedTaskDepth is how many of a job's latest tasks are searched for newly closed ones.
	closedTaskDepth = 500
	// briefRoom bounds the bytes of the tickets' bodies and comments in one brief.
	briefRoom = 96 << 10
	// A brief has at most so many of the latest comments on a ticket: the owner's, and those of anyone.
	ownersInBrief, latestInBrief = 20, 4
)

// AddTasks gives a brief a job's open decisions and tickets, and those closed since an instant. Every one has its
// title. Only a ticket that is work for the job has more, and the owner's words get their room before any others.
func AddTasks(tx *txn.Tx, brief *core.Brief, job string, since time.Time) {
	tasks := slices.Collect(tx.Tasks().In(core.OpenTasksOfJob(job)))
	for _, task := range core.Page(tx.Tasks().NewestIn(core.TasksOfJob(job)), 0, closedTaskDepth) {
		if !task.IsOpen() && task.Closed.After(since) {
			tasks = append(tasks, task)
		}
	}
	brief.Tasks = slices.DeleteFunc(tasks, func(task core.Task) bool { return task.Kind == core.FailureTask })

	filler := briefFiller{tx: tx, brief: brief, room: briefRoom}
	for _, byOwner := range []bool{true, false} {
		for i := range brief.Tasks {
			if task := &brief.Tasks[i]; task.IsWorkFor(job) {
				filler.add(task, byOwner)
			} else {
				task.Body, task.Files = "", nil
			}
		}
	}
	slices.SortFunc(brief.Comments, func(a, b core.Comment) int { return cmp.Compare(a.ID, b.ID) })
}

// briefFiller shares out briefRoom.
type briefFiller struct {
	tx    *txn.Tx
	brief *core.Brief
	room  int
}

// add keeps either the owner's words in a ticket or all the others, as far as there is room.
func (f *briefFiller) add(task *core.Task, byOwner bool) {
	if (task.Author == core.OwnerAuthor) == byOwner && !f.take(task.ID, task.Body) {
		task.Body = ""
	}
	if task.Comments == 0 {
		return
	}
	index, most := core.CommentsOn(task.ID), latestInBrief
	if byOwner {
		index, most = core.OwnersCommentsOn(task.ID), ownersInBrief
	}
	for _, comment := range core.Page(f.tx.Comments().NewestIn(index), 0, most) {
		if !byOwner && comment.Author == core.OwnerAuthor && comment.Text != "" {
			continue
		}
		if !f.take(task.ID, comment.Text) {
			return
		}
		f.brief.Comments = append(f.brief.Comments, comment)
	}
}

// take uses room for a text of a ticket, and reports whether there was enough.
func (f *briefFiller) take(id core.TaskID, text string) bool {
	if len(text) <= f.room {
		f.room -= len(text)
		return true
	}
	if !slices.Contains(f.brief.Abridged, id) {
		f.brief.Abridged = append(f.brief.Abridged, id)
	}
	return false
}

// HasNewWork reports whether the owner has asked a job for work on a ticket since an instant.
func HasNewWork(tx *txn.Tx, job string, since time.Time) bool {
	for task := range tx.Tasks().In(core.OpenTasksOfJob(job)) {
		if task.IsWorkFor(job) && task.Asked.After(since) {
			return true
		}
	}
	return false
}
