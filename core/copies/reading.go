package copies

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
)

// reading is one look at a part of a copy that a run has had.
type reading struct {
	part
	slot   *slot
	limits limits
	// root is the copy's top, and scratch an empty folder of Veglia's.
	root    *os.Root
	scratch string
	// repo is the part's mirror.
	repo git.Trusted

	// head is empty if HEAD names no commit, and headRef if HEAD is detached.
	head, headRef string
	refs          refs
	// extras are the commits that no ref names, such as older stashes, by the names under which they are kept.
	extras refs
	// isUnfinished says that a rebase, a merge or the like is under way.
	isUnfinished bool
	// made says how the run's git came by the commits that it made, unless it has lost its reflog.
	made       map[string]git.MoveKind
	lostReflog bool
}

// read prepares to read the parts of a copy. done must be called.
func (s *slot) read() (parts []*reading, done func(), _ error) {
	root, err := s.openRoot()
	if err != nil {
		return nil, nil, err
	}
	// Whatever cannot be removed now is removed before the next reading.
	done = func() { _, _ = root.Close(), disk.RemovePath(s.own("scratch")) }
	err = disk.RemovePath(s.own("scratch"))
	for i, one := range s.Parts {
		r := &reading{part: one, slot: s, limits: s.store.limits, root: root, repo: one.Mirror.git(s.environ)}
		r.scratch = s.own("scratch", strconv.Itoa(i))
		parts, err = append(parts, r), errors.Join(err, os.MkdirAll(r.scratch, 0o700))
	}
	if err != nil {
		done()
		return nil, nil, err
	}
	return parts, done, nil
}

// text is a file of the part's git folder. It is empty if that is missing, too large or no regular file.
func (r *reading) text(name string, limit int64) string {
	content, err := disk.Read(r.root, r.GitDir+"/"+name, limit)
	if errors.Is(err, fs.ErrPermission) && r.root.Chmod(r.GitDir+"/"+name, 0o600) == nil {
		content, _ = disk.Read(r.root, r.GitDir+"/"+name, limit)
	}
	return string(content)
}

func (r *reading) line(name string) string { return strings.TrimSpace(r.text(name, maxSmallFile)) }

func (r *reading) isHash(text string) bool { return isHash(text) && len(text) == len(r.Head) }

// readHead reads the refs, and what HEAD is.
func (r *reading) readHead(ctx context.Context) {
	r.refs = refs{}
	if info, err := r.root.Lstat(r.GitDir); err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
		// If this fails, the folder counts as broken.
		_ = r.root.Chmod(r.GitDir, 0o700)
	}
	for line := range strings.Lines(r.text("packed-refs", maxList)) {
		if hash, name, _ := strings.Cut(strings.TrimSpace(line), " "); r.isHash(hash) {
			r.refs[name] = hash
		}
	}
	var mu sync.Mutex
	// A folder of refs that cannot be read has none.
	_ = disk.Walk(ctx, r.root, r.GitDir+"/refs", func(entry disk.Entry) (bool, error) {
		if name := entry.Path[len(r.GitDir)+1:]; !entry.IsDir() && !strings.HasSuffix(name, ".lock") {
			if hash := r.line(name); r.isHash(hash) {
				mu.Lock()
				defer mu.Unlock()
				r.refs[name] = hash
			}
		}
		return true, nil
	})
	r.head = r.line("HEAD")
	if name, isRef := strings.CutPrefix(r.head, "ref: "); isRef {
		r.head, r.headRef = r.refs[name], name
	}
	if !r.isHash(r.head) {
		r.head = ""
	}
}

// readHead gives the commit that is checked out in the copy, or "".
func (s *slot) readHead() string {
	root, err := s.openRoot()
	if err != nil || len(s.Parts) == 0 {
		return ""
	}
	defer root.Close()
	top := reading{part: s.Parts[0], root: root}
	top.readHead(context.Background())
	return top.head
}

// readHistory reads the reflogs, the stashes, and the work that is under way.
func (r *reading) readHistory() {
	r.extras, r.made = refs{}, map[string]git.MoveKind{}
	stashes := strings.Split(strings.TrimSpace(r.text("logs/refs/stash", maxList)), "\n")
	for i, line := range stashes {
		if words := strings.Fields(line); len(words) > 1 && r.isHash(words[1]) {
			r.extras["stash-"+strconv.Itoa(i+1)] = words[1]
		}
	}
	if newest, name := r.refs["refs/stash"], "stash-"+strconv.Itoa(len(stashes)); newest != "" && newest != r.extras[name] {
		r.extras["stash"] = newest
	}
	for _, name := range []string{"rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"} {
		if hash := r.line(name); r.isHash(hash) {
			r.extras["autostash"] = hash
		}
	}
	for _, name := range []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if _, err := r.root.Lstat(r.GitDir + "/" + name); err == nil {
			r.isUnfinished = true
		}
	}
	r.lostReflog = !r.readReflog("logs/HEAD")
	for _, name := range r.entries(r.GitDir + "/worktrees") {
		r.readReflog("worktrees/" + name + "/logs/HEAD")
		if hash := r.line("worktrees/" + name + "/HEAD"); r.isHash(hash) {
			r.extras["worktree-"+name] = hash
		}
	}
}

// entries lists the names in a folder of the copy. What is no folder has none.
func (r *reading) entries(folder string) (names []string) {
	_ = disk.Walk(context.Background(), r.root, folder, func(entry disk.Entry) (bool, error) {
		names = append(names, entry.Name())
		return false, nil
	})
	return names
}

func (r *reading) readReflog(name string) (isRead bool) {
	if disk.Write(filepath.Join(r.scratch, "logs", "HEAD"), r.text(name, maxList), 0o600) != nil {
		return false
	}
	moves, err := (&git.Repo{GitDir: r.scratch}).MovesSince(0)
	for _, move := range moves {
		if move.Kind != git.Visited {
			r.made[move.Hash] = move.Kind
		}
	}
	return err == nil
}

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
		if !entry.Mode().IsRegular() || !objectFile.MatchString(name) || !isData || !fits(entry.Size()) {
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
