package runlog

import (
	"strings"
	"time"
)

// span is the lines of one entry, between two indexes.
type span struct {
	start, end int
	// label is empty for the gap, which takes in the lines of an entry whose start was left out.
	label string
	// at is a Unix time.
	at int64
}

// scanner divides a log into spans, and dates them.
type scanner struct {
	spans []span
	// began is when the run started, which dates a log that has no dates.
	began time.Time
	// midnight is the Unix time from which the clock of the last entry counts.
	midnight int64
	clock    time.Duration
}

func (l Log) scan(began time.Time, isComplete bool) []span {
	s, index := scanner{began: began}, 0
	for line := range strings.Lines(l.text) {
		clock, isEntry := clockOf(line)
		switch {
		case !isComplete && !strings.HasSuffix(line, "\n"):
			// The entry is still being written.
			if len(s.spans) > 0 && line[0] == ' ' {
				return s.spans[:len(s.spans)-1]
			}
			return s.spans
		case isEntry:
			label, _, _ := strings.Cut(strings.TrimSuffix(line[len(factMargin):], "\n"), " ")
			s.begin(index, label, clock)
		case strings.HasPrefix(line, gapStart):
			s.spans = append(s.spans, span{start: index, at: s.now()})
			if index == l.gap.start {
				s.setDate(l.gap.date, 0)
			}
		case len(s.spans) > 0 && strings.HasPrefix(line, factMargin+keyDate+" "):
			s.redate(strings.TrimSpace(line[len(factMargin+keyDate):]))
		}
		if index += len(line); len(s.spans) > 0 {
			s.spans[len(s.spans)-1].end = index
		}
	}
	return s.spans
}

func (s *scanner) now() int64 {
	if s.midnight == 0 {
		return s.began.Unix()
	}
	return s.midnight + int64(s.clock/time.Second)
}

func (s *scanner) begin(index int, label string, clock time.Duration) {
	const zoneStep, summerTime, day = 15 * time.Minute, 2 * time.Hour, 24 * 60 * 60
	switch {
	case s.midnight == 0:
		s.midnight = s.began.Add(-clock).Round(zoneStep).Unix()
	case clock < s.clock-summerTime:
		s.midnight += day
	}
	s.clock = clock
	s.spans = append(s.spans, span{start: index, label: label, at: s.now()})
}

func (s *scanner) setDate(date string, clock time.Duration) {
	if midnight, err := time.Parse(dateLayout, date); err == nil {
		s.midnight, s.clock = midnight.Unix(), clock
	}
}

// redate gives the last entry its date.
func (s *scanner) redate(date string) {
	if last := &s.spans[len(s.spans)-1]; last.label == "" {
		s.setDate(date, 0)
	} else {
		s.setDate(date, s.clock)
		last.at = s.now()
	}
}
