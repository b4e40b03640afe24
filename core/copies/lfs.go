package copies

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

const (
	lfsName = "lfs"
	// pointerStart begins the file that git stores in place of a large one.
	pointerStart = "version https://git-lfs.github.com/spec/v1\n"
	maxPointer   = 1024
)

var errWrongHash = errors.New("the content does not have the hash that it is named by")

// lfsStore is where git-lfs looks for the large files of a repository that has this one as an alternate.
func (m mirror) lfsStore() string { return m.path("lfs", "objects") }

func (s snapshot) lfsStore() string {
	if named := s.settings.Last("lfs.storage").Value; named != "" {
		return filepath.Join(absolute(s.CommonDir, named), "objects")
	}
	return filepath.Join(s.CommonDir, "lfs", "objects")
}

// offlineLFS has git-lfs fill files from a mirror, and leave a pointer where that lacks one.
func offlineLFS(m mirror) git.Settings {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return nil
	}
	return settingsOf(
		"filter.lfs.process", "git-lfs filter-process", "lfs.storage", m.path("lfs"), "lfs.skipDownloadErrors", "true",
		// These override a .lfsconfig, which a run may have written. Nothing is ever found at this address.
		"lfs.url", "file://"+filepath.ToSlash(m.path("none")), "lfs.transfer.maxRetries", "1",
		"lfs.fetchInclude", "", "lfs.fetchExclude", "")
}

func lfsPath(hash string) string { return path.Join(hash[:2], hash[2:4], hash) }

// storeLarge puts content in the mirror's store of large files, and gives its hash. If wanted is set, it must be that.
func (m mirror) storeLarge(content io.Reader, wanted string) (hash string, _ error) {
	digest := sha256.New()
	err := disk.Publish(m.path("lfs", "tmp"), io.TeeReader(content, digest), func() (string, error) {
		if hash = hex.EncodeToString(digest.Sum(nil)); wanted != "" && hash != wanted {
			return "", errWrongHash
		}
		return filepath.Join(m.lfsStore(), lfsPath(hash)), nil
	})
	return hash, err
}

// pointerFor does to a file what git-lfs's clean filter does. name is empty if the file stays as it is.
func (m mirror) pointerFor(file string) (pointer []byte, name string, _ error) {
	content, err := os.Open(file)
	if err != nil {
		return nil, "", err
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, maxPointer))
	if err != nil || len(start) == 0 || len(start) < maxPointer && bytes.HasPrefix(start, []byte(pointerStart)) {
		return start, "", err
	}
	info, err := content.Stat()
	if err != nil {
		return nil, "", err
	}
	hash, err := m.storeLarge(io.MultiReader(bytes.NewReader(start), content), "")
	if err != nil {
		return nil, "", err
	}
	return fmt.Appendf(nil, "%soid sha256:%s\nsize %d\n", pointerStart, hash, info.Size()), lfsPath(hash), nil
}

// takeLarge brings the large files of a part's git folder into the mirror, and lists those that the owner lacks. One
// that does not match its name is skipped.
func (r *reading) takeLarge(ctx context.Context) (names []string, _ error) {
	var mu sync.Mutex
	store := r.GitDir + "/lfs/objects"
	if info, err := r.root.Lstat(store); err != nil || !info.IsDir() {
		return nil, nil
	}
	err := disk.Walk(ctx, r.root, store, func(entry disk.Entry) (bool, error) {
		name := entry.Path[len(store)+1:]
		if !entry.Mode().IsRegular() || !lfsFile().MatchString(name) || name != lfsPath(entry.Name()) {
			return len(name) <= len("ab/cd"), nil
		}
		if !paths.Exists(filepath.Join(r.Mirror.lfsStore(), name)) {
			disk.Unlock(entry)
			file, info, err := disk.Open(entry.Parent, entry.Name(), r.limits.objectBytes)
			if err != nil {
				return false, nil
			}
			defer file.Close()
			_, err = r.Mirror.storeLarge(io.LimitReader(file, info.Size()), entry.Name())
			if errors.Is(err, errWrongHash) {
				return false, nil
			}
			if err != nil {
				return false, err
			}
		}
		mu.Lock()
		defer mu.Unlock()
		names = append(names, name)
		return false, nil
	})
	return names, err
}

// handOverLarge gives the owner's store those of the change's large files that it lacks.
func (h held) handOverLarge(ctx context.Context, environ []string) error {
	if len(h.LFS) == 0 {
		return nil
	}
	settings, err := git.ReadSettings(ctx, environ, h.Source.GitDir)
	if err != nil {
		return err
	}
	_, err = share(ctx, h.Mirror.lfsStore(), snapshot{source: h.Source, settings: settings}.lfsStore(), h.LFS)
	return err
}
