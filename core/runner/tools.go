package runner

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runlog"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// hasCredential reports whether a credential is this run's, and the run has not been halted.
func (r *run) hasCredential(credential string) bool {
	return subtle.ConstantTimeCompare([]byte(credential), []byte(r.credential)) == 1 && r.ctx.Err() == nil
}

func (r *run) callTool(ctx context.Context, toolCall core.ToolCall) (result core.ToolResult, err error) {
	r.limits.markActivity()
	r.tools.markReached()
	switch {
	case toolCall.Listed:
		result.Sandboxed = !r.assignment.Sandbox.Off
	case toolCall.Outside != nil:
		// The refusal or the output is in the log already.
		return r.runOutside(ctx, *toolCall.Outside), nil
	case toolCall.Notes != nil:
		result, err = r.takeNotes(ctx, withTexts(*toolCall.Notes, r.forOwner))
	default:
		result, err = r.forward(ctx, withTexts(toolCall, r.forOwner))
	}
	if result.Failed {
		r.log.entry("tool", result.Text)
	}
	if result.Child != 0 && toolCall.StartChild != nil {
		r.log.record(runlog.ChildRecord(result.Child, toolCall.StartChild.Name))
	}
	r.tools.record(toolCall, result, err)
	return masked(r.secrets, result), err
}

// forward has the engine carry out a call.
func (r *run) forward(ctx context.Context, toolCall core.ToolCall) (core.ToolResult, error) {
	toolCall, err := r.checkToolCall(toolCall)
	if err != nil {
		return core.ToolResult{Text: "Nothing was done: " + err.Error() + ".", Failed: true}, nil
	}
	if toolCall.WaitChildren != nil {
		r.log.entry("wait", "for its children")
		defer r.limits.pause()()
	}
	if toolCall.History == nil && toolCall.Tickets == nil && toolCall.Notes == nil && toolCall.WaitChildren == nil {
		r.actions.markActed()
	}
	sent := r.calls.begin()
	defer r.calls.withdraw(sent.id)
	toolCall.Call = sent.id
	r.updates.send(core.Update{Tool: &toolCall})
	select {
	case <-sent.replied:
	case <-ctx.Done():
		return core.ToolResult{}, ctx.Err()
	case <-r.ctx.Done():
		return core.ToolResult{}, ErrCredential
	}
	if sent.reply.ToolResult == nil {
		return core.ToolResult{}, errors.New("the daemon gave no result")
	}
	return *sent.reply.ToolResult, nil
}

// tellOwner sends a message that an agent addressed to the owner with a tool of its own. That tool has already told
// the agent that all went well, so a failure is the run's trouble.
func (r *run) tellOwner(message string) {
	call := core.ToolCall{Notify: &core.NotifyCall{Text: r.secrets.clip(r.forOwner(message), maxCall/8)}}
	if result, err := r.forward(r.ctx, call); err != nil || result.Failed {
		r.troubles.add(withDetail(core.Say("runner.tool_failed").With("Tool", "notify"), result.Text))
	}
}

// checkToolCall checks a call's size, and attaches the file that a notify call names. Its errors are worded for
// the agent.
func (r *run) checkToolCall(toolCall core.ToolCall) (_ core.ToolCall, err error) {
	if toolCall.Notify != nil {
		// Drop any content that the caller attached. A file is only ever read here, from the run's folder.
		toolCall.Notify = &core.NotifyCall{Text: toolCall.Notify.Text, Path: toolCall.Notify.Path}
	}
	if toolCall.Notes != nil {
		// Notes have been cut to size, and are never refused.
		return core.ToolCall{Notes: toolCall.Notes}, nil
	}
	if encoded, err := json.Marshal(toolCall); err != nil || len(encoded) > maxCall {
		return toolCall, fmt.Errorf("a call may hold at most %d KiB, so shorten it", maxCall>>10)
	}
	if toolCall.Notify != nil && toolCall.Notify.Path != "" {
		toolCall.Notify.File, err = r.fileToSend(toolCall.Notify.Path)
	}
	return toolCall, err
}

func (r *run) fileToSend(path string) (*core.File, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	path = r.inCopy(path)
	relative, inside := paths.ResolvedBelow(r.dir, path)
	if !inside {
		return nil, fmt.Errorf("%s is outside the job's folder, and only files inside it can be sent", path)
	}
	if !r.mayRead(path, filepath.Join(r.dir, relative)) {
		return nil, fmt.Errorf("the rules do not let you read %s unasked, so it cannot be sent", path)
	}
	data, info, err := readInside(r.dir, relative, maxFile)
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", relative, maxFile>>20)
	}
	return &core.File{Name: filepath.Base(filepath.Clean(path)), Data: data}, nil
}

// mayRead reports whether the policy lets the run read the files without a request.
func (r *run) mayRead(files ...string) bool {
	read := r.withDir(core.Action{Tool: core.ToolRead, Paths: slices.Compact(files)})
	assessed := r.evaluator.evaluate(read)
	if assessed.Verdict == core.Deny {
		r.recordDenial(read, assessed.Reason)
	}
	return assessed.Verdict == core.Allow
}

// readInside reads an ordinary file, up to limit bytes. No link can lead it out of dir.
func readInside(dir, name string, limit int64) ([]byte, fs.FileInfo, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not an ordinary file", name)
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, info, err
}
