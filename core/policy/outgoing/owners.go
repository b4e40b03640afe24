package outgoing

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
)

// maxCompared is how many of the owner's commits in a copy have their files looked for in a push, from the newest.
const maxCompared = "--max-count=1000"

// commit has an identity that a rebase keeps: its author, the author's time and its subject.
type commit struct {
	core.Commit
	identity string
}

// readLog lists the commits that some revisions lead to, the newest first.
func readLog(ask Git, revisions []string, options ...string) (commits []commit, _ error) {
	log := []string{"log", "--ignore-missing", "--encoding=UTF-8", "--format=%H %ae %at%x00%s"}
	listing, err := ask(revisions, slices.Concat(log, options, []string{"--stdin", "--"})...)
	for line := range strings.Lines(listing) {
		hash, identity, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		_, subject, _ := strings.Cut(identity, "\x00")
		commits = append(commits, commit{core.Commit{Hash: hash, Subject: subject}, identity})
	}
	return commits, err
}

// ownersCommits is what the owner's repository, which no run can change, says about a remote.
type ownersCommits struct {
	ask Git
	// published are commits that the remote has, each after a ^.
	published []string
	// byHash and byIdentity have the owner's commits that it lacks.
	byHash, byIdentity map[string]core.Commit
}

// readOwners finds no commit of the owner's in a repository that only the copy has.
func (p Push) readOwners(ctx context.Context) (ownersCommits, error) {
	root := disk.CopyAt(p.Copy).InOriginal(p.Root)
	owners := ownersCommits{ask: In(ctx, root), byHash: map[string]core.Commit{}, byIdentity: map[string]core.Commit{}}
	for _, hash := range p.Present {
		owners.published = append(owners.published, "^"+hash)
	}
	if p.Root != p.Copy.Root && disk.FindRepo(root).Root != root {
		return owners, nil
	}
	tracked, err := owners.ask(nil, "for-each-ref", "--format=^%(objectname)", path.Join("refs/remotes", p.Remote)+"/")
	if err != nil {
		return owners, err
	}
	owners.published = append(owners.published, strings.Fields(tracked)...)
	tips := slices.DeleteFunc([]string{"HEAD", p.Copy.Base}, func(tip string) bool { return tip == "" })
	unpublished, err := readLog(owners.ask, append(tips, owners.published...), "--branches", "--tags")
	for _, one := range unpublished {
		owners.byHash[one.Hash], owners.byIdentity[one.identity] = one.Commit, one.Commit
	}
	return owners, err
}

// withFilesIn gives the owner's unpublished commits, of those on which the copy began, that wrote a file exactly as one
// of the pushed commits does.
func (o ownersCommits) withFilesIn(push Push, pushed []string) (found []core.Commit, _ error) {
	if len(o.byHash) == 0 || push.Copy.Base == "" {
		return nil, nil
	}
	listing, err := o.ask(append([]string{push.Copy.Base}, o.published...),
		"rev-list", "--ignore-missing", maxCompared, "--stdin", "--")
	inCopy := strings.Fields(listing)
	if err != nil || len(inCopy) == 0 {
		return nil, err
	}
	owners, err := writtenBy(o.ask, inCopy)
	if err != nil {
		return nil, err
	}
	runs, err := writtenBy(push.History, pushed)
	isTaken := map[string]bool{}
	for file := range runs {
		isTaken[owners[file]] = true
	}
	for _, hash := range inCopy {
		if isTaken[hash] {
			found = append(found, core.Commit{Hash: hash, Subject: o.byHash[hash].Subject})
		}
	}
	return found, err
}

// fileVersion is a path with the hash of its content.
type fileVersion struct{ path, blob string }

// writtenBy gives the versions of files that some commits bring, each with its commit.
func writtenBy(ask Git, commits []string) (map[fileVersion]string, error) {
	listing, err := ask(commits, diffTree("--raw", "--no-abbrev", "--diff-filter=d")...)
	written, current := map[fileVersion]string{}, ""
	for line := range strings.Lines(listing) {
		// A line is the hash of a commit, or ":MODE MODE BLOB BLOB STATUS" with a path after a tab.
		facts, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.Fields(facts); len(fields) == 5 {
			written[fileVersion{name, fields[3]}] = current
		} else {
			current = facts
		}
	}
	return written, err
}
