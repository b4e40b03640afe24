package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/system/safefile"
)

// folders makes a temporary folder for each sandbox. They are all in one, so that a single mount hides the other
// runs' from a sandbox whose rules show the machine's temporary folder.
type folders struct {
	// prefix begins that folder's name. It differs for each data folder, so that no daemon removes another's.
	prefix string

	mu     sync.Mutex
	parent string
}

func folderPrefix(dataDir string) string {
	sum := sha256.Sum256([]byte(dataDir))
	return fmt.Sprintf("veglia-%x-", sum[:4])
}

// machineTemp is the temporary folder, if that leaves room for a plugin's socket, whose path holds 104 bytes.
func machineTemp() string {
	const longest = 104 - len("/veglia-01234567-4294967295/4294967295/a/plugin-dir4294967295/plugin4294967295\x00")
	folder, _ := resolve(os.TempDir())
	if len(folder) > longest {
		folder, _ = resolve(tempPath)
	}
	return folder
}

// make gives a new folder's real path.
func (f *folders) make() (_ string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// Systems clear old folders out of the temporary one, and anyone may then make another of that name.
	if !isOwnFolder(f.parent) {
		if f.parent, err = os.MkdirTemp(machineTemp(), f.prefix); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(f.parent, "")
}

// isOwnFolder reports whether a path is a folder of this user's that no other user can enter.
func isOwnFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && info.Mode().Perm() == 0o700 && isOwn(info)
}

func (f *folders) remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !isOwnFolder(f.parent) {
		return nil
	}
	return safefile.RemoveAll(f.parent)
}

func (f *folders) removeIfEmpty() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if isOwnFolder(f.parent) {
		_ = os.Remove(f.parent) // It stays while a sandbox has files there.
	}
}

func (f *folders) removeStale() (err error) {
	// With no listing there is nothing to remove.
	entries, _ := os.ReadDir(machineTemp())
	for _, entry := range entries {
		path := filepath.Join(machineTemp(), entry.Name())
		if strings.HasPrefix(entry.Name(), f.prefix) && isOwnFolder(path) {
			err = errors.Join(err, safefile.RemoveAll(path))
		}
	}
	return err
}
