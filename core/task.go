package core

import (
	"strconv"
	"time"
)

// TaskID numbers tasks.
type TaskID uint64

func (id TaskID) String() string { return strconv.FormatUint(uint64(id), 10) }

// TaskKind says where a task came from.
type TaskKind string

// The kinds of task.
const (
	// FailureTask stands for a job's failed and missed runs.
	FailureTask TaskKind = "failure"
	// DecisionTask is a "to decide" item of a run's notes.
	DecisionTask TaskKind = "decision"
	// TicketTask is work that an agent, the owner or their assistant gave to a job, or an agent to the owner.
	TicketTask TaskKind = "ticket"
)

// Choice is the owner's answer to a decision.
type Choice string

// Yes and No close a decision. Later leaves it open and tells the job so.
const (
	Yes   Choice = "yes"
	No    Choice = "no"
	Later Choice = "later"
)

// DecisionNights is how many reports show an unanswered decision. It then remains as a task.
const DecisionNights = 3

// Task is an item on the owner's list, or a ticket for a job. It stays until closed.
type Task struct {
	ID   TaskID   `json:"id"`
	Kind TaskKind `json:"kind"`
	// Job raised it, last in Run. Of a ticket that no agent opened, it is the same as For.
	Job string `json:"job"`
	Run RunID  `json:"run,omitempty"`
	// For is the job that should do it. Empty is the owner.
	For string `json:"for,omitempty"`
	// Title is the words of whoever opened it. A failure has a Reason instead, and a Count of repeats.
	Title  string `json:"title,omitempty"`
	Reason Phrase `json:"reason,omitzero"`
	Count  int    `json:"count,omitempty"`

	Opened time.Time `json:"opened"`
	Closed time.Time `json:"closed,omitzero"`
	// Nights counts the reports that have shown a decision.
	Nights int       `json:"nights,omitempty"`
	Choice Choice    `json:"choice,omitempty"`
	Chosen time.Time `json:"chosen,omitzero"`
	// Note is the reason given with a choice or a closing.
	Note string `json:"note,omitempty"`

	Ticket
}

// IsOpen reports whether the task is still on a list.
func (t Task) IsOpen() bool { return t.Closed.IsZero() }

// OpenTasks is the index of all open tasks.
const OpenTasks Index[Task] = "open"

// TasksOfJob is the index of the tasks that a job raised or was given, open or not.
func TasksOfJob(job string) Index[Task] { return Index[Task]("job/" + FoldName(job)) }

// OpenTasksOfJob is the open part of TasksOfJob.
func OpenTasksOfJob(job string) Index[Task] { return Index[Task]("open/" + FoldName(job)) }

var tasks = &Schema[TaskID, Task]{
	Name: "task",
	ID:   func(t Task) TaskID { return t.ID },
	Key:  NumberKey[TaskID],
	Indexes: func(t Task) (indexes []Index[Task]) {
		jobs := []string{t.Job}
		if t.For != "" && !SameName(t.For, t.Job) {
			jobs = append(jobs, t.For)
		}
		for _, job := range jobs {
			indexes = append(indexes, TasksOfJob(job))
			if t.IsOpen() {
				indexes = append(indexes, OpenTasksOfJob(job))
			}
		}
		if t.IsOpen() {
			indexes = append(indexes, OpenTasks)
		}
		return indexes
	},
}

// Tasks holds open tasks, and closed ones until they expire.
func (tx *Tx) Tasks() Table[TaskID, Task] { return tasks.In(tx) }

// AddTask numbers and stores a task.
func (tx *Tx) AddTask(task Task) Task {
	task.ID = NextNumber[TaskID](tx, tasks.Name)
	tx.Tasks().Put(task)
	return task
}
