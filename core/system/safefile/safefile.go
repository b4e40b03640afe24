// Package safefile writes and names files safely.
package safefile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// Replace puts a file that only its owner can read in place of whatever is at path, a symbolic link
// included. A crash leaves either the old content or the new.
func Replace(path, text string) error {
	draft, err := writeDraft(path, []byte(text))
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	return os.Rename(draft, path)
}

// writeDraft writes and syncs a new private file beside path, and gives its path.
func writeDraft(path string, content []byte) (string, error) {
	draft, err := os.CreateTemp(filepath.Dir(path), ".veglia-")
	if err != nil {
		return "", err
	}
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return "", errors.Join(err, os.Remove(draft.Name()))
	}
	return draft.Name(), nil
}

// WritePrivate is Replace for the owner's own files: it makes the folder, and writes to where a
// symbolic link leads. Do not use it where an agent could have put a link.
func WritePrivate(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Replace(path, text)
}

// Name turns any text into a file name that every system takes and that stays in its folder. A
// long one keeps its end, which has the extension.
func Name(name string) string {
	const longest = 50
	kept := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name))
	name = strings.Trim(string(kept[max(len(kept)-longest, 0):]), ".-")
	// Windows reserves names such as NUL.
	if name != "" && !filepath.IsLocal(name) {
		name = "_" + name
	}
	return cmp.Or(name, "file")
}
