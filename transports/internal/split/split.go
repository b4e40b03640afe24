// Package split cuts a message into parts that a chat service accepts.
//
// It cuts blocks and spans, never markup, so each part is rendered whole: a style or a code block
// that crosses a cut is closed in one part and opened again in the next.
package split

import (
	"fmt"
	"math"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// Limits is what one message of a service can hold.
type Limits struct {
	// Fits reports whether the blocks fit, with markup and without.
	Fits      func(blocks []core.Block) bool
	FileBytes int
	Rows      int
	RowLength int
}

// TextFile is the name of the file that holds a very long text.
const TextFile = "message.txt"

// maxTextParts is how many messages in a row are still better than a file.
const maxTextParts = 4

// Message implements core.Transport's Split. Each file is a part of its own, ahead of the text.
// A very long text keeps its beginning and its end in the chat, around a file with all of it. It also keeps
// there each block that has buttons.
func Message(message core.Message, limits Limits) []core.Message {
	blocks := sanitize(message.Blocks)
	var parts []core.Message
	for _, file := range message.Files {
		if len(file.Data) == 0 {
			// No service takes an empty file.
			blocks = append(blocks, core.TextBlock(core.Line, file.Name+" (0 B)"))
		}
		parts = append(parts, fileParts(file, limits.FileBytes)...)
	}
	parts = append(parts, textParts(blocks, limits)...)

	keyboards := slices.Collect(slices.Chunk(arrange(message.Buttons, limits), limits.Rows))
	if len(parts) == 0 || len(keyboards) > 0 && len(parts[len(parts)-1].Blocks) == 0 {
		parts = append(parts, core.Message{Blocks: ellipsis()})
	}
	if len(keyboards) == 0 {
		return parts
	}
	parts[len(parts)-1].Buttons = keyboards[0]
	for _, more := range keyboards[1:] {
		parts = append(parts, core.Message{Blocks: ellipsis(), Buttons: more})
	}
	return parts
}

func textParts(blocks []core.Block, limits Limits) []core.Message {
	whole := flatten(blocks)
	if parts, few := cutUp(whole, limits, maxTextParts); few {
		return parts
	}
	return aroundFile(whole, limits)
}

// cutUp cuts a text into parts, unless that takes more than most.
func cutUp(whole flat, limits Limits, most int) (parts []core.Message, few bool) {
	for from := 0; from < len(whole.text); {
		if len(parts) == most {
			return nil, false
		}
		to, next := whole.cutAfter(from, limits.Fits)
		if !whole.isBlank(from, to) {
			parts = append(parts, core.Message{Blocks: whole.slice(from, to)})
		}
		from = next
	}
	return parts, true
}

func aroundFile(whole flat, limits Limits) []core.Message {
	fits := func(blocks []core.Block) bool { return limits.Fits(slices.Concat(blocks, ellipsis())) }
	headEnd, _ := whole.cutAfter(0, fits)
	tailStart := whole.tailStart(fits)
	file := core.File{Name: TextFile, Data: []byte(core.Message{Blocks: whole.blocks}.Text() + "\n")}
	between, _ := cutUp(flatten(withButtonsBetween(whole, headEnd, tailStart)), limits, math.MaxInt)
	return slices.Concat(
		[]core.Message{{Blocks: slices.Concat(whole.slice(0, headEnd), ellipsis())}},
		fileParts(file, limits.FileBytes),
		between,
		[]core.Message{{Blocks: slices.Concat(ellipsis(), whole.slice(tailStart, len(whole.text)))}},
	)
}

// withButtonsBetween lists the blocks that have buttons and lie, in whole or in part, between two offsets. An
// ellipsis stands for the text between two of them.
func withButtonsBetween(whole flat, from, to int) (blocks []core.Block) {
	last := -1
	for i, block := range whole.blocks {
		if !block.HasButtons || whole.endOf(i) <= from || whole.starts[i] >= to {
			continue
		}
		if last >= 0 && last != i-1 {
			blocks = append(blocks, ellipsis()...)
		}
		blocks, last = append(blocks, block), i
	}
	return blocks
}

// fileParts numbers the pieces of a file that is too large, as NAME.001 and so on.
func fileParts(file core.File, limit int) (parts []core.Message) {
	for piece := range slices.Chunk(file.Data, limit) {
		name := file.Name
		if len(file.Data) > limit {
			name = fmt.Sprintf("%s.%03d", name, len(parts)+1)
		}
		parts = append(parts, core.Message{Files: []core.File{{Name: name, Data: piece}}})
	}
	return parts
}

// arrange keeps the given rows where it can, and else packs the buttons as tightly as allowed.
func arrange(rows [][]core.Button, limits Limits) (arranged [][]core.Button) {
	for _, row := range rows {
		arranged = slices.AppendSeq(arranged, slices.Chunk(row, limits.RowLength))
	}
	if len(arranged) > limits.Rows {
		return slices.Collect(slices.Chunk(slices.Concat(rows...), limits.RowLength))
	}
	return arranged
}

func ellipsis() []core.Block { return []core.Block{core.TextBlock(core.Line, "…")} }
