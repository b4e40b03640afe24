package discordtest

import (
	"regexp"
	"strings"
)

// rendering is what Discord's app shows for a message. Markup is removed from its text, so a test sees a
// difference wherever text that should have been escaped was not.
type rendering struct {
	text string
	// mentions and addresses would ping and unfurl, unless the message forbids it.
	mentions, addresses []string
}

// rule is a piece of markup. Its group is what the reader sees.
type rule struct {
	pattern *regexp.Regexp
	// nested says that the group is markup too.
	nested bool
}

func ruleOf(pattern string, nested bool) rule {
	return rule{regexp.MustCompile(`^(?s:` + pattern + `)`), nested}
}

var (
	lineOpening = regexp.MustCompile(`^ *(?:>>> |> |#{1,3} |-# |[-*+] |\d+[.)] )`)
	mention     = regexp.MustCompile(`<@[!&]?\d+>|@everyone|@here`)
	bareAddress = regexp.MustCompile(`^https?://[^\s<]*[^<.,:;"')\]\s]`)
	// rules are tried in order at each position.
	rules = []rule{
		ruleOf(`\\([^0-9A-Za-z\s])`, false),
		ruleOf("```(?:[A-Za-z0-9+-]*\n)?(.+?)\n?```", false),
		ruleOf("``(.*?[^`])``", false),
		ruleOf("`([^`]+)`", false),
		ruleOf(`<(https?://[^ >]+)>`, false),
		ruleOf(`\[([^\]\n]+)\]\(<?https?://[^\s()<>]+>?\)`, true),
		ruleOf(`<(?:@[!&]?|#|t:|a?:\w+:|/\w+:)\d+[^>]*>()`, false),
		ruleOf(`:[a-z][\w+-]*:()`, false),
		ruleOf(`\*\*\*((?:\\.|[^\\])+?)\*\*\*`, true),
		ruleOf(`\*\*((?:\\.|[^\\])+?)\*\*`, true),
		ruleOf(`\*((?:\\.|[^\\*\s])(?:\\.|[^\\*])*)\*`, true),
		ruleOf(`__((?:\\.|[^\\])+?)__`, true),
		ruleOf(`_((?:\\.|[^\\_])+)_`, true),
		ruleOf(`~~(.+?)~~`, true),
		ruleOf(`\|\|(.+?)\|\|`, true),
	}
)

func readMarkdown(markup string) rendering {
	// The server looks for mentions by itself, and ignores escapes.
	read := rendering{mentions: mention.FindAllString(markup, -1)}
	var text strings.Builder
	read.parse(markup, &text, true)
	read.text = strings.ReplaceAll(text.String(), "\u200b", "")
	return read
}

func (r *rendering) parse(markup string, text *strings.Builder, lineStart bool) {
	for markup != "" {
		if lineStart {
			if opening := lineOpening.FindString(markup); opening != "" {
				markup = markup[len(opening):]
				continue
			}
		}
		taken := r.applyRule(markup, text)
		if taken == 0 {
			text.WriteByte(markup[0])
			taken = 1
		}
		lineStart, markup = markup[taken-1] == '\n', markup[taken:]
	}
}

func (r *rendering) applyRule(markup string, text *strings.Builder) (taken int) {
	if strings.HasPrefix(markup, "http") {
		address := bareAddress.FindString(markup)
		if address != "" {
			r.addresses = append(r.addresses, address)
		}
		text.WriteString(address)
		return len(address)
	}
	if !strings.ContainsAny(markup[:1], "\\`<[:*_~|") {
		return 0
	}
	for _, rule := range rules {
		match := rule.pattern.FindStringSubmatch(markup)
		if match == nil {
			continue
		}
		if rule.nested {
			r.parse(match[1], text, false)
		} else {
			text.WriteString(match[1])
		}
		return len(match[0])
	}
	return 0
}
