package chat_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/literal"
)

// linesOnAPhone counts the lines of a text on a screen that is 44 characters wide.
func linesOnAPhone(text string) (lines int) {
	const width = 44
	for line := range strings.SplitSeq(text, "\n") {
		lines += max((literal.Length(line)+width-1)/width, 1)
	}
	return lines
}

func TestTheHelpFitsOneScreenAndHasEveryCommandATapAway(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	commandLine := regexp.MustCompile(`(?m)^/(\w+)`)
	for language, description := range map[string]string{
		"en": "This list of commands", "it": "L'elenco dei comandi", "fr": "La liste des",
	} {
		n.say("/settings language "+language, "")
		menu := server.WaitMenu(description)
		first := n.say("/help", "/today")
		assert.LessOrEqual(t, linesOnAPhone(first.Text), 20, first.Text)

		var listed []string
		for _, label := range first.Labels() {
			n.tap(first, label)
			page := n.WaitEdit(first, label+"\n/")
			assert.LessOrEqual(t, strings.Count(page.Text, "\n"), 20, page.Text)
			for _, match := range commandLine.FindAllStringSubmatch(page.Text, -1) {
				listed = append(listed, match[1])
			}
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(menu)), listed)
		for name, text := range menu {
			assert.LessOrEqual(t, literal.Length(text), 100, "Discord would cut the description of %s", name)
		}
	}
}
