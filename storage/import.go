package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// Import reads what Export wrote into a new store. Name says where it came from, for errors.
// A large import that fails may have stored a part, so the caller must then discard the store.
func (s *Store) Import(in io.Reader, name string) error {
	if s.closed.Load() {
		return ErrClosed
	}
	lines := json.NewDecoder(in)
	var header exportHeader
	if err := lines.Decode(&header); err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	notWhole := core.Say("backup.not_a_backup").With("File", name)
	if header.Format == 0 {
		return notWhole
	}
	if err := checkFormat(header.Format, name); err != nil {
		return err
	}
	batch, entries, hasEnded := importBatch{store: s}, 0, false
	for {
		var line exportLine
		err := lines.Decode(&line)
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", name, err)
		case !hasEnded && line.Entries != nil && *line.Entries == entries:
			hasEnded = true
		case hasEnded || len(line.Key) == 0:
			return notWhole
		default:
			entries++
			if err := batch.add(line); err != nil {
				return err
			}
		}
	}
	if header.Counted && !hasEnded {
		return notWhole
	}
	if err := batch.commit(); err != nil {
		return err
	}
	if !header.Counted {
		if isCut, err := s.lacksIndexedRecords(); err != nil {
			return err
		} else if isCut || entries == 0 {
			return notWhole
		}
	}
	if header.Format < Format {
		if err := s.migrate(); err != nil {
			return err
		}
	}
	return s.Compact()
}

// importBatch gathers as many entries as fit well into one transaction.
type importBatch struct {
	store *Store
	lines []exportLine
	size  int
}

func (b *importBatch) add(line exportLine) error {
	const perEntry, fullSize = 100, 400 << 10
	b.lines = append(b.lines, line)
	b.size += perEntry + len(line.Key) + len(line.Value) + len(line.Damaged)
	if b.size < fullSize {
		return nil
	}
	return b.commit()
}

func (b *importBatch) commit() error {
	lines := b.lines
	b.lines, b.size = nil, 0
	return b.store.write(func(data *keyValues) error {
		for _, line := range lines {
			if err := data.Set(string(line.Key), append(line.Damaged, line.Value...)); err != nil {
				return err
			}
		}
		return nil
	}, func() {})
}

// lacksIndexedRecords finds out whether an export with no count was cut. A table's indexes come before its records,
// so a cut among either leaves an index that names a missing record.
func (s *Store) lacksIndexedRecords() (lacks bool, err error) {
	err = s.snapshot(func(data *keyValues) (err error) {
		scanErr := data.Scan(core.KeyRange{}, func(key string, value []byte) bool {
			table, rest, _ := strings.Cut(key, "#")
			if _, id, isIndex := strings.Cut(rest, "\x00"); isIndex && len(value) == 0 {
				value, err = data.Get(table + "/" + id)
				lacks = value == nil
			}
			return !lacks
		})
		return errors.Join(scanErr, err)
	})
	return lacks, err
}
