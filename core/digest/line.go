package digest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// line is a fact, with what has become of it since the report was written.
type line struct {
	core.Fact
	// number ties a line to its buttons, whose labels begin with it. The line keeps it when the buttons go.
	number  int
	buttons []core.Button
	// optional counts the last of the buttons that give way when the message has too many.
	optional int
	// position is the fact's among those of the report.
	position int
	// since says how the matter has been settled, if it has.
	since core.Phrase
	// hidden says that the line is only in the details.
	hidden bool
}

// limits bound the longer parts of a line: the characters of the quote and of the statement, and the number of
// commits.
type limits struct{ words, statement, commits int }

var (
	brief = limits{words: briefLength, statement: 2 * briefLength, commits: 3}
	full  = limits{words: fullLength, statement: fullLength, commits: maxCommits}
)

const separator = " · "

func (p page) block(l line, limit limits) core.Block {
	marker := "• "
	if l.number > 0 {
		marker = strconv.Itoa(l.number) + ". "
	}
	spans := []core.Span{core.Plain(marker)}
	add := func(gap string, more ...core.Span) {
		if len(more) == 0 || more[0].Text == "" {
			return
		}
		if len(spans) > 1 {
			spans = append(spans, core.Plain(gap))
		}
		spans = append(spans, more...)
	}
	add("", core.Span{Text: l.Job, Style: core.Bold})
	add(" › ", core.Plain(l.Member))
	add(separator, core.Plain(p.part(p.statement(l.Fact), limit.statement)))
	add(separator, core.Span{Text: l.Action, Style: core.Code})
	if l.Task != 0 {
		// A question is answered from this line, so it is never cut.
		limit.words = fullLength
	}
	words, unlinked := p.quote(literal.Excerpt(l.Quote, limit.words), l.Links)
	add(separator, words...)
	for _, remark := range l.Remarks {
		add(separator, core.Plain(p.part(p.withShortTimes(remark), fullLength)))
	}
	add(separator, p.covered(l.Covers)...)
	commits := p.commits(l.Commits, limit.commits)
	if !l.CommitsLabel.IsZero() {
		commits = slices.Insert(commits, 0, core.Plain(p.Say(l.CommitsLabel)+" "))
	}
	add(separator, commits...)
	for _, link := range unlinked {
		if !slices.ContainsFunc(spans, func(span core.Span) bool { return span.URL == link }) {
			add(separator, core.Span{Text: linkLabel(link), URL: link})
		}
	}
	add(" → ", core.Span{Text: p.part(l.since, limit.statement), Style: core.Bold})
	return core.LineOf(spans...)
}

// part puts a phrase on one line, with no full stop before the next part.
func (p page) part(phrase core.Phrase, limit int) string {
	return strings.TrimSuffix(literal.Excerpt(p.Say(phrase), limit), ".")
}

func (p page) statement(fact core.Fact) core.Phrase {
	if fact.Foreign {
		return fact.Statement
	}
	return p.withShortTimes(fact.Statement)
}

// withShortTimes leaves the date out of the times in one of the report's own phrases, where the time of day alone
// is clear. It does not change a reason inside the phrase, whose wording may need the date.
func (p page) withShortTimes(phrase core.Phrase) core.Phrase {
	const clearBefore, clearAfter = 18 * time.Hour, 6 * time.Hour
	phrase.Vars = slices.Clone(phrase.Vars)
	for i, v := range phrase.Vars {
		offset := v.Time.Sub(p.report.At)
		switch {
		case v.Name == reasonVar:
		case v.Phrase != nil:
			phrase.Vars[i].Phrase = new(p.withShortTimes(*v.Phrase))
		case -clearBefore < offset && offset < clearAfter:
			phrase.Vars[i] = core.Var{Name: v.Name, Text: p.Clock(v.Time)}
		}
	}
	return phrase
}

// quote puts an agent's words in quotation marks, and turns the web addresses in them into links. It also
// returns those of links that are not in the words.
func (p page) quote(words string, links []string) (spans []core.Span, unlinked []string) {
	if words == "" {
		return nil, links
	}
	rest := p.Say(core.Say("report.quoted").With("Words", words))
	unlinked = slices.Clone(links)
	for _, link := range linkPattern().FindAllString(words, -1) {
		if !isLink(link) {
			continue
		}
		before, after, _ := strings.Cut(rest, link)
		spans, rest = append(spans, core.Plain(before), core.Span{Text: linkLabel(link), URL: link}), after
		unlinked = slices.DeleteFunc(unlinked, func(other string) bool { return other == link })
	}
	return append(spans, core.Plain(rest)), unlinked
}

func (p page) commits(commits []core.Commit, limit int) (spans []core.Span) {
	for i, commit := range commits {
		if i > 0 {
			spans = append(spans, core.Plain("; "))
		}
		if i == limit {
			return append(spans, core.Plain("…"))
		}
		subject := commit.Subject
		if subject == "" {
			subject = literal.Head(commit.Hash, 7)
		}
		spans = append(spans, core.Span{Text: subject, URL: commit.URL, Style: core.Italic})
		if commit.Unsure {
			spans = append(spans, core.Plain(" ("+p.Say(core.Say("report.unsure"))+")"))
		}
	}
	return spans
}
