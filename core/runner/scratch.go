package runner

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"github.com/veglia-bot/veglia/core"
)

// scratch is a private folder that lasts as long as its run, made when first needed. It lies
// outside the data folder, which agents are denied, and outside the job's, which is the owner's.
type scratch struct{ path string }

func (s *scratch) dir() (_ string, err error) {
	if s.path == "" {
		if s.path, err = os.MkdirTemp("", "veglia-run-"); err != nil {
			return "", noScratch(err)
		}
	}
	return s.path, nil
}

// place writes the files that the owner sent, and gives their paths.
func (s *scratch) place(files []core.File) (paths []string, _ error) {
	for i, file := range files {
		dir, err := s.dir()
		if err != nil {
			return nil, err
		}
		// The number keeps two files of one name apart, and no name can lead out of the folder.
		path := filepath.Join(dir, strconv.Itoa(i+1)+"-"+plainFileName(file.Name))
		if err := os.WriteFile(path, file.Data, 0o600); err != nil {
			return nil, noScratch(err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (s *scratch) remove() {
	if err := os.RemoveAll(s.path); err != nil {
		slog.Warn("could not remove a run's temporary folder", "error", err)
	}
}

func noScratch(err error) *ending {
	return failed(core.Say("runner.no_scratch").With("Error", err.Error()))
}
