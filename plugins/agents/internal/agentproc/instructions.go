package agentproc

import (
	"errors"
	"fmt"
	"os"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// maxInstructions is the largest file that is handed to a model as instructions.
const maxInstructions = 2 << 20

// ReadInstructions gives the text of a skill or a file of instructions, to hand to the model. With ask, the supervisor
// is first asked about it as a read in dir. If there is no text to give, the owner is told why.
func (t *CallTracker) ReadInstructions(dir, path string, ask bool) (text string, ok bool) {
	data, err := t.readInstructions(dir, path, ask)
	if err != nil && t.ctx.Err() == nil {
		trouble := sdk.Trouble{Kind: sdk.MissingInstructions, Subject: path, Detail: err.Error()}
		t.supervisor.Observe(sdk.Event{Trouble: &trouble})
	}
	return string(data), err == nil
}

func (t *CallTracker) readInstructions(dir, path string, ask bool) ([]byte, error) {
	// A sandbox shows what a link leads to only from when the read is allowed until it has finished.
	if ask {
		defer t.Finish(path)
		if !t.Permit(t.ctx, path, sdk.Action{Tool: sdk.ToolRead, Dir: dir, Paths: []string{path}}).Allowed {
			return nil, errors.New("reading it was refused")
		}
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not an ordinary file")
	case info.Size() > maxInstructions:
		return nil, fmt.Errorf("it is larger than %d MiB", maxInstructions>>20)
	}
	return os.ReadFile(path)
}
