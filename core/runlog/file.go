package runlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A log keeps up to headSize bytes of its start, and between one and two times tailSize bytes of its end.
const (
	headSize = 256 << 10
	tailSize = 1 << 20
)

// File is a log that is being written, and that loses its middle as it grows. Each entry is written at once, so that it
// can be read during the run and after a crash.
type File struct {
	file *os.File
	size int64
	// date is the last that was written.
	date string
}

// Create begins a log anew.
func Create(path string) (*File, error) { return open(path, os.O_TRUNC) }

// Reopen goes on with a log, and makes it if it is missing.
func Reopen(path string) (*File, error) { return open(path, 0) }

func open(path string, flags int) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|flags, 0o600)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.seekEnd(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// seekEnd also ends a line that a crash or a full disk has cut short.
func (f *File) seekEnd() (err error) {
	if f.size, err = f.file.Seek(0, io.SeekEnd); err != nil || f.size == 0 {
		return err
	}
	var last [1]byte
	if _, err := f.file.ReadAt(last[:], f.size-1); err != nil || last[0] == '\n' {
		return err
	}
	return f.write([]byte("\n"))
}

// Close implements io.Closer.
func (f *File) Close() error { return f.file.Close() }

// Append adds an entry, with its time in the zone that at has.
func (f *File) Append(at time.Time, record Record) error {
	if date := at.Format(dateLayout); date != f.date {
		f.date, record.Facts = date, append(slices.Clip(record.Facts), Fact{keyDate, date})
	}
	if err := f.write([]byte(record.format(at))); err != nil || f.size <= headSize+2*tailSize {
		return err
	}
	return f.dropMiddle()
}

func (f *File) write(data []byte) error {
	written, err := f.file.WriteAt(data, f.size)
	f.size += int64(written)
	return err
}

func (f *File) dropMiddle() error {
	data := make([]byte, f.size)
	if _, err := f.file.ReadAt(data, 0); err != nil {
		return err
	}
	log := newLog(string(data))
	head := log.gap.start
	if log.gap.end == 0 {
		head = log.entryStartBefore(headSize)
	}
	tail := len(data) - tailSize
	tail += bytes.IndexByte(data[tail:], '\n') + 1
	line := fmt.Sprintf(gapFormat, log.offsetOf(tail)-int64(head), log.dateBefore(tail))
	// Cutting comes first. Otherwise a reader could meet the old text after the new, from the middle of a line.
	if err := f.file.Truncate(int64(head)); err != nil {
		return err
	}
	f.size = int64(head)
	return f.write(append([]byte(line), data[tail:]...))
}
