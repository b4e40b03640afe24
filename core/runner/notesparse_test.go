package runner

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/veglia-bot/veglia/core"
)

func TestTheWaysInWhichNotesAreWrittenAndSaved(t *testing.T) {
	const plain = "## In brief\nPerché sì.\n\n## À décider\n- One?\n- Two?\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	want := core.NoteParts{InBrief: "Perché sì.", ToDecide: []string{"One?", "Two?"}}
	for name, file := range map[string]string{
		"UTF-16":          wide,
		"byte order mark": "\ufeff" + plain,
		"carriage return": strings.ReplaceAll(plain, "\n", "\r"),
		"colours":         "\x1b[32m" + plain + "\x1b[0m",
		"split accents":   strings.Replace(plain, "À décider", "A\u0300 de\u0301cider", 1),
		"no accents":      strings.Replace(plain, "À décider", "A DECIDER", 1),
		"hard spaces":     "##\u00a0In\u00a0brief\nPerché sì.\n## To decide\u00a0:\n-\u00a0One?\n-\u00a0Two?",
		"in a fence":      "```markdown\n" + plain + "```\n",
		"bold":            "**In brief:** Perché sì.\n**To decide**\n• One?\n• Two?\n",
		"colons":          "In brief: Perché sì.\nTo decide:\n1) One?\n2) Two?\n",
		"underlined":      "In brief\n--------\nPerché sì.\n---\nTo decide\n=====\n- [ ] One?\n- [ ] Two?\n",
		"decorated":       "# Night\n## 1. 📝 In brief\nPerché sì.\n##To decide\n### One?\n### Two?\n",
		"placeholders":    plain + "- …\n## To check\n_None yet._\n## Fixed\n- TBD\n<!-- fill in -->\n",
	} {
		assert.Equal(t, want, parseNotes(decodeNotes(file)), name)
	}
}

func TestTextUnderAnUnknownHeadingIsShown(t *testing.T) {
	for file, want := range map[string]core.NoteParts{
		"# Notte\n## In due parole\nTutto bene.\n## Da decidere\n- Tolgo la cache?": {
			InBrief: "Tutto bene.", ToDecide: []string{"Tolgo la cache?"}, Details: "## In due parole",
		},
		"## In brief\nFine.\n## Warning\nThe disk is failing.\n## Details\nMore.\n### Log\nLong.": {
			InBrief: "Fine.", ToCheck: []string{"Warning: The disk is failing."}, Details: "More.\n\n### Log\n\nLong.",
		},
		"## To decide\n### Backend\n- A?\n- B?\n### Drop C?\nIt is old.": {
			ToDecide: []string{"Backend: A?", "Backend: B?", "Drop C? It is old."},
		},
		"# The deploy failed\nSee the log.": {InBrief: "See the log.", Details: "# The deploy failed"},
		"## To decide\nFor the shop:\n- A?": {ToDecide: []string{"For the shop: A?"}},
		"## Fixed\n- Slow\n- Cause: a lock\n### Login hung\n- Commit: abc": {
			Fixed: []core.Fix{{Symptom: "Slow", Cause: "a lock"}, {Symptom: "Login hung", Commit: "abc"}},
		},
		"---\ndate: today\n---\n# Night\nAll tests pass.": {InBrief: "All tests pass.", Details: "date: today"},
	} {
		assert.Equal(t, want, parseNotes(file), file)
	}
}

func TestNoWordOfANotesFileIsLost(t *testing.T) {
	shapes := []string{
		"", "", "%s", "%s:", "%s?", "- %s", "  - %s", "1. %s", "  - Cause: %s", "- Commit: %s", "> %s", "    %s",
		"## %s", "### %s", "| %s |", "[%s]: /a", "<div>%s</div>", "**To check:** %s", "```", "---", "===", "- None",
		"## In brief", "## To decide", "# To check", "### Fixed", "## Details",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		file, words := "# Title\n", []string{}
		for i := range 10 {
			line := shapes[random.IntN(len(shapes))]
			if strings.Contains(line, "%s") {
				words = append(words, fmt.Sprint("word", i))
				line = fmt.Sprintf(line, words[len(words)-1])
			}
			file += line + "\n"
		}
		kept := fmt.Sprint(parseNotes(file))
		for _, word := range words {
			require.Contains(t, kept, word, file)
		}
	}
}
