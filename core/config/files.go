package config

import (
	"io/fs"
	"os"
	"strings"

	"github.com/veglia-bot/veglia/core/system/safefile"
)

// stamp is what the file system says of a path. It is zero for a path that cannot be reached.
type stamp struct{ info fs.FileInfo }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info}
}

func (s stamp) equal(other stamp) bool {
	if s.info == nil || other.info == nil {
		return s.info == nil && other.info == nil
	}
	return s.info.Size() == other.info.Size() && s.info.ModTime().Equal(other.info.ModTime()) &&
		s.info.Mode() == other.info.Mode() && os.SameFile(s.info, other.info)
}

// fileRead is a file as it was when a config was made from it. Its text is empty if it could not be read.
type fileRead struct {
	// stamp was taken before the text was read, so a save in between shows as a change.
	stamp stamp
	text  string
}

// filesRead has, by their paths, all that a config depends on: its own file, the secrets file, the prompt files,
// the brief, and the folders and repositories of jobs that were missing.
type filesRead map[string]fileRead

// readWatched reads a small text file, and records it for Watch.
func (l *loader) readWatched(path string) (string, error) {
	before := stampOf(path)
	text, err := readText(path)
	l.config.files[path] = fileRead{before, text}
	return text, err
}

// haveChanged reports whether any of the files is no longer as it was read.
func (files filesRead) haveChanged() bool {
	for path, file := range files {
		if !file.stamp.equal(stampOf(path)) {
			return true
		}
	}
	return false
}

// seemCut reports whether one of the files looks like the beginning of what is being saved in place of an old one.
func (files filesRead) seemCut(old filesRead) bool {
	for path, file := range files {
		if before, isKnown := old[path]; isKnown && seemsCut(before.text, file.text) {
			return true
		}
	}
	return false
}

// seemsCut reports whether a text is the beginning of the old one, or no longer ends as it did and has either fewer
// lines or half a line.
func seemsCut(old, text string) bool {
	oldBody, body := strings.TrimSpace(old), strings.TrimSpace(text)
	if len(body) < len(oldBody) && strings.HasPrefix(oldBody, body) {
		return true
	}
	lastLine := oldBody[strings.LastIndex(oldBody, "\n")+1:]
	return !strings.HasSuffix(body, lastLine) && (strings.Count(body, "\n") < strings.Count(oldBody, "\n") ||
		strings.HasSuffix(old, "\n") && !strings.HasSuffix(text, "\n"))
}

// areBeingWritten reports whether one of the files has changed since an old reading, and is still open for writing.
func (files filesRead) areBeingWritten(old filesRead) bool {
	for path := range files {
		if !old[path].stamp.equal(stampOf(path)) && safefile.IsBeingWritten(path) {
			return true
		}
	}
	return false
}
