package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// maxOutsideOutput is how much of the end of a command's output the agent gets. The log has it all.
const maxOutsideOutput = 32 << 10

// runOutside serves the outside tool: it has a command decided, and runs it with the owner's rights.
func (r *run) runOutside(ctx context.Context, wanted core.OutsideCall) core.ToolResult {
	if r.assignment.Sandbox.Off {
		return core.ToolResult{Text: "This run has no sandbox. Run the command with your shell tool.", Failed: true}
	}
	if !filepath.IsAbs(wanted.Dir) {
		wanted.Dir = filepath.Join(r.dir, wanted.Dir)
	}
	action := core.Action{
		Tool: core.ToolBash, Command: wanted.Command, Dir: filepath.Clean(wanted.Dir), Route: core.ToOutside,
	}
	r.gitAttempts.note(action)
	decided := r.decide(ctx, action)
	if !decided.Allowed {
		return core.ToolResult{Text: decided.Message, Failed: true}
	}
	r.recordStart(action, decided)
	defer r.recordFinish(action)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	output := &outsideOutput{run: r}
	status, err := r.sandbox.RunOutside(ctx, action, output)
	switch {
	case err != nil:
		return core.ToolResult{Text: "The command did not start: " + err.Error() + ".", Failed: true}
	case status != 0:
		return core.ToolResult{Text: fmt.Sprintf("Exit status %d\n%s", status, output), Failed: true}
	}
	return core.ToolResult{Text: "Exit status 0\n" + output.String()}
}

// outsideOutput logs what a command prints, and keeps the end of it.
type outsideOutput struct {
	run *run
	// kept is up to twice maxOutsideOutput, so that a secret is masked before the cut could split it.
	kept []byte
}

func (o *outsideOutput) Write(chunk []byte) (int, error) {
	o.run.limits.markActivity()
	o.run.log.output(string(chunk))
	o.kept = keepLast(append(o.kept, chunk...), 2*maxOutsideOutput)
	return len(chunk), nil
}

func (o *outsideOutput) String() string {
	text := o.run.secrets.mask(string(o.kept))
	if len(text) > maxOutsideOutput {
		text = "(The start is left out.)\n" + text[len(text)-maxOutsideOutput:]
	}
	return strings.ToValidUTF8(text, "\ufffd")
}
