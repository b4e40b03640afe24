package runner

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// holds reports whether a credential is this run's, and still good.
func (r *run) holds(credential string) bool {
	return subtle.ConstantTimeCompare([]byte(credential), []byte(r.credential)) == 1 && r.ctx.Err() == nil
}

func (r *run) callTool(ctx context.Context, use core.ToolCall) (core.ToolResult, error) {
	r.limits.signOfLife()
	use, err := r.checked(use)
	if err != nil {
		r.log.entry("tool", err.Error())
		return core.ToolResult{Text: r.secrets.mask("Nothing was done: " + err.Error() + "."), Failed: true}, nil
	}
	if use.WaitChildren != nil {
		defer r.limits.hold()()
	}
	if use.History == nil && use.Notes == nil && use.WaitChildren == nil {
		r.deeds.markActed()
	}
	sent := r.calls.begin()
	defer r.calls.withdraw(sent.id)
	use.Call = sent.id
	r.updates.send(core.Update{Tool: &use})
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
	result := *sent.reply.ToolResult
	if use.Notes != nil && !result.Failed {
		result.Text += r.saveNotes(*use.Notes)
	}
	return masked(r.secrets, result), nil
}

// checked is the call as the engine may have it. Its errors are for the agent.
func (r *run) checked(use core.ToolCall) (_ core.ToolCall, err error) {
	if use.Notify != nil {
		// A file comes only from the folder, and never from the caller.
		use.Notify = &core.NotifyCall{Text: use.Notify.Text, Path: use.Notify.Path}
	}
	if encoded, err := json.Marshal(use); err != nil || len(encoded) > maxCall {
		return use, fmt.Errorf("a call may hold at most %d KiB, so shorten it", maxCall>>10)
	}
	if use.Notify != nil && use.Notify.Path != "" {
		use.Notify.File, err = r.fileToSend(use.Notify.Path)
	}
	return use, err
}

func (r *run) fileToSend(path string) (*core.File, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	relative, inside := paths.ResolvedBelow(r.dir, path)
	if !inside {
		return nil, fmt.Errorf("%s is outside the job's folder, and only files inside it can be sent", path)
	}
	if !r.mayRead(path, filepath.Join(r.dir, relative)) {
		return nil, fmt.Errorf("the rules do not let you read %s unasked, so it cannot be sent", path)
	}
	data, err := readInside(r.dir, relative)
	if err != nil {
		return nil, err
	}
	return &core.File{Name: filepath.Base(path), Data: data}, nil
}

func (r *run) mayRead(files ...string) bool {
	read := r.located(core.Action{Tool: core.ToolRead, Paths: slices.Compact(files)})
	found := r.judge.rule(read)
	if found.Verdict == core.Deny {
		r.recordDenial(read, found.Reason)
	}
	return found.Verdict == core.Allow
}

// readInside reads an ordinary file of at most maxFile bytes. No link can lead it out of dir.
func readInside(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not an ordinary file", name)
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxFile>>20)
	}
	return data, err
}
