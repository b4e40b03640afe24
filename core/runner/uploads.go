package runner

import (
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
)

// ReadUploads gives the content of the files that the owner sent with a run. They can be large, so do
// not call it inside a transaction.
func ReadUploads(paths []string) (files []core.File, _ error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, core.Say("fail.start").Because(err)
		}
		files = append(files, core.File{Name: filepath.Base(path), Data: data})
	}
	return files, nil
}

// placeUploads copies the files that the owner sent into the scratch folder, and gives their paths there.
// Only a run with a brief is told of files, so no other gets any.
func (r *run) placeUploads() ([]string, error) {
	if r.assignment.Bare || len(r.assignment.Commands) > 0 {
		return nil, nil
	}
	uploads, err := ReadUploads(r.assignment.Uploads)
	if err != nil {
		return nil, err
	}
	return r.scratch.place(append(uploads, r.assignment.Files...))
}
