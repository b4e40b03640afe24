package console

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

const (
	// tagLetters has no vowel, so that a tag spells no word, and no letter that looks like a digit.
	tagLetters = "bcdfghjkmnpqrstvwxz"
	// maxCards bounds memory. The codes of older messages stop working.
	maxCards = 2000
)

// card is a message that was printed, with every button that it has ever had.
type card struct {
	ref     core.MessageRef
	tag     string
	buttons []core.Button
	seed    maphash.Seed
	printed uint64
}

// code returns what to type to press a button: the card's tag and the button's number. A button that the
// card has had before keeps its number, and a new one gets the next.
func (c *card) code(button core.Button) string {
	if !slices.Contains(c.buttons, button) {
		c.buttons = append(c.buttons, button)
	}
	return c.tag + strconv.Itoa(slices.Index(c.buttons, button)+1)
}

func (c *card) wouldChange(text string) bool { return maphash.String(c.seed, text) != c.printed }

func (c *card) markPrinted(text string) { c.printed = maphash.String(c.seed, text) }

// cards is the recent messages, oldest first.
type cards struct {
	recent []*card
	count  int
	// firstTag is random, so that a code left on the screen by an earlier process is unlikely to
	// be in use, and none can be typed before it is shown.
	firstTag int
}

func newCards() *cards {
	const twoLetters = len(tagLetters) * len(tagLetters)
	return &cards{firstTag: twoLetters + rand.IntN(twoLetters*(len(tagLetters)-2))}
}

func (c *cards) add(ref core.MessageRef) *card {
	var tag []byte
	for n := c.firstTag + c.count; n > 0; n /= len(tagLetters) {
		tag = append(tag, tagLetters[n%len(tagLetters)])
	}
	c.count++
	added := &card{ref: ref, tag: string(tag), seed: maphash.MakeSeed()}
	c.recent = append(c.recent, added)
	if len(c.recent) > maxCards {
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	return added
}

// of returns the card of a message. It makes a new one for a message that was forgotten, or that an
// earlier process printed.
func (c *cards) of(ref core.MessageRef) *card {
	for _, known := range slices.Backward(c.recent) {
		if known.ref.ID == ref.ID {
			return known
		}
	}
	return c.add(ref)
}

// pressed finds the button that a line names, with or without its brackets.
func (c *cards) pressed(line string) (core.Press, core.MessageRef, bool) {
	code := strings.ToLower(strings.Trim(line, "[]"))
	tag := strings.TrimRight(code, "0123456789")
	number, _ := strconv.Atoi(code[len(tag):])
	for _, known := range c.recent {
		if known.tag == tag && number >= 1 && number <= len(known.buttons) {
			return known.buttons[number-1].Press, known.ref, true
		}
	}
	return core.Press{}, core.MessageRef{}, false
}
