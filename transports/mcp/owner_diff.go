package mcp

import (
	"context"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

// diffPartBytes is how much of a diff one call gives, so that it leaves room in a model's context.
const diffPartBytes = 40_000

type diffArguments struct {
	ID     string `json:"id"               jsonschema:"The change's id, from list_changes."`
	Offset uint32 `json:"offset,omitempty" jsonschema:"The next_offset of the part before."`
}

type diffPart struct {
	api.TextDiff
	// NextOffset is zero in the last part.
	NextOffset int `json:"next_offset,omitempty"`
}

func (t ownerTools) changeDiff(ctx context.Context, arguments diffArguments) (diffPart, error) {
	diff, err := control.CallLong(ctx, t.daemon, api.GetDiff, api.ChangeRef{ID: arguments.ID}, nil)
	part := diffPart{TextDiff: diff.AsText()}
	from := int(min(uint64(arguments.Offset), uint64(len(part.Diff))))
	end := from + diffPartBytes
	if end >= len(part.Diff) {
		part.Diff = part.Diff[from:]
		return part, err
	}
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(part.Diff[end]); back++ {
		end--
	}
	part.Diff, part.NextOffset = part.Diff[from:end], end
	return part, err
}
