package interpret

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/scheduler"
)

// A form is one way to write a chat command. A model's answer must fit one of them.
type form struct {
	// usage is the command and its arguments, as in "/runs failed [JOB]". A word in capitals is one of the
	// placeholders that fill knows, and one in brackets may be left out.
	usage string
	// does is for the model.
	does string
	// reads says that the command, in this form, changes nothing and starts nothing.
	reads bool
}

// forms are all that words can become. Nothing that answers a request, gives a right, or lets someone in may be
// added: no approve, grants, pair, owners or web, and no edit of a job's rules, folder, commands or landing.
var forms = []form{
	{usage: "/today", does: "the latest report, and what waits, runs and is due", reads: true},
	{usage: "/status", does: "whether all is well with the scheduler itself", reads: true},
	{usage: "/pending", does: "the requests that wait for the owner", reads: true},
	{usage: "/jobs", does: "all jobs, with their next and last run", reads: true},
	{usage: "/job JOB", does: "a job's schedule, prompt, rules and last nights", reads: true},
	{usage: "/runs [JOB]", does: "the runs, newest first", reads: true},
	{usage: "/runs failed [JOB]", does: "only the runs that failed, newest first, with date and cause", reads: true},
	{usage: "/log [RUN]", does: "a run's log", reads: true},
	{usage: "/notes JOB", does: "the notes that a job's agent keeps", reads: true},
	{usage: "/changes [JOB]", does: "what the agents changed in the code", reads: true},
	{usage: "/diff [CHANGE]", does: "a change, file by file", reads: true},
	{usage: "/report [NUMBER]", does: "the latest morning report, or the one with that number", reads: true},
	{usage: "/tasks [JOB]", does: "the open tickets, failures and decisions", reads: true},
	{usage: "/diary", does: "one line for each past night", reads: true},
	{usage: "/cost [JOB]", does: "spending, by day and job", reads: true},
	{usage: "/mail NAME", does: "a mailbox's latest messages", reads: true},
	{usage: "/settings", does: "the quiet hours, the report's time and the language", reads: true},
	{usage: "/help", does: "the commands", reads: true},

	{usage: "/run JOB", does: "start a job now"},
	{usage: "/ask JOB TEXT", does: "have a job's agent answer a question or do something, now"},
	{usage: "/ticket JOB TEXT", does: "give a job work for its next run"},
	{usage: "/tell RUN TEXT", does: "say something to an agent that is at work"},
	{usage: "/watch [RUN]", does: "follow a run while it works"},
	{usage: "/mail NAME TEXT", does: "write to a mailbox"},
	{usage: "/new [TEXT]", does: "make a new job; TEXT is what it should do"},
	{usage: "/edit JOB schedule SCHEDULE", does: "change when a job runs"},
	{usage: "/edit JOB prompt TEXT", does: "replace the whole of a job's prompt"},
	{usage: "/edit JOB model VALUE", does: "change a job's model"},
	{usage: "/edit JOB timeout VALUE", does: "change how long a job may work, as in 45m or 2h"},
	{usage: "/reset JOB", does: "have a resident agent forget its conversation"},
	{usage: "/undo [CHANGE]", does: "take a change back"},
	{usage: "/stop [RUN]", does: "stop one run"},
	{usage: "/stopall", does: "stop everything at once, and pause"},
	{usage: "/pause [JOB]", does: "start nothing new"},
	{usage: "/resume [JOB]", does: "end a pause"},
	{usage: "/report now", does: "write a new report"},
	{usage: "/quiet TEXT", does: "set the quiet hours, as in 22:00-07:00, or off"},
	{usage: "/settings report VALUE", does: "set the time of the report, as in 07:30"},
	{usage: "/settings language VALUE", does: "set the language: en, it or fr"},
}

// Commands names the chat's commands that words can become.
func Commands() (names []string) {
	for _, form := range forms {
		name, _ := literal.FirstWord(form.usage)
		names = append(names, name[1:])
	}
	return core.Unique(names)
}

// fill gives a line in its usual spelling, if it fits the form.
func (f form) fill(cfg *config.Config, line string) (filled string, fits bool) {
	var words []string
	for part := range strings.FieldsSeq(f.usage) {
		placeholder := strings.Trim(part, "[]")
		if line == "" && placeholder != part {
			break
		}
		word, rest := literal.FirstWord(line)
		if placeholder == "TEXT" || placeholder == "SCHEDULE" {
			word, rest = line, ""
		}
		if word = argument(cfg, placeholder, word); word == "" {
			return "", false
		}
		words, line = append(words, word), rest
	}
	return strings.Join(words, " "), line == ""
}

// argument gives a word in its usual spelling, or "" if it cannot stand for a part of a usage.
func argument(cfg *config.Config, part, word string) string {
	_, isNumber := core.ParseNumber[uint64](word)
	job, isJob := cfg.Job(word)
	switch {
	case part == "TEXT", part == "NAME", part == "VALUE",
		isNumber && slices.Contains([]string{"NUMBER", "RUN", "CHANGE"}, part):
		return word
	case isJob && slices.Contains([]string{"JOB", "RUN", "CHANGE"}, part):
		return job.Name
	case part == "SCHEDULE":
		if _, err := scheduler.Parse(word, cfg.Preferences.Zone); err == nil {
			return word
		}
	case strings.ToLower(word) == part:
		return part
	}
	return ""
}
