package runner

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// scratch is a private folder that lasts as long as its run, made when first needed. It lies
// outside the data folder, which agents are denied, and outside the job's, which is the owner's.
type scratch struct{ prefix, path string }

// scratchPrefix tells the folders of one data folder's runs from those of any other daemon.
func scratchPrefix(dataDir string) string {
	sum := sha256.Sum256([]byte(dataDir))
	return fmt.Sprintf("veglia-run-%x-", sum[:8])
}

// sweepScratch removes the folders of runs that a crash cut short.
func sweepScratch(prefix string) {
	// What cannot be listed cannot be removed.
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			(&scratch{path: filepath.Join(os.TempDir(), entry.Name())}).remove()
		}
	}
}

func (s *scratch) dir() (_ string, err error) {
	if s.path == "" {
		if s.path, err = os.MkdirTemp("", s.prefix); err != nil {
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
		path := filepath.Join(dir, strconv.Itoa(i+1)+"-"+safefile.Name(file.Name))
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
