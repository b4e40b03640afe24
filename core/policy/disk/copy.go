package disk

import (
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Copy is a private copy at Root of the owner's checkout at Original. With the zero value, for a run that has none,
// every path stays as it is.
type Copy struct{ Root, Original string }

// CopyAt gives the Copy of a place.
func CopyAt(place core.CopyPlace) Copy {
	if place.IsZero() {
		return Copy{}
	}
	return Copy{Root: place.Root, Original: place.Original}
}

// Keys gives the Copy that translates keys, and not paths.
func (c Copy) Keys(keys Case) Copy { return Copy{keys.Key(c.Root), keys.Key(c.Original)} }

// Holds reports whether a path is in the copy.
func (c Copy) Holds(name string) bool { return paths.Within(c.Root, name) }

// IsOriginal reports whether a path is in the owner's checkout. The copy is not, even where its folder lies there.
func (c Copy) IsOriginal(name string) bool { return paths.Within(c.Original, name) && !c.Holds(name) }

// InOriginal gives the owner's path for one in the copy, and any other as it is.
func (c Copy) InOriginal(name string) string {
	if !c.Holds(name) {
		return name
	}
	return c.Original + name[len(c.Root):]
}

// InCopy gives the copy's path for one in the owner's checkout, and any other as it is.
func (c Copy) InCopy(name string) string {
	if !c.IsOriginal(name) {
		return name
	}
	return c.Root + name[len(c.Original):]
}

// Sibling gives what a path beside the copy, such as ../lib, means beside the owner's checkout.
func (c Copy) Sibling(name string) (meant string, isSibling bool) {
	if c.Root == "" || c.Holds(name) {
		return "", false
	}
	rest, _ := paths.Below(filepath.Dir(c.Root), name)
	return filepath.Join(filepath.Dir(c.Original), rest), rest != ""
}

// CanLink reports whether a box that has mounts can have a link to the copy in place of the owner's checkout. It cannot
// if the checkout holds something that must be at its real path.
func (c Copy) CanLink(home string, setup core.AgentSetup) bool {
	// Without its own path, this program builds no sandbox anyway.
	self, _ := os.Executable()
	for _, names := range [][]string{{c.Root, home, self, os.TempDir()}, setup.State, setup.Private} {
		for _, name := range names {
			if paths.Within(c.Original, Real(name)) {
				return false
			}
		}
	}
	return c.Root != ""
}

// Readlink gives the target of a link that such a box has and the disk lacks: the owner's checkout leads to the copy,
// and a name beside the copy to that name beside the checkout.
func (c Copy) Readlink(name string) (target string, isLink bool) {
	switch {
	case c.Root == "":
		return "", false
	case name == c.Original:
		return c.Root, true
	case filepath.Dir(name) == filepath.Dir(c.Root):
		return c.Sibling(name)
	}
	return "", false
}

// OwnersFolders are the owner's checkout and its git folders, which may lie elsewhere. A run that has a copy changes
// none of them.
func (c Copy) OwnersFolders() []string {
	if c.Root == "" {
		return nil
	}
	folders := []string{c.Original}
	if repo, err := git.Open(c.Original); err == nil && repo.Root == c.Original {
		for _, gitDir := range []string{Real(repo.CommonDir()), Real(repo.GitDir)} {
			if !paths.WithinAny(folders, gitDir) {
				folders = append(folders, gitDir)
			}
		}
	}
	return folders
}
