package landing

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// The identity of commits that only hold a tree, and of all commits if the owner has set none.
const (
	ownName  = "Veglia"
	ownEmail = "veglia@localhost"
)

// quietGPG runs gpg so that it fails where it would ask for a passphrase. Git's settings can name a program, but
// cannot give it options.
const quietGPG = "#!/bin/sh\nexec \"$VEGLIA_GPG\" --batch --pinentry-mode=error \"$@\"\n"

// author is who wrote a commit, and when. The zero value is the owner, now.
type author struct{ name, email, date string }

// commit is one that exists.
type commit struct {
	hash    string
	parents []string
	author  author
	message string
}

// draft is a commit to be made.
type draft struct {
	tree string
	// merged is a second parent.
	parent, merged string
	author         author
	message        string
	isSigned       bool
}

// log lists the commits that some revisions select, parents first.
func (r *repository) log(ctx context.Context, revisions ...string) (commits []commit, _ error) {
	const format = "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B"
	options := []string{"log", "-z", "--reverse", "--topo-order", "--date=raw", "--encoding=UTF-8", format}
	output, err := r.Output(ctx, "", slices.Concat(options, revisions, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	for field := range slices.Chunk(git.Fields(output), 7) {
		if len(field) < 7 {
			return nil, errors.New("git log printed a part of a commit")
		}
		r.trees[field[0]] = field[1]
		commits = append(commits, commit{
			hash: field[0], parents: strings.Fields(field[2]), author: author{field[3], field[4], field[5]},
			message: field[6],
		})
	}
	return commits, nil
}

// signs reports whether the owner signs commits.
func (r *repository) signs() bool { return r.isOn("commit.gpgSign", false) }

// commit makes a commit, with the owner as its committer.
func (r *repository) commit(ctx context.Context, d draft) (hash string, err error) {
	if hash, isMade := r.made[d]; isMade {
		return hash, nil
	}
	args := []string{"-c", "i18n.commitEncoding=UTF-8"}
	if r.settings.Values("user.name") == nil {
		args = append(args, "-c", "user.name="+ownName)
	}
	hasEmail := slices.ContainsFunc(r.Environ, func(entry string) bool { return strings.HasPrefix(entry, "EMAIL=") })
	if r.settings.Values("user.email") == nil && !hasEmail {
		args = append(args, "-c", "user.email="+ownEmail)
	}
	args = append(args, "commit-tree", d.tree)
	for _, parent := range []string{d.parent, d.merged} {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	maker := r.Trusted
	if d.author.name != "" {
		maker = maker.With("GIT_AUTHOR_NAME="+d.author.name, "GIT_AUTHOR_EMAIL="+d.author.email)
	}
	if d.author.date != "" {
		maker = maker.With("GIT_AUTHOR_DATE=@" + d.author.date)
	}
	if d.isSigned {
		hash, err = r.sign(ctx, maker, d.message, args)
	} else {
		hash, err = maker.Output(ctx, d.message, append(args, "--no-gpg-sign")...)
	}
	if err != nil {
		return "", err
	}
	hash = strings.TrimSpace(hash)
	r.made[d], r.trees[hash] = hash, d.tree
	return hash, nil
}

func (r *repository) sign(ctx context.Context, maker git.Trusted, message string, args []string) (string, error) {
	ctx, cancel := within(ctx, r.queues.limits.signer)
	defer cancel()
	program := "gpg"
	for _, setting := range r.settings {
		if key := setting.Key(); key == "gpg.program" || key == "gpg.openpgp.program" {
			program = setting.Value
		}
	}
	isOpenPGP := cmp.Or(r.settings.Last("gpg.format").Value, "openpgp") == "openpgp"
	if name := strings.TrimSuffix(filepath.Base(program), ".exe"); isOpenPGP && (name == "gpg" || name == "gpg2") {
		wrapper, err := r.queues.gpgWrapper()
		if err != nil {
			return "", err
		}
		maker, args = maker.With("VEGLIA_GPG="+program), append([]string{"-c", "gpg.program=" + wrapper}, args...)
	}
	hash, err := maker.Output(ctx, message, append(args, "--gpg-sign")...)
	if err != nil {
		return "", core.Say("landing.not_signed").Because(err)
	}
	return hash, nil
}

// gpgWrapper gives the path of a program with the text of quietGPG.
func (q *Queues) gpgWrapper() (string, error) {
	q.wrapperMu.Lock()
	defer q.wrapperMu.Unlock()
	path := filepath.Join(q.folder, "quiet-gpg")
	if text, _ := os.ReadFile(path); string(text) != quietGPG {
		if err := safefile.WritePrivate(path, quietGPG); err != nil {
			return "", err
		}
	}
	return path, os.Chmod(path, 0o700)
}

// holder makes a commit that only serves to hold a tree.
func (r *repository) holder(ctx context.Context, tree, parent string) (string, error) {
	return r.commit(ctx, draft{tree: tree, parent: parent, author: author{name: ownName, email: ownEmail}})
}

// merged is the result of a three-way merge. With conflicts, the tree has git's markers in those files.
type merged struct {
	tree      string
	conflicts []string
}

// apply merges the difference between two commits into a third, whatever their histories are.
func (r *repository) apply(ctx context.Context, from, to, onto string) (merged, error) {
	if err := r.readTrees(ctx, from, to, onto); err != nil {
		return merged{}, err
	}
	switch base, theirs, ours := r.trees[from], r.trees[to], r.trees[onto]; {
	case base == ours:
		return merged{tree: theirs}, nil
	case base == theirs, ours == theirs:
		return merged{tree: ours}, nil
	}
	// Before git 2.40, merge-tree cannot be told the base. So both sides become children of it.
	ours, err := r.holder(ctx, r.trees[onto], from)
	if err != nil {
		return merged{}, err
	}
	theirs, err := r.holder(ctx, r.trees[to], from)
	if err != nil {
		return merged{}, err
	}
	output, err := r.Output(ctx, "", "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	result := git.Fields(output)
	switch {
	case err == nil && len(result) > 0:
		return merged{tree: result[0]}, nil
	case git.HasStatus(err, 1) && len(result) > 1:
		return merged{tree: result[0], conflicts: result[1:]}, nil
	case git.HasStatus(err, 1) && len(result) == 1:
		// A conflict between renames of a folder belongs to no file.
		return merged{tree: result[0], conflicts: []string{"."}}, nil
	case git.HasStatus(err, 129):
		return merged{}, core.Say("landing.old_git")
	}
	return merged{}, cmp.Or(err, errors.New("git merge-tree printed nothing"))
}
