package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// resolve gives the real path of an absolute one, which need not exist, and the links that lead there. A box that has
// those links finds the file under both paths.
func resolve(path string) (resolved string, links []box.Mount) {
	resolved = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		text, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			resolved = next
			continue
		}
		links = append(links, box.Mount{Kind: box.Link, Path: next, Source: text})
		if rest = text + "/" + rest; filepath.IsAbs(text) {
			resolved = "/"
		}
	}
	return resolved, links
}
