package gitdoor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// fetch brings objects into the gate, and from there into the repository. Each of the batch is an object and its name.
func (h *helper) fetch(batch []string) error {
	var wanted strings.Builder
	isLazy := true
	for _, line := range batch {
		id, name, _ := strings.Cut(line, " ")
		if !objectID.MatchString(id) {
			return fmt.Errorf("%q is no object", id)
		}
		wanted.WriteString(id + "\n")
		isLazy = isLazy && id == name && h.option("filter") != ""
	}
	shallow, err := h.gate.learnHistory()
	if err != nil {
		return err
	}
	args := append([]string{"fetch", "--stdin", "--quiet", "--no-tags", "--no-write-fetch-head"}, h.fetchOptions()...)
	if isLazy {
		// A partial clone wants objects of commits that it has. A server that knows of those commits leaves them out.
		args = append([]string{"-c", "fetch.negotiationAlgorithm=noop"}, args...)
	}
	if _, err := h.gate.git(wanted.String(), append(args, "origin")...); err != nil {
		return fmt.Errorf("the fetch from %s failed", h.gate.address.remote)
	}
	if err := h.handOverPacks(); err != nil {
		return err
	}
	return h.handOverShallow(shallow)
}

func (h *helper) fetchOptions() (args []string) {
	depth := "--depth="
	if h.option("deepen-relative") == "true" {
		depth = "--deepen="
	}
	withValue := map[string]string{"depth": depth, "deepen-since": "--shallow-since=", "filter": "--filter="}
	for name, option := range withValue {
		if value := h.option(name); value != "" && value != "0" {
			args = append(args, option+value)
		}
	}
	for _, ref := range h.options["deepen-not"] {
		args = append(args, "--shallow-exclude="+ref)
	}
	for _, name := range []string{"update-shallow", "refetch"} {
		if h.option(name) == "true" {
			args = append(args, "--"+name)
		}
	}
	return args
}

// handOverPacks moves the gate's packs to the repository, where the gate still finds their objects.
func (h *helper) handOverPacks() error {
	folder := h.gate.path("objects/pack")
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name, isPack := strings.CutSuffix(entry.Name(), ".pack"); isPack && err == nil {
			err = h.handOverPack(filepath.Join(folder, name))
		}
	}
	return errors.Join(err, os.RemoveAll(folder), os.Mkdir(folder, 0o700))
}

func (h *helper) handOverPack(name string) error {
	pack, err := os.Open(name + ".pack")
	if err != nil {
		return err
	}
	defer pack.Close()
	command := Command{Args: []string{"git", "index-pack", "--stdin"}, Stdin: pack}
	if _, err := os.Stat(name + ".promisor"); err == nil {
		command.Args = append(command.Args, "--promisor")
	}
	if _, complaint, err := h.capture(h.caller.Run, command, ""); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint))
	}
	return nil
}

// handOverShallow tells the repository where its history now ends.
func (h *helper) handOverShallow(before string) error {
	now, err := os.ReadFile(h.gate.path("shallow"))
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case string(now) == before:
		return nil
	case len(now) == 0:
		_, err = h.inside("", "sh", "-c", "rm "+shallowFile)
	default:
		_, err = h.inside(string(now), "sh", "-c", "set -C; f="+shallowFile+`; cat > "$f.lock" && mv "$f.lock" "$f"`)
	}
	return err
}
