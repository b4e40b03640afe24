package copies

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// maxSmallFile bounds a file of git's that holds a name or a few paths.
const maxSmallFile = 64 << 10

// maxList bounds a file of git's that lists refs, commits or patterns.
const maxList = 64 << 20

// mirror is the folder of a bare repository. It has a second name for every file of objects that its source had, so the
// owner may prune what they like. Its only refs are those of changes.
type mirror string

// mirrorOf takes any hash of the repository, to tell its format.
func (s *Store) mirrorOf(root, hash string) mirror {
	return mirror(s.path("mirrors", key(filepath.Base(root), root+strconv.Itoa(len(hash)))))
}

// ofModule is the mirror of a submodule. It is inside this one, so that a sandbox shows one folder for all.
func (m mirror) ofModule(path, hash string) mirror {
	return mirror(m.path("modules", key(path, path+strconv.Itoa(len(hash)))))
}

func (m mirror) path(names ...string) string {
	return filepath.Join(string(m), filepath.Join(names...))
}

func (m mirror) git(environ []string) git.Trusted { return ownGit(environ, string(m)) }

// generation changes whenever the mirror loses objects. A copy from an earlier one is built anew.
func (m mirror) generation() string {
	// A mirror that is missing has none.
	text, _ := os.ReadFile(m.path("generation"))
	return string(text)
}

func (m mirror) nextGeneration() error { return safefile.Replace(m.path("generation"), rand.Text()) }

// formatSettings describe a repository that has this hash.
func formatSettings(hash string) git.Settings {
	if len(hash) == 64 {
		return git.Settings{
			git.NewSetting("core.repositoryFormatVersion", "1"), git.NewSetting("extensions.objectFormat", "sha256"),
		}
	}
	return git.Settings{git.NewSetting("core.repositoryFormatVersion", "0")}
}

// layOutGitDir writes the least that git takes for a repository.
func layOutGitDir(folder, head string, settings git.Settings) error {
	for _, name := range []string{"objects/pack", "objects/info", "refs/heads", "refs/tags", "info"} {
		if err := os.MkdirAll(filepath.Join(folder, name), 0o755); err != nil {
			return err
		}
	}
	return errors.Join(disk.Write(filepath.Join(folder, "config"), settings.Text(), 0o644),
		disk.Write(filepath.Join(folder, "HEAD"), head+"\n", 0o644))
}

// noBranch is the HEAD of Veglia's own git folders.
const noBranch = "ref: refs/heads/none"

// update makes the mirror, if need be, and gives it all that its source has now.
func (s *Store) update(ctx context.Context, m mirror, from snapshot, hash string) error {
	return s.locks.with(ctx, string(m), func() error {
		if err := m.create(from.source, hash); err != nil {
			return err
		}
		return m.link(ctx, from)
	})
}

// isWhole reports whether the mirror exists. A power cut can leave files empty that were never synced, and some backup
// programs leave out empty folders.
func (m mirror) isWhole() bool {
	head, _ := os.ReadFile(m.path("HEAD"))
	return len(head) > 0 && m.generation() != "" && paths.Exists(m.path("refs")) && paths.Exists(m.path("objects"))
}

func (m mirror) create(from source, hash string) error {
	if m.isWhole() {
		return nil
	}
	settings := append(formatSettings(hash),
		git.NewSetting("core.bare", "true"), git.NewSetting("core.attributesFile", os.DevNull))
	if err := os.MkdirAll(filepath.Dir(string(m)), 0o700); err != nil {
		return err
	}
	if err := errors.Join(layOutGitDir(string(m), noBranch, settings), os.MkdirAll(m.lfsStore(), 0o755)); err != nil {
		return err
	}
	return errors.Join(save(m.path("source"), from), m.nextGeneration())
}

func (m mirror) link(ctx context.Context, from snapshot) error {
	for _, folder := range from.objectFolders() {
		if err := shareAll(ctx, folder, m.path("objects"), objectFile()); err != nil {
			return err
		}
	}
	if err := shareAll(ctx, from.lfsStore(), m.lfsStore(), lfsFile()); err != nil {
		return err
	}
	cut := from.shallow()
	if cut == "" {
		return disk.RemovePath(m.path("shallow"))
	}
	// A change may begin at a commit whose history the owner has since cut elsewhere.
	earlier, _ := os.ReadFile(m.path("shallow"))
	all := joined(slices.Compact(slices.Sorted(strings.FieldsSeq(string(earlier)+"\n"+cut))), "\n")
	if all == string(earlier) {
		return nil
	}
	return safefile.Replace(m.path("shallow"), all)
}

// shallow lists the commits whose parents a shallow clone lacks.
func (s source) shallow() string {
	// Other clones have no such file.
	text, _ := git.ReadFile(filepath.Join(s.CommonDir, "shallow"), maxList)
	return text
}

// objectFolders are the repository's own, and those of its alternates.
func (s source) objectFolders() []string {
	folders := []string{paths.Resolved(filepath.Join(s.CommonDir, "objects"))}
	for i := 0; i < len(folders); i++ {
		// A repository that has no such file borrows nothing.
		text, _ := git.ReadFile(filepath.Join(folders[i], "info", "alternates"), maxSmallFile)
		for line := range strings.Lines(text) {
			line = strings.TrimRight(line, "\r\n")
			if unquoted, err := strconv.Unquote(line); err == nil {
				line = unquoted
			}
			if line == "" || line[0] == '#' {
				continue
			}
			if folder := paths.Resolved(absolute(folders[i], line)); !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

func absolute(from, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(from, path)
}

// complete gives the mirror the files of a commit that a partial clone has not fetched yet.
func (s *Store) complete(ctx context.Context, environ []string, m mirror, from snapshot, commit string) error {
	remote := from.settings.Last("extensions.partialClone").Value
	for _, one := range from.settings.Named("remote.*.promisor") {
		if remote == "" && one.IsTrue() {
			remote = one.Subsection
		}
	}
	if remote == "" {
		return nil
	}
	// One round is for the trees, which a clone may lack too, and one for the files.
	for range 2 {
		listing, err := m.git(environ).Output(ctx, "", "rev-list", "--objects", "--no-object-names", "--no-walk",
			"--missing=print", commit)
		var missing []string
		for line := range strings.FieldsSeq(listing) {
			if hash, isMissing := strings.CutPrefix(line, "?"); isMissing {
				missing = append(missing, hash)
			}
		}
		if err != nil || len(missing) == 0 {
			return err
		}
		if err := from.fetchObjects(ctx, environ, remote, missing); err != nil {
			return err
		}
		if err := s.update(ctx, m, from, commit); err != nil {
			return err
		}
	}
	return nil
}
