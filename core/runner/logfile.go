package runner

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A log keeps its first logHead bytes, and between one and two times logTail bytes of its end.
const (
	logHead = 256 << 10
	logTail = 1 << 20
	logGap  = "\n[… the middle of this log was left out …]\n"
)

// boundedFile is a text file that loses its middle as it grows. It is whole on disk after each
// append, so that it can be read during the run and after a crash.
type boundedFile struct {
	*os.File
	size int64
	// head is the offset at which the lines that are never dropped end.
	head int64
}

// openBounded makes the file if it is missing. flags are added to those of os.OpenFile.
func openBounded(path string, flags int) (*boundedFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|flags, 0o600)
	if err != nil {
		return nil, err
	}
	start, readErr := io.ReadAll(io.LimitReader(file, logHead))
	size, seekErr := file.Seek(0, io.SeekEnd)
	if err := errors.Join(readErr, seekErr); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &boundedFile{File: file, size: size, head: int64(bytes.LastIndexByte(start, '\n') + 1)}, nil
}

// append adds whole lines.
func (f *boundedFile) append(lines string) error {
	if _, err := f.WriteAt([]byte(lines), f.size); err != nil {
		return err
	}
	if f.size < logHead {
		room := lines[:min(int64(len(lines)), logHead-f.size)]
		if end := strings.LastIndexByte(room, '\n'); end >= 0 {
			f.head = f.size + int64(end) + 1
		}
	}
	f.size += int64(len(lines))
	if f.size > logHead+2*logTail {
		return f.dropMiddle()
	}
	return nil
}

func (f *boundedFile) dropMiddle() error {
	tail := make([]byte, logTail)
	if _, err := f.ReadAt(tail, f.size-logTail); err != nil {
		return err
	}
	_, tail, _ = bytes.Cut(tail, []byte("\n"))
	kept := append([]byte(logGap), tail...)
	if _, err := f.WriteAt(kept, f.head); err != nil {
		return err
	}
	f.size = f.head + int64(len(kept))
	return f.Truncate(f.size)
}
