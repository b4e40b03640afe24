package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// noteChanges remembers how a command may change the disk. The whole script is evaluated against the disk as it is
// now, so later commands must allow for such changes.
func (t *tracer) noteChanges(op Operation) {
	t.afterGit = t.afterGit || op.Canonical[0] == "git" && !op.ReadOnly
	t.noteWrites(op.Text, op.Files)
	t.noteNewLinks(op.Text, op.Effect)
	removes := slices.ContainsFunc(op.Files, func(file command.Access) bool {
		return file.Use == command.Remove || file.Use == command.Move
	})
	t.afterRemoval = t.afterRemoval || removes || isOneOf(op.Canonical[0], "rmdir", "chmod")
}

// noteNewLinks remembers the links that a command makes, and marks it as unclear if it uses a link made earlier in
// the script. Such a link is not on the disk yet, so we cannot see where it leads.
func (t *tracer) noteNewLinks(text string, effect command.Effect) {
	if t.links != nil && t.usesNewLink(effect) {
		t.record(Unclear, text)
	}
	for _, file := range effect.Files {
		if file.Use == command.Write && len(effect.Canonical) > 0 && effect.Canonical[0] == "ln" {
			t.links = append(t.links, disk.Abs(effect.Dir, file.Path))
		}
	}
}

func (t *tracer) usesNewLink(effect command.Effect) bool {
	reaches := func(name string, followsLinksBelow bool) bool {
		name = disk.Abs(effect.Dir, name)
		return slices.ContainsFunc(t.links, func(link string) bool {
			return paths.Within(link, name) || followsLinksBelow && paths.Within(name, link)
		})
	}
	for _, search := range effect.Searches {
		if slices.ContainsFunc(search.Roots, func(root string) bool { return reaches(root, search.Walk.Follow) }) {
			return true
		}
	}
	return slices.ContainsFunc(effect.Files, func(file command.Access) bool { return reaches(file.Path, false) })
}

// noteWrites looks for written files that would change the meaning of another part of the script:
//   - a name that starts with "-" becomes an option when a later glob matches it;
//   - a name that starts with "!" is not the file that zsh writes, since it reads ">!" as one operator;
//   - a file named HEAD can make git take its folder for a repository;
//   - an ignore file changes which files a later search opens.
func (t *tracer) noteWrites(text string, files []command.Access) {
	for _, file := range files {
		name := path.Base(file.Path)
		switch {
		case file.Use != command.Write:
		case name[0] == '-', name[0] == '!', strings.EqualFold(name, "HEAD") && strings.Contains(text, ">"):
			t.record(Unclear, text)
		case strings.HasSuffix(name, "ignore"):
			t.afterIgnore = true
		}
	}
}

// runsDownload reports whether a command runs code that the script has fetched, through a substitution or a file.
// downloads are the texts of the statements that fetched something. A file counts as fetched if one of them has its
// name.
func runsDownload(op Operation, downloads []string) bool {
	if len(downloads) == 0 {
		return false
	}
	code := op.Canonical[0]
	if command.IsInterpreter(code) {
		at := slices.IndexFunc(op.Canonical[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		if at < 0 {
			return false
		}
		code = op.Canonical[1+at]
	} else if word.Known(code) && !strings.Contains(op.AllowForm[0], "/") {
		return false
	}
	if word.MayBeAnything(code) || code == substitutedFile {
		return true
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n\"'>;&|=?", r) }
	return slices.ContainsFunc(downloads, func(download string) bool {
		words := strings.FieldsFunc(download, isSeparator)
		return slices.ContainsFunc(words, func(w string) bool { return path.Base(w) == path.Base(code) })
	})
}
