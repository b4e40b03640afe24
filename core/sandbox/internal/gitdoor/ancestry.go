package gitdoor

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// descends reports whether a commit has another in its history. Git's answer would not do: it believes the object
// files, which the run can forge. So the run's git supplies the commits between the two, and their hashes are checked.
func (s *session) descends(commit, ancestor string) bool {
	const script = `export GIT_NO_REPLACE_OBJECTS=1; git rev-list --ancestry-path "$0..$1" | git cat-file --batch`
	// With no commits there is no proof, and the push counts as forced.
	batch, _ := s.inside("", "sh", "-c", script, ancestor, commit)
	parents := verifiedParents(batch, len(commit))
	for waiting := []string{commit}; len(waiting) > 0; waiting = waiting[1:] {
		if waiting[0] == ancestor {
			return true
		}
		waiting = append(waiting, parents[waiting[0]]...)
		delete(parents, waiting[0])
	}
	return false
}

// verifiedParents reads the output of git cat-file --batch. It gives each commit's parents under the hash that its
// content really has.
func verifiedParents(batch string, hashLength int) map[string][]string {
	parents := map[string][]string{}
	for {
		header, rest, _ := strings.Cut(batch, "\n")
		size, err := strconv.Atoi(header[strings.LastIndexByte(header, ' ')+1:])
		if err != nil || size < 0 || size >= len(rest) {
			return parents
		}
		content := rest[:size]
		batch = rest[size+1:]
		hash := sha1.New()
		if hashLength == 2*sha256.Size {
			hash = sha256.New()
		}
		fmt.Fprintf(hash, "commit %d\x00%s", size, content)
		id := fmt.Sprintf("%x", hash.Sum(nil))
		// Git takes for parents only the lines that directly follow the tree's.
		for _, line := range strings.Split(content, "\n")[1:] {
			parent, isParent := strings.CutPrefix(line, "parent ")
			if !isParent {
				break
			}
			parents[id] = append(parents[id], parent)
		}
	}
}
