package policy

import (
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// maxPathLength is longer than any path that a system can open. A longer word is not looked up on the disk.
const maxPathLength = 4096

// resolve follows a path from dir. A path within the job's folder is followed from there, which saves looking at each
// folder above it.
func (e *evaluator) resolve(dir, name string) disk.File {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = e.home + name[1:]
	}
	rest, inJob := paths.Below(e.anchors.Dir, name)
	if inJob && !filepath.IsAbs(rest) && !strings.HasPrefix(rest, "/") {
		dir, name = e.anchors.Dir, rest
	}
	if len(name) > maxPathLength {
		return disk.File{Real: disk.Abs(dir, name)}
	}
	return e.links().Resolve(dir, name)
}

// possibleFiles gives every file that a word may name. fromList says that the word holds a list marker, so that
// another command chooses among the files. known is false if they cannot all be found.
func (e *evaluator) possibleFiles(dir, name string) (files []disk.File, fromList, known bool) {
	if word.Known(name) && (dir != "" || filepath.IsAbs(name)) {
		return []disk.File{e.resolve(dir, name)}, false, true
	}
	choices, ok := e.lists.Choices(name)
	for _, choice := range choices {
		// An unknown number stands for a file that does not exist yet, here with 0, and for each existing file that
		// fits.
		sample := strings.ReplaceAll(choice, word.Number, "0")
		if !word.Known(sample) || dir == "" && !filepath.IsAbs(choice) || e.isPastDeadline() {
			return nil, false, false
		}
		files = append(files, e.resolve(dir, sample))
		if sample != choice || strings.ContainsAny(name, "*?[") {
			matches, _ := filepath.Glob(disk.Abs(dir, strings.ReplaceAll(choice, word.Number, "[0-9]*")))
			for _, match := range matches {
				files = append(files, e.resolve(dir, match))
			}
		}
	}
	return files, word.HasList(name), ok
}

// keysOf gives all of a file's keys. The first is that of its real path.
func (e *evaluator) keysOf(file disk.File) []string {
	keys := append(make([]string, 0, 1+len(file.Aliases)), e.anchors.Case.Key(file.Real))
	for _, alias := range file.Aliases {
		keys = append(keys, e.anchors.Case.Key(alias))
	}
	return keys
}

// displayPath gives a path as the owner would write it: relative to the job's folder, or from "~".
func (e *evaluator) displayPath(name string) string {
	if rest, ok := paths.Below(e.anchors.Dir, name); ok && rest != "" {
		return rest
	}
	name = e.copy.InOriginal(name)
	if rest, ok := paths.Below(e.anchors.Home, name); ok {
		return filepath.Join("~", rest)
	}
	return name
}
