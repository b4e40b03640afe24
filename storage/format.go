package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// Format numbers the layout of keys and records. Raise it, with a migration and a new fixture in
// testdata, whenever an older release could misread what a newer one wrote.
const Format = 1

const formatFile = "FORMAT"

// ensureFormat writes the format marker of a new store, and refuses a store of another format before
// Badger can touch it.
func ensureFormat(dir string) error {
	path := filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	// An empty file is one whose writer was killed.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return os.WriteFile(path, []byte(strconv.Itoa(Format)+"\n"), 0o600)
	}
	if err != nil {
		return err
	}
	return checkFormat(string(text), dir)
}

func checkFormat(text, where string) error {
	text = strings.TrimSpace(text)
	if text != strconv.Itoa(Format) {
		return core.Say("store.format").With("Where", where).With("Found", text).Counting(Format)
	}
	return nil
}
