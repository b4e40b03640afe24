package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// Format numbers the layout of keys and records. Raise it, with a migration and a new fixture in
// testdata, whenever an older release could misread what a newer one wrote.
const Format = 1

const formatFile = "FORMAT"

// readFormat refuses a store of another format, and reports whether the store has its marker.
func readFormat(dir string) (isMarked bool, err error) {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	// An empty file is one whose writer was killed.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || format < 1 {
		return false, damaged(dir, core.Say("store.file_bad").With("File", formatFile))
	}
	return true, checkFormat(format, dir)
}

func writeFormat(dir string) error {
	return safefile.Replace(filepath.Join(dir, formatFile), strconv.Itoa(Format)+"\n")
}

func checkFormat(format int, where string) error {
	if format != Format {
		return core.Say("store.format").With("Where", where).With("Found", strconv.Itoa(format)).Counting(Format)
	}
	return nil
}
