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
			return nil, core.Say("fail.start").With("Error", err.Error())
		}
		files = append(files, core.File{Name: filepath.Base(path), Data: data})
	}
	return files, nil
}
