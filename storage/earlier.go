package storage

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// keepEarlierFormat copies a store that is about to be migrated to a folder beside it, where the release that wrote it
// can still open it. It makes no copy that would leave the disk nearly full, and keeps one that is there already, since
// the store may by now be half migrated.
func keepEarlierFormat(dir string, files folder, format int) error {
	kept := fmt.Sprintf("%s-format-%d", filepath.Clean(dir), format)
	if format == 0 || format == Format || Exists(kept) {
		return nil
	}
	draft := kept + ".draft"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	usage, err := diskUsage(dir)
	if err != nil {
		return err
	}
	needed := uint64(lowMark)
	for _, file := range files {
		needed += uint64(file.Size())
	}
	if usage.Free < needed || freeInodes(usage) < uint64(len(files))+2*tooFewInodes {
		slog.Info("the store is migrated without a copy, for which the disk has no room", "format", format)
		return nil
	}

	defer os.RemoveAll(draft)
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	for _, name := range slices.AppendSeq([]string{formatFile}, maps.Keys(files)) {
		if err := copyFile(filepath.Join(dir, name), filepath.Join(draft, name)); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, kept); err != nil {
		return err
	}
	slog.Info("the store is migrated, and a copy is kept as it was", "format", format, "copy", kept)
	return nil
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}
