package api

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// writeWithFiles copies files to the tickets' folder, and then runs a write that refers to them. If either fails, it
// removes the copies.
func writeWithFiles(
	c *call, paths []string, do func(*opTx, []core.TicketFile) (WholeTask, error),
) (task WholeTask, err error) {
	if len(paths) > MaxTicketFiles {
		return task, core.Say("ticket.many_files").Counting(MaxTicketFiles)
	}
	for _, path := range paths {
		if err := checkUpload(path); err != nil {
			return task, err
		}
	}
	dir := c.Live.Current().TicketDir()
	var files []core.TicketFile
	defer func() {
		if err == nil {
			return
		}
		for _, file := range files {
			// A copy that stays expires, as no ticket has it.
			_ = os.Remove(filepath.Join(dir, file.Stored))
		}
	}()
	for _, path := range paths {
		file, err := keepFile(dir, path)
		if err != nil {
			return task, core.Say("ticket.file_not_kept").With("Path", path).Because(err)
		}
		files = append(files, file)
	}
	return write(c, func(tx *opTx) (WholeTask, error) { return do(tx, files) })
}

// keepFile copies a file into a folder, under a new name that ends as its own does.
func keepFile(dir, path string) (core.TicketFile, error) {
	const unique, longestEnd = 10, 36
	data, err := os.ReadFile(path)
	if err != nil {
		return core.TicketFile{}, err
	}
	name := safefile.Name(filepath.Base(path))
	end := []rune(name)
	file := core.TicketFile{
		Name: name, Size: int64(len(data)),
		Stored: strings.ToLower(rand.Text()[:unique]) + "-" + string(end[max(len(end)-longestEnd, 0):]),
	}
	return file, safefile.WritePrivate(filepath.Join(dir, file.Stored), string(data))
}
