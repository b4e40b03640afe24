package disk

import (
	"path/filepath"
	"sync"

	"github.com/veglia-bot/veglia/core/system/git"
)

// TrackedFiles lists the files that git tracks. It remembers git's last answer, and asks again only when the index
// has changed, because starting git takes a hundred times as long as a usual verdict. The zero value is ready, and it
// is safe for concurrent use.
type TrackedFiles struct {
	mu sync.Mutex
	// names are those of the repository at root, while its index has this digest.
	root, digest string
	names        []string
}

// In gives the absolute paths of the tracked files in the working tree at root. The caller must not change the slice.
func (t *TrackedFiles) In(root string) (names []string, ok bool) {
	repo, err := git.Open(root)
	if err != nil || repo.Root != root {
		return nil, false
	}
	digest, err := repo.IndexDigest()
	if err != nil {
		return nil, false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if root == t.root && digest == t.digest {
		return t.names, true
	}

	fields, ok := AskGit(root, "ls-files", "-z")
	if !ok {
		return nil, false
	}
	if after, err := repo.IndexDigest(); err != nil || after != digest {
		// The index changed meanwhile, so it is unclear which version git saw.
		return nil, false
	}
	for _, name := range fields {
		if name != "" {
			names = append(names, root+separator+filepath.FromSlash(name))
		}
	}
	t.root, t.digest, t.names = root, digest, names
	return names, true
}
