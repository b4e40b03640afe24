package api

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

var (
	// FindAgent says whom a text is for: the job that its first word names, or else the only job that has
	// a model to talk to. With several such jobs, the error is a WhichJobError.
	FindAgent = query("ask.find", OwnerOnly, findAgent)
	// Ask begins an attended squad with a job's agent, folder and rules, and a text in place of its prompt.
	Ask = compound("ask", OwnerOnly, ask)
	// Reply goes on with a run's conversation, in an attended squad.
	Reply = compound("reply", OwnerOnly, reply)
	// Continue resumes a run that a crash or a usage limit cut short. It finds the run as GetRun does.
	Continue = change("continue", OwnerOnly, continueRun)
	// Rerun has a team go on from the step that failed. It finds the run as GetRun does.
	Rerun = change("rerun", OwnerOnly, rerun)
	// ResetConversation has a resident begin a new conversation at its next turn, and gives the job's name.
	ResetConversation = change("reset", OwnerOnly, resetConversation)

	conversationOps = []Operation{FindAgent, Ask, Reply, Continue, Rerun, ResetConversation}
)

// MaxUploadMegabytes bounds each file that goes with a Prompt.
const MaxUploadMegabytes = 20

// Prompt is what the owner says to an agent.
type Prompt struct {
	// To is a job for Ask, a run or its job for Reply and Tell, and a change's number for ReviseChange.
	To string `json:"to"`
	// Revision is for ReviseChange, and means what it does in a ChangeRef.
	Revision string `json:"revision,omitempty"`
	Text     string `json:"text"`
	// Files are absolute paths on the daemon's machine. They are read when the run starts.
	Files []string `json:"files,omitempty"`
}

// WhichJobError says that a text names no job, and that any of several could take it.
type WhichJobError struct{ Jobs []string }

func (e WhichJobError) Error() string { return e.Unwrap().Error() }

// Unwrap gives the phrase, for a front end that offers no choice.
func (e WhichJobError) Unwrap() error {
	return core.Say("error.which_job").With("Jobs", literal.Line(strings.Join(e.Jobs, ", "), detailLength))
}

func findAgent(tx *opTx, text string) (Prompt, error) {
	word, rest := literal.FirstWord(text)
	if job, found := tx.Config.Job(strings.TrimRight(word, ":,")); found {
		return Prompt{To: job.Name, Text: rest}, nil
	}
	var jobs []string
	for _, job := range tx.Config.Jobs {
		if squad.ModelStep(tx.Config, job) >= 0 {
			jobs = append(jobs, job.Name)
		}
	}
	switch len(jobs) {
	case 0:
		return Prompt{}, core.Say("error.nobody_to_ask")
	case 1:
		return Prompt{To: jobs[0], Text: text}, nil
	}
	return Prompt{}, WhichJobError{jobs}
}

func ask(c *call, prompt Prompt) (Started, error) {
	return converse(c, prompt, core.Say("acted.asked"), func(tx *opTx, params core.RunParams) (core.Run, error) {
		job, err := tx.Config.FindJob(prompt.To)
		if err != nil {
			return core.Run{}, err
		}
		return squad.BeginAsk(tx.Tx, tx.by, job, params)
	})
}

func reply(c *call, prompt Prompt) (Started, error) {
	return converse(c, prompt, core.Say("acted.replied"), func(tx *opTx, params core.RunParams) (core.Run, error) {
		run, err := tx.runToShow(prompt.To)
		if err != nil {
			return run, err
		}
		return squad.BeginReply(tx.Tx, tx.by, run, params)
	})
}

// converse checks a prompt's files, and then begins its squad.
func converse(
	c *call, prompt Prompt, action core.Phrase, begin func(*opTx, core.RunParams) (core.Run, error),
) (Started, error) {
	for _, path := range prompt.Files {
		if err := checkUpload(path); err != nil {
			return Started{}, err
		}
	}
	return write(c, func(tx *opTx) (Started, error) {
		run, err := begin(tx, core.RunParams{Prompt: strings.TrimSpace(prompt.Text), Files: prompt.Files})
		if err != nil {
			return Started{}, err
		}
		return tx.started(run, action.With("Job", run.Job), tx.Config.Mask(prompt.Text)), nil
	})
}

func checkUpload(path string) error {
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() {
		return core.Say("error.no_file").With("Path", path)
	}
	if info.Size() > MaxUploadMegabytes<<20 {
		return core.Say("error.file_size").With("Path", path).Counting(MaxUploadMegabytes)
	}
	return nil
}

func continueRun(tx *opTx, typed string) (Started, error) {
	return tx.takeUp(typed, squad.Continue, core.Say("acted.continued"))
}

func rerun(tx *opTx, typed string) (Started, error) {
	return tx.takeUp(typed, squad.Rerun, core.Say("changes.acted_rerun"))
}

func resetConversation(tx *opTx, typed string) (string, error) {
	job, err := tx.Config.FindJob(typed)
	if err != nil {
		return "", err
	}
	tx.LogAction(tx.by, core.Event{Job: job.Name, Text: core.Say("acted.reset").With("Job", job.Name)})
	return job.Name, squad.ResetConversation(tx.Tx, job)
}

// takeUp queues a run that goes on from one which has ended.
func (tx *opTx) takeUp(
	typed string, queue func(*txn.Tx, core.Actor, core.Run) (core.Run, error), action core.Phrase,
) (Started, error) {
	run, err := tx.runToShow(typed)
	if err != nil {
		return Started{}, err
	}
	next, err := queue(tx.Tx, tx.by, run)
	if err != nil {
		return Started{}, err
	}
	tx.RefreshReport()
	return tx.started(next, action.With("Job", next.Job), ""), nil
}
