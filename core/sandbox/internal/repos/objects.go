package repos

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/git"
)

// Objects is the repository's folder of objects.
func (r Repository) Objects() string { return filepath.Join(r.CommonDir, "objects") }

func alternatesOf(objects string) string {
	// A repository that has no such file borrows nothing.
	text, _ := git.ReadFile(filepath.Join(objects, "info", "alternates"), maxContent)
	return text
}

// borrowedObjects lists the folders from which the repository borrows objects, and those from which they do.
func (r Repository) borrowedObjects() []string {
	folders := []string{r.Objects()}
	for i := 0; i < len(folders); i++ {
		for line := range strings.Lines(alternatesOf(folders[i])) {
			lender := realPath(Repository{Root: folders[i]}.pathOf(strings.TrimSpace(line), ""))
			if filepath.Base(lender) == "objects" && !slices.Contains(folders, lender) {
				folders = append(folders, lender)
			}
		}
	}
	return folders[1:]
}
