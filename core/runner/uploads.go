package runner

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// ReadUploads gives the content of the files that the owner sent with a run. They can be large, so do not call it
// inside a transaction. It leaves out a ticket's file that cannot be read, which would otherwise fail every run of
// the job.
func ReadUploads(paths []string, brief core.Brief) (files []core.File, _ error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		switch {
		case err == nil:
			files = append(files, core.File{Name: filepath.Base(path), Data: data})
		case !brief.TakesTickets:
			return nil, core.Say("fail.start").Because(err)
		}
	}
	return files, nil
}

// placeUploads copies the files that the owner sent into the scratch folder, and gives their paths there.
// Only a run with a brief is told of files, so no other gets any.
func (r *run) placeUploads() ([]string, error) {
	if r.assignment.Bare || len(r.assignment.Commands) > 0 {
		return nil, nil
	}
	uploads, err := ReadUploads(r.assignment.Uploads, r.assignment.Brief)
	if err != nil {
		return nil, err
	}
	paths, err := r.scratch.place(append(uploads, r.assignment.Files...))
	if err == nil && r.assignment.Brief.TakesTickets {
		r.noteLostFiles(paths)
	}
	return paths, err
}

func (r *run) noteLostFiles(placed []string) {
	for _, task := range r.assignment.Brief.Tasks {
		for _, file := range task.Files {
			if pathOf(file, placed) == "" {
				r.troubles.add(core.Say("ticket.file_lost").With("ID", task.ID.String()).With("Name", file.Name))
			}
		}
	}
}

// pathOf finds a ticket's file among those that placeUploads gave. It is empty if the file is not there.
func pathOf(file core.TicketFile, placed []string) string {
	for _, path := range placed {
		if _, name, _ := strings.Cut(filepath.Base(path), "-"); name == safefile.Name(file.Stored) {
			return path
		}
	}
	return ""
}
