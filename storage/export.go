package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/veglia-bot/veglia/core"
)

// An export is lines of JSON: a header, and then one entry for each key.
type (
	exportHeader struct {
		Format int `json:"format"`
	}
	exportEntry struct {
		Key   []byte          `json:"key"`
		Value json.RawMessage `json:"value,omitempty"`
	}
)

// Export writes a snapshot of every record, while the store stays in use.
func (s *Store) Export(out io.Writer) error {
	lines := json.NewEncoder(out)
	return s.snapshot(func(data *keyValues) error {
		err := lines.Encode(exportHeader{Format})
		if err != nil {
			return err
		}
		scanErr := data.Scan(core.KeyRange{}, func(key string, value []byte) bool {
			err = lines.Encode(exportEntry{[]byte(key), value})
			return err == nil
		})
		return errors.Join(scanErr, err)
	})
}

// Import reads what Export wrote into a new store. Name says where it came from, for errors.
// A large import that fails may have stored a part, so the caller must then discard the store.
func (s *Store) Import(in io.Reader, name string) error {
	if s.db.IsClosed() {
		return ErrClosed
	}
	notAnExport := core.Say("backup.not_a_backup").With("File", name)
	lines := json.NewDecoder(in)
	var header exportHeader
	if err := lines.Decode(&header); err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	if header.Format == 0 {
		return notAnExport
	}
	if err := checkFormat(strconv.Itoa(header.Format), name); err != nil {
		return err
	}
	batch := s.db.NewWriteBatch()
	defer batch.Cancel()
	for {
		var entry exportEntry
		switch err := lines.Decode(&entry); {
		case errors.Is(err, io.EOF):
			return errors.Join(batch.Flush(), s.Compact())
		case err != nil:
			return fmt.Errorf("reading %s: %w", name, err)
		case len(entry.Key) == 0:
			return notAnExport
		}
		if err := makeRoom(s.dir, uint64(len(entry.Value))); err != nil {
			return err
		}
		if err := batch.Set(entry.Key, entry.Value); err != nil {
			return err
		}
	}
}
