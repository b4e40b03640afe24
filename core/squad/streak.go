package squad

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/printed"
	"github.com/veglia-bot/veglia/core/txn"
)

// maxCauses is how many causes a streak of failures remembers. A job that has had that many says something else each
// time it fails, so from then on a new cause is sent only once a night.
const maxCauses = 8

// noteCause adds the cause of a failure to its job's streak, and reports whether it is news to the owner.
func noteCause(tx *txn.Tx, state *core.JobState, failed core.Run) bool {
	cause := causeOf(failed, definition.RunsCommands(tx, failed))
	if slices.Contains(state.Causes, cause) {
		return false
	}
	if len(state.Causes) >= maxCauses {
		if tx.Now.Sub(state.LastNewCause).Abs() < admission.NightLength {
			return false
		}
		state.Causes = state.Causes[1:]
	}
	state.Causes, state.LastNewCause = append(state.Causes, cause), tx.Now
	return true
}

// pauseIfFailing counts a failed squad, and pauses its job once it has had too many in a row. It reports whether it
// did. What no change to the job would mend does not count: a failure of the provider or the account, a stop of the
// daemon, and a step that could not start.
func pauseIfFailing(tx *txn.Tx, state *core.JobState, failed core.Run) bool {
	job, found := tx.Config.Job(state.Job)
	notOwn := []core.FailureKind{core.FailedProvider, core.FailedLogin, core.FailedCredit}
	if !found || job.PauseAfter == 0 || failed.Status != core.RunFailed || slices.Contains(notOwn, failed.Failure) {
		return false
	}
	pause := tx.Pause().Get()
	if state.OwnFailures++; state.OwnFailures < job.PauseAfter || pause.Names(job.Name) {
		return false
	}
	paused := core.Say("alert.job_paused").With("Job", job.Name).Counting(state.OwnFailures)
	state.OwnFailures = 0
	tx.Pause().Put(pause.Plus(core.Pause{Jobs: []string{job.Name}}))
	tx.Log(core.Event{Kind: core.Trouble, Job: job.Name, Text: paused})
	tx.Post(core.Notice{
		Kind: core.AlertNotice, Job: job.Name, Presses: []core.Press{{Verb: core.PressResume, Target: job.Name}},
		Text: core.Say("alert.with_last_failure").WithPhrase("Alert", paused).WithPhrase("Why", failed.Reason),
	})
	return true
}

// endStreak ends a job's streak of failures with a run that ended well, and reports whether there was one.
func endStreak(tx *txn.Tx, state *core.JobState, done core.Run) bool {
	if state.Failures == 0 {
		return false
	}
	done.EndsStreak = state.Failures
	tx.Runs().Put(done)
	state.Failures, state.OwnFailures, state.Causes, state.LastNewCause = 0, 0, nil, time.Time{}
	return true
}

// causeOf is the same for two failures that differ only in times, durations, counts and generated ids. What a command
// printed is part of the cause, since its exit status says little. What a model wrote is not.
func causeOf(failed core.Run, ranCommands bool) string {
	parts := append([]string{failed.Name}, wordsOf(failed.Reason)...)
	if ranCommands {
		lines := strings.Split(strings.TrimSpace(failed.Summary), "\n")
		if firstError := slices.IndexFunc(lines, printed.NamesError); firstError >= 0 {
			parts = append(parts, withoutFigures(lines[firstError]))
		}
		parts = append(parts, withoutFigures(lines[len(lines)-1]))
	}
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(digest[:6])
}

// wordsOf leaves out a phrase's count, times, durations and amounts.
func wordsOf(phrase core.Phrase) []string {
	words := []string{phrase.ID}
	for _, value := range phrase.Vars {
		if value.Phrase != nil {
			words = append(words, wordsOf(*value.Phrase)...)
		} else {
			words = append(words, withoutFigures(value.Text))
		}
	}
	return words
}

var (
	uuid      = core.LazyRegexp(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	temporary = core.LazyRegexp(`\btmp\.\w+`)
	// wordForm keeps the underscores and the digits of a name in one word.
	wordForm = core.LazyRegexp(`[\pL\pN_]+`)
	// codeName is a word after which a number says what went wrong, and not how much or when.
	codeName = core.LazyRegexp(`^(status|code|exit|exited|errno|error|signal|http|returned)$`)
	// figure is a number with or without a unit, or a generated id. A name such as python3 or E0308 is neither.
	figure = core.LazyRegexp(`^\d|\d{5}|^[0-9a-f]{7,}$|^\w*(\d[a-z]+){2}\w*$|^\w+_[a-z0-9]{16,}$`)
	// measure is a word that belongs to a figure next to it: a unit, or a part of a date.
	measure = core.LazyRegexp(`^([nµum]?s|[mhd]|(milli)?sec(ond)?s?|min(ute)?s?|h(ou)?rs?|days?|weeks?|` +
		`[kmgt]?i?b|bytes?|[ap]m|z|utc|gmt|(a[cekw]|nz|[abcehijkmp])[sd]t|[cew]es?t|` +
		`(mon|tue|wed|thu|fri|sat|sun)([a-z]*day)?|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|` +
		`aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)$`)
)

// withoutFigures gives the words of a text that stay the same when only a time, a duration or a count changes.
func withoutFigures(text string) string {
	text = strings.ToLower(printed.WithoutColours(text))
	text = temporary().ReplaceAllString(uuid().ReplaceAllString(text, ""), "")
	words := wordForm().FindAllString(text, -1)
	hasFigures := slices.ContainsFunc(words, figure().MatchString)
	var kept []string
	for i, word := range words {
		isCode := i > 0 && codeName().MatchString(words[i-1]) && isCodeAt(words, i)
		if isCode || !figure().MatchString(word) && (!hasFigures || !measure().MatchString(word)) {
			// A count changes the nouns and verbs near it.
			kept = append(kept, singular(word))
		}
	}
	return strings.Join(kept, " ")
}

// isCodeAt tells "error 404" from "error: 3 tests failed" and from "ERROR 12:30:05".
func isCodeAt(words []string, i int) bool {
	const longestCode = 3
	word, next := words[i], ""
	if i+1 < len(words) {
		next = words[i+1]
	}
	if len(word) > longestCode || strings.Trim(word, "0123456789") != "" {
		return false
	}
	if words[i-1] != "error" && words[i-1] != "returned" {
		return true
	}
	isCounted := strings.HasSuffix(next, "s") || next == "of" || measure().MatchString(next)
	return len(word) == longestCode && word >= "400" && word < "600" && !isCounted
}

var singulars = map[string]string{"are": "is", "were": "was", "have": "has"}

func singular(word string) string {
	if irregular, found := singulars[word]; found {
		word = irregular
	}
	for _, ending := range []string{"ies", "es", "s", "e", "y"} {
		if stem, found := strings.CutSuffix(word, ending); found {
			return strings.TrimRight(stem, "s")
		}
	}
	return word
}
