package copies

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// A stored file has formatName, formatVersion, a line break, a value in gob, and the CRC-32 of all that. Gob is used
// since the names of files and branches need not be UTF-8. It finds fields by name, so a stored field may be added, but
// never renamed or given another type. testdata/format-1.txt lists them.
const (
	formatName    = "veglia copies "
	formatVersion = "1"
)

// errDamaged says that a stored file is not as it was written.
var errDamaged = errors.New("the file is damaged")

// save stores a value durably. A crash leaves the old value or the new one.
func save[T any](path string, value T) error {
	encoded := bytes.NewBufferString(formatName + formatVersion + "\n")
	if err := gob.NewEncoder(encoded).Encode(value); err != nil {
		return err
	}
	stored := binary.BigEndian.AppendUint32(encoded.Bytes(), crc32.ChecksumIEEE(encoded.Bytes()))
	if err := safefile.WritePrivate(path, string(stored)); err != nil {
		return err
	}
	disk.SyncFolders(filepath.Dir(path))
	return nil
}

// load gives a zero value with any error. A sound file of another version is an error, but not errDamaged.
func load[T any](path string) (T, error) {
	var value, none T
	stored, err := os.ReadFile(path)
	if err != nil {
		return none, err
	}
	end := len(stored) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(stored[:end]) != binary.BigEndian.Uint32(stored[end:]) {
		return none, fmt.Errorf("%s: %w", path, errDamaged)
	}
	encoded, isOurs := bytes.CutPrefix(stored[:end], []byte(formatName+formatVersion+"\n"))
	if !isOurs {
		return none, fmt.Errorf("%s was written by another version of Veglia", path)
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value); err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
