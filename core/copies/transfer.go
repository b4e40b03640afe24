package copies

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
)

// transfer moves objects from one repository to another as a pack, so that each is checked against its hash.
type transfer struct {
	from, to git.Trusted
	// scratch is a folder for the pack.
	scratch string
	// isUntrusted leaves out what the sender only borrows, and has the receiver check each object as git fsck does.
	isUntrusted bool
}

// send sends what tips lead to and known does not.
func (t transfer) send(ctx context.Context, tips, known []string) error {
	pack, err := os.CreateTemp(t.scratch, "tmp_pack")
	if err != nil {
		return err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	packing := []string{"pack-objects", "--quiet", "--revs", "--stdout", "--missing=allow-any"}
	indexing := slices.Concat(durably, []string{"index-pack", "--stdin"})
	if t.isUntrusted {
		packing, indexing = append(packing, "--local", "--window=0"), append(indexing, "--strict")
	}
	if err := t.from.Stream(ctx, strings.NewReader(revisions(tips, known)), pack, packing...); err != nil {
		return err
	}
	var header [12]byte
	if _, err := pack.ReadAt(header[:], 0); err != nil || binary.BigEndian.Uint32(header[8:]) == 0 {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return t.to.Stream(ctx, pack, io.Discard, indexing...)
}

// commitsOf gives the commit that each hash is or leads to. It leaves out those that the repository lacks.
func commitsOf(ctx context.Context, repo git.Trusted, hashes []string) (map[string]string, error) {
	commits := map[string]string{}
	if len(hashes) == 0 {
		return commits, nil
	}
	listing, err := repo.Output(ctx, joined(hashes, "^{commit}\n"), "cat-file", "--batch-check=%(objectname)")
	for i, line := range strings.Split(listing, "\n") {
		if i < len(hashes) && git.IsHash(line) {
			commits[hashes[i]] = line
		}
	}
	return commits, err
}

// setRefs sets refs of changes, durably. An empty hash removes its ref. Only Veglia writes these refs, and the caller
// holds the mirror's lock, so a lock file of git's is one that a crash left.
func setRefs(ctx context.Context, repo git.Trusted, commonDir string, wanted refs) error {
	if len(wanted) == 0 {
		return nil
	}
	var orders strings.Builder
	for _, name := range wanted.names() {
		if err := disk.RemovePath(filepath.Join(commonDir, name+".lock")); err != nil {
			return err
		}
		if wanted[name] == "" {
			orders.WriteString("delete " + name + "\n")
		} else {
			orders.WriteString("update " + name + " " + wanted[name] + "\n")
		}
	}
	updating := []string{"-c", "core.packedRefsTimeout=5000", "update-ref", "--no-deref", "--stdin"}
	_, err := repo.Output(ctx, orders.String(), slices.Concat(durably, updating)...)
	disk.SyncFolders(filepath.Join(commonDir, "objects", "pack"), filepath.Join(commonDir, changeRefs),
		filepath.Join(commonDir, "refs"))
	return err
}

func (m mirror) setRefs(ctx context.Context, environ []string, wanted refs) error {
	return errors.Join(disk.RemovePath(m.path("packed-refs.lock")), setRefs(ctx, m.git(environ), string(m), wanted))
}

// handOver sets refs in the owner's repository, and sends it the objects that they need. The caller holds the mirror's
// lock.
func (m mirror) handOver(ctx context.Context, environ []string, to source, wanted refs) error {
	now, err := to.readRefs(ctx, environ)
	if err != nil {
		return err
	}
	differing := refs{}
	for name, hash := range wanted {
		if now.changes[name] != hash {
			differing[name] = hash
		}
	}
	if err := m.sendTo(ctx, environ, now, differing.hashes()); err != nil {
		return err
	}
	return setRefs(ctx, to.git(environ), to.CommonDir, differing)
}

// sendTo sends the owner's repository what it lacks of some commits. An empty hash is skipped.
func (m mirror) sendTo(ctx context.Context, environ []string, to snapshot, tips []string) error {
	if tips = slices.DeleteFunc(tips, func(hash string) bool { return hash == "" }); len(tips) == 0 {
		return nil
	}
	// What the owner has may be newer than the mirror.
	from := m.git(environ).With("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted(filepath.Join(to.CommonDir, "objects")))
	sending := transfer{from: from, to: to.git(environ), scratch: m.path("objects")}
	return sending.send(ctx, tips, append(to.refs.hashes(), to.changes.hashes()...))
}

// quoted is a path as git reads it in a list of alternates.
func quoted(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}
