package sandbox

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

const (
	// keptHomes is how many of a job's squads keep their home folder, for a reply or a run that is continued.
	keptHomes = 3
	// keptFor bounds the age of a home folder and of a job's caches, which nothing else keeps from growing.
	keptFor = 14 * 24 * time.Hour
	// trashPrefix begins the name of a folder that is being removed.
	trashPrefix = "trash-"
)

// keptFolders are what sandboxes keep from one run to the next, in the data folder:
//
//	JOB/homes/SQUAD/files  the home folder of a squad's commands
//	JOB/homes/0/files      that of the commands which belong to no squad, as verify does
//	JOB/caches/N/files     what the job's commands have added to the owner's caches
//
// Runs change only what is under files, so the time of the folder above is that of its making.
type keptFolders struct {
	root string
	// removing is held while old folders are removed. Take it before mu.
	removing sync.Mutex

	mu sync.Mutex
	// users counts the open sandboxes that use a folder.
	users map[string]int
}

// home gives a squad's home folder. fill prepares a new one, before any run has it. logins are the settings files that
// it has with their credentials, and runs that differ in those do not share one.
func (k *keptFolders) home(
	job string, squad core.RunID, logins []string, fill func(string) error,
) (string, func() error, error) {
	name := fmt.Sprint(uint64(squad))
	if len(logins) > 0 {
		sum := sha256.Sum256([]byte(strings.Join(logins, "\x00")))
		name += fmt.Sprintf("-%x", sum[:8])
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.use(filepath.Join(k.jobFolder(job), "homes", name), fill)
}

// caches gives a folder for a job's caches. With alone, no other open sandbox has it, as an overlay demands.
func (k *keptFolders) caches(job string, alone bool) (string, func() error, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for n := 0; ; n++ {
		if folder := filepath.Join(k.jobFolder(job), "caches", strconv.Itoa(n)); !alone || k.users[folder] == 0 {
			return k.use(folder, func(string) error { return nil })
		}
	}
}

func (k *keptFolders) jobFolder(job string) string {
	sum := sha256.Sum256([]byte(core.FoldName(job)))
	return filepath.Join(k.root, fmt.Sprintf("%x", sum[:8]))
}

func (k *keptFolders) use(folder string, fill func(string) error) (files string, release func() error, _ error) {
	files = filepath.Join(folder, "files")
	if !paths.ExistsItself(files) {
		// A crash must not leave a half-filled folder under the final name.
		draft := filepath.Join(folder, "draft")
		if err := errors.Join(safefile.RemoveAll(draft), os.MkdirAll(draft, 0o700)); err != nil {
			return "", nil, err
		}
		if err := fill(draft); err != nil {
			return "", nil, err
		}
		if err := os.Rename(draft, files); err != nil {
			return "", nil, err
		}
	}
	if k.users == nil {
		k.users = map[string]int{}
	}
	k.users[folder]++
	return files, func() error {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.users[folder]--; k.users[folder] == 0 {
			delete(k.users, folder)
		}
		return nil
	}, nil
}

// removeOld removes the folders, of any job, that are no longer kept.
func (k *keptFolders) removeOld(now time.Time) error {
	k.removing.Lock()
	defer k.removing.Unlock()
	// Removing takes long, so the folders are first moved where no sandbox will look for them. No new folder is made
	// for that, since the disk may be full.
	k.mu.Lock()
	var err error
	for _, folder := range k.listOld(now) {
		err = errors.Join(err, os.Rename(folder, filepath.Join(k.root, trashPrefix+rand.Text())))
	}
	k.mu.Unlock()
	for _, folder := range foldersIn(k.root) {
		if strings.HasPrefix(filepath.Base(folder.path), trashPrefix) {
			err = errors.Join(err, safefile.RemoveAll(folder.path))
		}
	}
	return err
}

func (k *keptFolders) listOld(now time.Time) (old []string) {
	for _, job := range foldersIn(k.root) {
		homes, caches := foldersIn(filepath.Join(job.path, "homes")), foldersIn(filepath.Join(job.path, "caches"))
		ofSquads := slices.DeleteFunc(slices.Clone(homes), func(home datedFolder) bool {
			return strings.HasPrefix(filepath.Base(home.path), "0")
		})
		for _, folder := range slices.Concat(homes, caches) {
			isSurplus := slices.Index(ofSquads, folder) >= keptHomes
			if k.users[folder.path] == 0 && (isSurplus || now.Sub(folder.made) > keptFor) {
				old = append(old, folder.path)
			}
		}
	}
	return old
}

type datedFolder struct {
	path string
	made time.Time
}

// foldersIn lists a folder, the newest first. One that cannot be listed has nothing to remove.
func foldersIn(parent string) (folders []datedFolder) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			folders = append(folders, datedFolder{filepath.Join(parent, entry.Name()), info.ModTime()})
		}
	}
	slices.SortFunc(folders, func(a, b datedFolder) int { return b.made.Compare(a.made) })
	return folders
}
