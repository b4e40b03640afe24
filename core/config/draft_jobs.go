package config

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

const jobsKey = "jobs"

// JobPath is the path of a job, or of one of its keys.
func JobPath(job string, keys ...string) []string { return append([]string{jobsKey, job}, keys...) }

// JobText is one job as the file has it, with its comments and the empty lines above it, and the number of the line on
// which that begins. It is empty if the job is not there.
func (d *Draft) JobText(job string) (text string, line int) {
	_, found, rest := d.layout.find(JobPath(job))
	if len(rest) > 0 {
		return "", 0
	}
	from, to := d.layout.jobSpan(found)
	return d.layout.between(from, to), d.layout.lineOf(from)
}

// JobTextSince gives what has become of a job's text in an earlier draft, of which nothing else has changed. That can
// be more than JobText: the comments above a last key that was removed no longer count as the job's.
func (d *Draft) JobTextSince(earlier *Draft, job string) string {
	text, _ := d.JobText(job)
	_, found, rest := earlier.layout.find(JobPath(job))
	if text == "" || len(rest) > 0 {
		return text
	}
	from, to := earlier.layout.jobSpan(found)
	return d.layout.between(from, len(d.layout.text)-(len(earlier.layout.text)-to))
}

// JobTextLike is JobText, or else the given text if the file has that, and it goes on only with comments.
func (d *Draft) JobTextLike(job, text string) string {
	present, line := d.JobText(job)
	if !strings.HasSuffix(present, "\n") || !strings.HasPrefix(text, present) {
		return present
	}
	from := d.layout.lineStarts[line-1]
	gapEnd := d.layout.skipComments(from+utf8.RuneCountInString(present), "")
	if strings.HasPrefix(d.layout.between(from, gapEnd), text) {
		return text
	}
	return present
}

func (l layout) jobSpan(job member) (from, to int) {
	if job.inBrackets {
		return job.start, job.end
	}
	from = l.lineStart(job.start)
	for from > 0 && l.restOfLine(l.lineStart(from-1)) == "" {
		from = l.lineStart(from - 1)
	}
	return from, l.afterLines(job)
}

// RemoveJob takes a job out, together with its comments.
func (d *Draft) RemoveJob(job string) error {
	parent, found, rest := d.layout.find(JobPath(job))
	if len(rest) > 0 {
		return inherited(JobPath(job))
	}
	text := d.layout.without(parent, found, true)
	if from, to := d.layout.jobSpan(found); !found.inBrackets {
		text = d.layout.spliced(from, to, "")
	}
	return d.take(text, [][]string{JobPath(job)}, nil)
}

// ReplaceJob puts a text in place of a job's present one, as JobTextLike gave it. Only the values at the paths may
// change.
func (d *Draft) ReplaceJob(job, present, text string, paths [][]string) error {
	_, found, rest := d.layout.find(JobPath(job))
	if len(rest) > 0 {
		return inherited(JobPath(job))
	}
	from, _ := d.layout.jobSpan(found)
	return d.take(d.layout.spliced(from, from+utf8.RuneCountInString(present), text), paths, nil)
}

// InsertJob puts in a job with a text that JobText gave: at its line if that is between jobs, and else after the last.
func (d *Draft) InsertJob(job, text string, line int) (err error) {
	// With a job in it, the jobs key is there and has the layout that the text was written for.
	trial := *d
	if err := trial.Set(JobPath(job, "prompt"), Tree{Text: job}); err != nil {
		return err
	}
	var texts []string
	if l := d.layout; strings.HasSuffix(text, "\n") && 0 < line && line <= len(l.lineStarts) {
		texts = append(texts, l.spliced(l.lineStarts[line-1], l.lineStarts[line-1], text))
	}
	_, found, _ := trial.layout.find(JobPath(job))
	from, to := trial.layout.jobSpan(found)
	if !found.inBrackets && !strings.HasSuffix(text, "\n") {
		// It was the only job in braces.
		text = indented(text+"\n", trial.layout.column(found.start))
	}
	for _, whole := range append(texts, trial.layout.spliced(from, to, text)) {
		next := *d
		err = next.take(whole, [][]string{JobPath(job)}, nil)
		if placed, _ := next.JobText(job); err == nil && strings.TrimSpace(placed) == strings.TrimSpace(text) {
			*d = next
			return nil
		}
	}
	return cmp.Or(err, unusual(JobPath(job)))
}
