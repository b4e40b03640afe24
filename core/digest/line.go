package digest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// line is a fact as it stands now.
type line struct {
	core.Fact
	// number ties a line to its buttons. It stays the same when they go.
	number  int
	buttons []core.Button
	// since is what has become of the matter since the report was written.
	since core.Phrase
	// folded says that it is only in the details.
	folded bool
}

// depth is how much of a line's longer parts is shown.
type depth struct{ words, lead, commits int }

var (
	brief = depth{words: briefWords, lead: 2 * briefWords, commits: 3}
	full  = depth{words: fullWords, lead: fullWords, commits: mostCommits}
)

const separator = " · "

func (p page) block(l line, depth depth) core.Block {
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
	add(separator, core.Plain(p.part(p.statement(l.Fact), depth.lead)))
	add(separator, core.Span{Text: l.Action, Style: core.Code})
	if l.Task != 0 {
		// A question is answered from this line, so it is never cut.
		depth.words = fullWords
	}
	words, unlinked := p.quote(literal.Excerpt(l.Quote, depth.words), l.Links)
	add(separator, words...)
	for _, remark := range l.Remarks {
		add(separator, core.Plain(p.part(p.withShortTimes(remark), fullWords)))
	}
	commits := p.commits(l.Commits, depth.commits)
	if !l.CommitsLabel.IsZero() {
		commits = slices.Insert(commits, 0, core.Plain(p.Say(l.CommitsLabel)+" "))
	}
	add(separator, commits...)
	for _, link := range unlinked {
		if !slices.ContainsFunc(spans, func(span core.Span) bool { return span.URL == link }) {
			add(separator, core.Span{Text: linkLabel(link), URL: link})
		}
	}
	add(" → ", core.Span{Text: p.part(l.since, depth.lead), Style: core.Bold})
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

// quote marks words as an agent's and links the addresses in them. It returns the other links.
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

func (p page) commits(commits []core.Commit, most int) (spans []core.Span) {
	for i, commit := range commits {
		if i > 0 {
			spans = append(spans, core.Plain("; "))
		}
		if i == most {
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
