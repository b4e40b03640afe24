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

// scratch is a private temporary folder that lasts as long as its run, and is made when first needed. It is not
// in the data folder, which agents may not read, nor in the job's folder, which belongs to the owner.
type scratch struct{ prefix, path string }

// scratchPrefix begins the names of a daemon's scratch folders. It differs for each data folder, so that one
// daemon never removes another's.
func scratchPrefix(dataDir string) string {
	sum := sha256.Sum256([]byte(dataDir))
	return fmt.Sprintf("veglia-run-%x-", sum[:8])
}

// removeStaleScratch removes the folders of runs that a crash cut short.
func removeStaleScratch(prefix string) {
	// An error is ignored: with no listing there is nothing to remove.
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			if err := os.RemoveAll(filepath.Join(os.TempDir(), entry.Name())); err != nil {
				slog.Info("an old temporary folder stays until the next start", "error", err)
			}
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
		// The number keeps two files of the same name apart, and safefile.Name keeps a name from leading out of
		// the folder.
		path := filepath.Join(dir, strconv.Itoa(i+1)+"-"+safefile.Name(file.Name))
		if err := os.WriteFile(path, file.Data, 0o600); err != nil {
			return nil, noScratch(err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (s *scratch) remove() error { return os.RemoveAll(s.path) }

func noScratch(err error) *ending {
	return failed(core.Say("runner.no_scratch").With("Error", err.Error()))
}
