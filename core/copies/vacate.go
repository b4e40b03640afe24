package copies

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// timeInName ends the name of a folder that is set aside.
const timeInName = "-20060102-150405"

// vacate makes sure that building in the slot loses nothing.
func (s *slot) vacate(ctx context.Context) error {
	if s.unreadable != nil {
		return s.moveAside(s.unreadable)
	}
	if !s.holds(s.Change) {
		return nil
	}
	if !s.IsKept {
		if err := s.keepLate(ctx); err != nil {
			return s.giveUpKeeping(ctx, err)
		}
	}
	if !paths.Exists(s.store.recordPath(s.Change)) {
		// The change has expired, and with it what was left out.
		return nil
	}
	for _, name := range union(s.LeftOut) {
		if err := s.moveOut(name); err != nil {
			return err
		}
	}
	if len(s.LeftOut) == 0 {
		return nil
	}
	s.IsOutdated, s.LeftOut = true, nil
	return s.save()
}

var errOtherCopy = errors.New("another copy now has the change of that number")

// keepLate keeps what a run left whose ending was lost.
func (s *slot) keepLate(ctx context.Context) error {
	stored, err := s.store.readRecord(s.Change)
	if err != nil {
		return err
	}
	if last := s.store.slotOf(stored); last != "" && last != s.folder {
		return errOtherCopy
	}
	_, err = s.keep(ctx, true)
	return err
}

// giveUpKeeping moves the copy aside. Its change then lacks work, so it must not land by itself.
func (s *slot) giveUpKeeping(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return cause
	}
	stored, _ := s.store.readRecord(s.Change)
	if s.store.slotOf(stored) == s.folder && !stored.Content.Revision.IsEmpty() {
		err := s.store.editRecord(ctx, s.Change, func(r *record) error {
			r.Content.Revision.Doubt = core.Say("copies.work_set_aside").With("Folder", s.store.path(unkeptFolder))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.moveAside(cause)
}

// unkeptFolder holds the copies whose work is in no change. Nothing in it expires.
const unkeptFolder = "unkept"

// moveAside moves the whole copy out of the slot, and tells the owner.
func (s *slot) moveAside(cause error) error {
	if err := os.MkdirAll(s.store.path(unkeptFolder), 0o700); err != nil {
		return err
	}
	to := freeName(s.store.path(unkeptFolder, filepath.Base(filepath.Dir(s.folder))+time.Now().Format(timeInName)))
	err := os.Rename(s.folder, to)
	if errors.Is(err, fs.ErrNotExist) {
		return s.reset()
	}
	if err != nil {
		return err
	}
	for _, top := range subfolders(to) {
		renameGitDir(top)
	}
	s.trouble(core.Say("copies.moved_aside").With("Folder", to).Because(cause))
	return s.reset()
}

// moveOut moves a path of the copy to its change's folder of what was left.
func (s *slot) moveOut(name string) error {
	root, err := s.openRoot()
	if err != nil {
		return unlessMissing(err)
	}
	defer root.Close()
	if isDirect, err := disk.HasOnlyFoldersAbove(root, name); !isDirect {
		return unlessMissing(err)
	}
	from := filepath.Join(s.root(), name)
	info, err := os.Lstat(from)
	if err != nil {
		return unlessMissing(err)
	}
	if info.IsDir() {
		renameGitDir(from)
	}
	// The path becomes one name, so that no link which was moved there earlier is followed.
	folder := s.store.leftFolder(s.Change)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	flat := strings.ReplaceAll(strings.ReplaceAll("/"+name, "/.git", "/git-folder")[1:], "/", "_")
	return os.Rename(from, freeName(filepath.Join(folder, flat[max(len(flat)-200, 0):])))
}

// renameGitDir keeps the owner's git from using the settings that a run wrote in a folder.
func renameGitDir(folder string) {
	// Most folders have no repository.
	_, _ = os.Chmod(folder, 0o700), os.Rename(filepath.Join(folder, ".git"), filepath.Join(folder, "git-folder"))
}

// freeName adds a number to a path that is taken.
func freeName(path string) string {
	free := path
	for number := 2; paths.HasEntry(free); number++ {
		free = path + "." + strconv.Itoa(number)
	}
	return free
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
