package copies

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// takeCommits brings into the mirror what some of the copy's commits or tags lead to, checked as git fsck does. It
// gives the commit of each that arrived whole.
func (r *reading) takeCommits(ctx context.Context, tips []string) (map[string]string, error) {
	known := append(r.Refs.hashes(), r.Head, r.Tip)
	isKnown := setOf(known)
	var wanted, whole []string
	for _, hash := range tips {
		if isKnown[hash] {
			whole = append(whole, hash)
		} else {
			wanted = append(wanted, hash)
		}
	}
	if len(wanted) == 0 {
		return commitsOf(ctx, r.repo, whole)
	}
	objects, err := r.copyObjects(ctx)
	if err != nil {
		return nil, err
	}
	taking := transfer{to: r.repo, scratch: r.scratch, isUntrusted: true}
	taking.from = r.repo.With(
		"GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quoted(r.Mirror.path("objects")))
	// What the owner has pruned since is no limit of the walk, and must not fail it.
	present, err := commitsOf(ctx, r.repo, known)
	if err != nil {
		return nil, err
	}
	known = refs(present).hashes()
	if taking.send(ctx, wanted, known) == nil {
		return commitsOf(ctx, r.repo, append(whole, wanted...))
	}
	for _, hash := range wanted {
		if taking.send(ctx, []string{hash}, known) == nil {
			whole = append(whole, hash)
		}
	}
	return commitsOf(ctx, r.repo, whole)
}

// copyObjects copies the part's own objects to a new folder, without anything that leads git elsewhere. If they are
// too many, some are missing.
func (r *reading) copyObjects(ctx context.Context) (string, error) {
	from, to := r.GitDir+"/objects", filepath.Join(r.scratch, "objects")
	if err := os.MkdirAll(to, 0o700); err != nil {
		return "", err
	}
	if info, err := r.root.Lstat(from); err != nil || !info.IsDir() {
		return to, nil
	}
	var mu sync.Mutex
	room := r.limits.objectBytes
	fits := func(size int64) bool {
		mu.Lock()
		defer mu.Unlock()
		if size > room {
			return false
		}
		room -= size
		return true
	}
	return to, disk.Walk(ctx, r.root, from, func(entry disk.Entry) (bool, error) {
		name := entry.Path[len(from)+1:]
		if entry.IsDir() && (len(name) == 2 || name == "pack") {
			return true, os.Mkdir(filepath.Join(to, name), 0o700)
		}
		isData := !strings.Contains(name, ".") || strings.HasSuffix(name, ".pack") || strings.HasSuffix(name, ".idx")
		if !entry.Mode().IsRegular() || !objectFile().MatchString(name) || !isData || !fits(entry.Size()) {
			return false, nil
		}
		disk.Unlock(entry)
		err := disk.Copy(entry.Parent, entry.Name(), entry.Size(), filepath.Join(to, name))
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return false, err
	})
}

// take brings a commit into the mirror, with the large files and the submodules' commits that it may need.
func (s *slot) take(ctx context.Context, commit string) error {
	parts, done, err := s.read()
	if err != nil {
		return err
	}
	defer done()
	for _, r := range parts {
		tips := []string{commit}
		if r.Path != "" {
			if r.readHead(ctx); r.head == "" {
				continue
			}
			tips = []string{r.head}
		}
		taken, err := r.takeCommits(ctx, tips)
		if err == nil && r.Path == "" && taken[commit] == "" {
			err = errors.New("the copy has no sound commit " + commit)
		}
		if err != nil {
			return err
		}
		if _, err := r.takeLarge(ctx); err != nil {
			return err
		}
	}
	return nil
}
