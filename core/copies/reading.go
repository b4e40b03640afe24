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

func (r *reading) isHash(text string) bool { return git.IsHash(text) && len(text) == len(r.Head) }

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
	if newest := r.refs["refs/stash"]; newest != "" && newest != r.extras["stash-"+strconv.Itoa(len(stashes))] {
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
