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
// cmd/veglia/testdata, whenever an older release could misread what a newer one wrote.
const Format = 4

const (
	formatFile  = "FORMAT"
	firstFormat = 1
)

// readFormat gives the format in a store's marker, or zero if it has none. It refuses that of a later release.
func readFormat(dir string) (int, error) {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	// An empty file is one whose writer was killed.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || format < firstFormat {
		return 0, damaged(dir, core.Say("store.file_bad").With("File", formatFile))
	}
	return format, checkFormat(format, dir)
}

// upgrade migrates a store whose marker has an earlier format or is missing, and only then writes the marker.
func (s *Store) upgrade(marked int) error {
	if marked == Format {
		return nil
	}
	if err := s.migrate(); err != nil {
		return err
	}
	return writeFormat(s.dir)
}

func writeFormat(dir string) error {
	return safefile.Replace(filepath.Join(dir, formatFile), strconv.Itoa(Format)+"\n")
}

func checkFormat(format int, where string) error {
	if format < firstFormat || format > Format {
		return core.Say("store.format").With("Where", where).With("Found", strconv.Itoa(format)).Counting(Format)
	}
	return nil
}
