package runlog

import (
	"cmp"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

// The line that stands for the middle of a log. It has the number of bytes, by which offsets stay the same, and the
// date that holds after it. Logs of earlier releases have neither.
const (
	gapStart  = "[… "
	gapDate   = ", up to "
	gapEnd    = " …]\n"
	gapFormat = gapStart + "%d bytes in the middle of this log were left out" + gapDate + "%s" + gapEnd
)

// Log is a log's text at one time.
//
// An offset counts the bytes that were ever written before a place, and an index those that the text still has.
type Log struct {
	text string
	gap  gap
}

// gap is the line that stands for the middle, between two indexes. It is zero if the log is whole.
type gap struct {
	start, end int
	leftOut    int64
	date       string
}

// Read reads a whole log. Its writer keeps it under 3 MiB.
func Read(path string) (Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return Log{}, err
	}
	defer file.Close()
	var text strings.Builder
	if info, err := file.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	_, err = io.Copy(&text, file)
	return newLog(text.String()), err
}

func newLog(text string) Log {
	log := Log{text: text}
	start := strings.Index(text, "\n"+gapStart) + 1
	if strings.HasPrefix(text, gapStart) {
		start = 0
	}
	rest, isGap := strings.CutPrefix(text[start:], gapStart)
	words, _, isWhole := strings.Cut(rest, gapEnd)
	if !isGap || !isWhole {
		return log
	}
	log.gap = gap{start: start, end: start + len(gapStart+words+gapEnd)}
	count, _, _ := strings.Cut(words, " ")
	leftOut, _ := strconv.ParseInt(count, 10, 64)
	log.gap.leftOut = max(leftOut, int64(log.gap.end-start))
	_, log.gap.date, _ = strings.Cut(words, gapDate)
	return log
}

func (l Log) offsetOf(index int) int64 {
	if l.gap.end == 0 || index < l.gap.end {
		return int64(index)
	}
	return int64(l.gap.start+index-l.gap.end) + l.gap.leftOut
}

// indexOf gives the start of the gap for an offset that was left out.
func (l Log) indexOf(offset int64) int {
	if l.gap.end != 0 && offset > int64(l.gap.start) {
		past := offset - l.offsetOf(l.gap.end)
		if offset = int64(l.gap.end) + past; past < 0 {
			return l.gap.start
		}
	}
	return int(min(max(offset, 0), int64(len(l.text))))
}

// Lines gives the text from an offset, and the offset that follows it. A line that has no end yet is left for later,
// unless the log is complete.
func (l Log) Lines(from int64, isComplete bool) (text string, next int64) {
	start, end := l.indexOf(from), len(l.text)
	if !isComplete {
		end = strings.LastIndexByte(l.text, '\n') + 1
	}
	if end <= start {
		return "", from
	}
	return l.text[start:end], l.offsetOf(end)
}

// entryStartBefore is the index of the last entry that begins before an index.
func (l Log) entryStartBefore(index int) int {
	for index > 0 {
		index = strings.LastIndexByte(l.text[:index-1], '\n') + 1
		if _, isEntry := clockOf(l.text[index:]); isEntry {
			break
		}
	}
	return index
}

// dateBefore is the date that holds at an index past the gap. It is empty if the log gives none.
func (l Log) dateBefore(index int) string {
	const marker = "\n" + factMargin + keyDate + " "
	at := strings.LastIndex(l.text[l.gap.end:index], marker)
	if at < 0 {
		return l.gap.date
	}
	date, _, _ := strings.Cut(l.text[l.gap.end+at+len(marker):], "\n")
	return cmp.Or(strings.TrimSpace(date), l.gap.date)
}

// clockOf reads the time of day with which an entry begins.
func clockOf(line string) (clock time.Duration, isEntry bool) {
	if len(line) < len(factMargin) || line[2] != ':' || line[5] != ':' || line[8] != ' ' {
		return 0, false
	}
	for at := 0; at < len(time.TimeOnly); at += 3 {
		tens, ones := line[at]-'0', line[at+1]-'0'
		if tens > 9 || ones > 9 {
			return 0, false
		}
		clock = clock*60 + time.Duration(tens*10+ones)*time.Second
	}
	return clock, true
}
