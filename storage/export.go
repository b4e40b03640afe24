package storage

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/veglia-bot/veglia/core"
)

// An export is lines of JSON: a header, one entry for each key, and a last line that counts the entries.
type (
	exportHeader struct {
		Format int `json:"format"`
		// Counted says that there is a last line. The exports of early releases have none.
		Counted bool `json:"counted,omitempty"`
	}
	exportLine struct {
		Key   []byte          `json:"key,omitempty"`
		Value json.RawMessage `json:"value,omitempty"`
		// Damaged stands in for a Value that is not JSON.
		Damaged []byte `json:"damaged,omitempty"`
		// Entries is set on the last line alone.
		Entries *int `json:"entries,omitempty"`
	}
)

// Export writes a snapshot of every record, while the store stays in use. It fails if the store's files are damaged,
// since records could then be missing.
func (s *Store) Export(out io.Writer) error {
	lines, entries := json.NewEncoder(out), 0
	if err := s.snapshot(func(data *keyValues) error {
		// Some damage would end the process if Badger came upon it.
		err := s.verify()
		if err == nil {
			err = lines.Encode(exportHeader{Format: Format, Counted: true})
		}
		if err != nil {
			return err
		}
		defer releasePages(s.dir)
		scanErr := data.Scan(core.KeyRange{}, func(key string, value []byte) bool {
			line := exportLine{Key: []byte(key), Value: value}
			if len(value) > 0 && !json.Valid(value) {
				line.Value, line.Damaged = nil, value
			}
			entries++
			err = lines.Encode(line)
			return err == nil
		})
		return errors.Join(scanErr, err)
	}); err != nil {
		return err
	}
	// Badger steps over a block that was damaged during the export.
	if err := s.verify(); err != nil {
		return err
	}
	return lines.Encode(exportLine{Entries: &entries})
}
