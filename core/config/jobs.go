package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scheduler"
)

// Defaults of a job's keys.
const (
	defaultWindow      = 8 * time.Hour
	defaultTimeout     = 2 * time.Hour
	defaultIdleTimeout = time.Hour
	defaultWait        = 4 * time.Hour
	defaultPauseAfter  = 5
)

// maxJobName is in bytes. A job's name must fit in the 64 bytes of a button's data, with the rest of that
// data.
const maxJobName = 40

// maxRetry bounds a job's retry key. With the waits between them, that many tries fill a night.
const maxRetry = 20

type zonedSchedule struct {
	text string
	zone *time.Location
}

func (l *loader) readJobs(v value) {
	entries := v.entries()
	l.config.jobs = make(map[string]*core.Job, len(entries))
	keys := jobKeys(l.config.types)
	l.jobNames = make(map[string]bool, len(entries))
	for _, entry := range entries {
		l.jobNames[core.FoldName(entry.key)] = true
	}
	var afters, mailTos []jobKey
	for _, entry := range entries {
		entry.checkName()
		if other, taken := l.config.Job(entry.key); taken {
			entry.fail(core.Say("config.same_name").With("Other", other.Name))
		}

		s := entry.section(keys)
		job := l.readJob(s)
		l.config.Jobs = append(l.config.Jobs, job)
		l.config.jobs[core.FoldName(job.Name)] = job
		if len(job.MailTo) > 0 {
			mailTos = append(mailTos, jobKey{s.get("mail_to"), job})
		}
		if len(job.After) > 0 {
			afters = append(afters, jobKey{s.get("after"), job})
		}
	}
	l.checkAfters(afters)
	l.config.followers = map[string][]*core.Job{}
	for _, after := range afters {
		for _, name := range after.job.After {
			folded := core.FoldName(name)
			l.config.followers[folded] = append(l.config.followers[folded], after.job)
		}
	}
	for _, key := range mailTos {
		l.checkMailTo(key.value, key.job.MailTo)
	}
}

// checkName makes sure that a key can be a command's argument, a button's data and a file's name.
func (v value) checkName() {
	isForbidden := func(r rune) bool { return strings.ContainsRune(`:/\ `, r) || !unicode.IsPrint(r) }
	badStart := strings.HasPrefix(v.key, "-") || strings.HasPrefix(v.key, ".")
	if v.key == "" || len(v.key) > maxJobName || badStart || strings.ContainsFunc(v.key, isForbidden) {
		v.fail(core.Say("config.bad_name").Counting(maxJobName))
	}
}

func (l *loader) readJob(s section) *core.Job {
	dir := s.get("dir").workFolder()
	job := &core.Job{
		Name:            s.key,
		Zone:            s.get("timezone").zone(l.config.Preferences.Zone),
		Dir:             cmp.Or(dir.path(), l.folder),
		CatchUp:         s.get("catch_up").flag(),
		Window:          s.get("window").duration(defaultWindow),
		Timeout:         s.get("timeout").duration(defaultTimeout),
		IdleTimeout:     s.get("idle_timeout").duration(defaultIdleTimeout),
		ApprovalTimeout: parsed(s.get("approval_timeout"), l.approvalTimeout, ParseDuration),
		MaxCost:         s.get("max_cost").spendingLimit(0),
		Notify:          s.get("notify").notifyWhen(),
		Chats:           l.readJobAddresses(s),
		After:           listOf(s.get("after").names(l.jobNames), value.word),
		Wait:            s.get("wait").duration(defaultWait),
		Lock:            core.FoldName(s.get("lock").orNone().text()),
		If:              s.get("if").condition(),
		Wake:            s.get("wake").flag(),
		Hosts:           core.Unique(listOf(s.get("host").names(nil), value.hostName)),
		Resident:        s.get("mailbox").flag(),
		Hours:           s.get("hours").hours(),
		MailTo:          listOf(s.get("mail_to").names(l.jobNames), value.word),
	}
	job.Schedule = l.readSchedule(s.get("schedule"), job.Zone)
	job.NotesDir = s.get("notes_dir").orNone().ownFolder(job.Dir)
	job.Steps = l.readSteps(s, job)
	job.Copy = l.readCopy(s, job)
	readFailureKeys(s, job)
	job.Judge = l.readJudge(s.get("judge"), job)
	l.checkDir(dir, job)
	checkResident(s, job)
	return job
}

// readFailureKeys gives a job that costs nothing a pause_after only if it has that key.
func readFailureKeys(s section, job *core.Job) {
	if job.Retry = s.get("retry").countOrOff(0); job.Retry > maxRetry {
		s.get("retry").fail(core.Say("config.too_many_retries").Counting(maxRetry))
	}
	if !job.HasOnlyCommands() {
		job.PauseAfter = defaultPauseAfter
	}
	job.PauseAfter = s.get("pause_after").countOrOff(job.PauseAfter)
}

func (l *loader) readSchedule(v value, zone *time.Location) core.Schedule {
	return parsed(v, nil, func(text string) (core.Schedule, error) {
		if isOff(text) {
			return nil, nil
		}
		return l.schedules.get(zonedSchedule{text, zone}, func() (core.Schedule, error) {
			return scheduler.Parse(text, zone)
		})
	})
}

func (v value) notifyWhen() core.NotifyWhen {
	switch text := v.word(); {
	case isOn(text):
		return core.NotifyAlways
	case isOff(text):
		return core.NotifyNever
	}
	failure := string(core.NotifyOnFailure)
	return core.NotifyWhen(v.choice(failure, failure, string(core.NotifyAlways), string(core.NotifyNever)))
}

// checkDir only warns, because one disk that is not mounted must not stop every other job.
func (l *loader) checkDir(v value, job *core.Job) {
	if len(job.Hosts) > 0 && v.isSet() {
		job.WrittenDir = v.text()
	}
	if !l.config.MayRunHere(job) {
		return
	}
	exists, _ := l.folders.get(job.Dir, func() (bool, error) {
		found := stampOf(job.Dir)
		if found.info == nil {
			l.config.files[job.Dir] = fileRead{}
		}
		return found.info != nil && found.info.IsDir(), nil
	})
	warning := v.problem(core.Say("config.no_folder").With("Path", job.Dir))
	if !exists {
		warning.MissingFolder = true
	} else if inside, err := filepath.Rel(l.config.DataDir, job.Dir); err == nil && filepath.IsLocal(inside) {
		warning.Text = core.Say("config.inside_data").With("Path", job.Dir)
	} else if job.Copy.IsRequired && l.checkoutTop(job.Dir) == "" {
		if gitDir := filepath.Join(job.Dir, ".git"); stampOf(gitDir).info == nil {
			l.config.files[gitDir] = fileRead{}
		}
		warning.Text = core.Say("config.no_repository").With("Path", job.Dir)
	} else {
		return
	}
	warning.FailsWork = job.Schedule != nil || len(job.After) > 0 || job.Resident
	l.config.Warnings = append(l.config.Warnings, warning)
}

func checkResident(s section, job *core.Job) {
	switch {
	case !job.Resident && s.get("hours").isSet():
		s.get("hours").fail(core.Say("config.hours_without_mailbox"))
	case job.Resident && strings.EqualFold(job.Name, core.OwnerMailbox):
		s.fail(core.Say("config.reserved_name"))
	case job.Resident:
		s.exclusive("mailbox", "steps")
		s.exclusive("mailbox", "run")
	}
}

// jobKey is a key of one job that names others, and so is checked once all are read.
type jobKey struct {
	value
	job *core.Job
}

// checkAfters spells each awaited name as its job does, and finds jobs that wait for one that does not exist, or
// for each other.
func (l *loader) checkAfters(afters []jobKey) {
	places := make(map[string]value, len(afters))
	for _, after := range afters {
		places[after.job.Name] = after.value
		for i, name := range after.job.After {
			after.job.After[i] = l.config.Spelling(name)
		}
		after.job.After = core.Unique(after.job.After)
	}
	const visiting, visited = 1, 2
	state := map[string]int{}
	var visit func(job *core.Job, path []string)
	visit = func(job *core.Job, path []string) {
		state[job.Name], path = visiting, append(path, job.Name)
		for _, name := range job.After {
			switch earlier, found := l.config.Job(name); {
			case !found:
				places[job.Name].fail(unknownName(core.Say("config.unknown_job"), name, l.config.JobNames()))
			case state[name] == visiting:
				cycle := strings.Join(path[slices.Index(path, name):], " → ") + " → " + name
				places[job.Name].fail(core.Say("config.after_ring").With("Ring", cycle))
			case state[name] != visited:
				visit(earlier, path)
			}
		}
		state[job.Name] = visited
	}
	for _, after := range afters {
		if state[after.job.Name] != visited {
			visit(after.job, nil)
		}
	}
}
