package gitdoor

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// lfsMessage is one line of the protocol of git-lfs's custom transfer agents, in either direction.
type lfsMessage struct {
	Event  string    `json:"event,omitempty"`
	Remote string    `json:"remote,omitempty"`
	ID     string    `json:"oid,omitempty"`
	Size   int64     `json:"size,omitempty"`
	Path   string    `json:"path,omitempty"`
	Error  *lfsError `json:"error,omitempty"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// transfer is one conversation with git-lfs.
type transfer struct {
	*session
	remote string
	// The first download sets one of these.
	gate    *gate
	refusal error
}

// ServeLFS answers for git-lfs's transfer agent. A download is judged as a fetch. An upload comes from the pre-push
// hook, before the push can be judged, so it is only noted, and is made when that push is allowed.
func (d *Door) ServeLFS(ctx context.Context, caller Caller) error {
	return d.serve(ctx, caller, func(s *session) error {
		t := &transfer{session: s}
		lines, replies := bufio.NewScanner(caller.Stdin), json.NewEncoder(caller.Stdout)
		for lines.Scan() {
			var request lfsMessage
			if err := json.Unmarshal(lines.Bytes(), &request); err != nil || request.Event == "terminate" {
				return err
			}
			if err := replies.Encode(t.answer(request)); err != nil {
				return err
			}
		}
		return lines.Err()
	})
}

func (t *transfer) answer(request lfsMessage) lfsMessage {
	reply := lfsMessage{Event: "complete", ID: request.ID}
	var err error
	switch {
	case request.Event == "init":
		t.remote = request.Remote
		return lfsMessage{}
	case len(request.ID) != 2*sha256.Size || !objectID.MatchString(request.ID):
		err = errors.New("this is no id of a large file")
	case request.Event == "upload":
		err = t.repo.noteUpload(request.ID, request.Path)
	default:
		reply.Path, err = t.download(request)
	}
	if err != nil {
		reply.Error = &lfsError{Code: 1, Message: err.Error()}
	}
	return reply
}

// download gives the path of the file in the sandbox.
func (t *transfer) download(request lfsMessage) (string, error) {
	if t.gate == nil && t.refusal == nil {
		isSource := func(one address) bool { return one.remote == t.remote && !one.forPush }
		at := slices.IndexFunc(t.repo.addresses, isSource)
		if at < 0 {
			t.refusal = ErrOtherAddress
		} else if t.refusal = t.permitFetch(t.repo.addresses[at]); t.refusal == nil {
			t.gate, t.refusal = t.openGate(t.repo.addresses[at])
		}
	}
	if t.refusal != nil {
		return "", t.refusal
	}
	content, err := t.newFile()
	if err != nil {
		return "", err
	}
	defer content.Close()
	defer os.RemoveAll(t.gate.path("lfs"))
	// The first line is the format's name, which has the form of a URL.
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"
	smudge := Command{Args: []string{"git", "lfs", "smudge"}, Stdout: content}
	if _, err := t.gate.run(smudge, fmt.Sprintf(pointer, request.ID, request.Size)); err != nil {
		return "", fmt.Errorf("%s did not give this file", t.remote)
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	// git-lfs renames the file, so it must be on the repository's own file system.
	const store = `mkdir -p "$0" && file=$(mktemp "$0/XXXXXXXX") && cat > "$file" && printf %s "$file"`
	storing := Command{Args: []string{"sh", "-c", store, filepath.Join(t.repo.CommonDir, "lfs", "tmp")}, Stdin: content}
	path, _, err := t.capture(t.caller.Run, storing, "")
	return path, err
}

func (r *repository) noteUpload(id, path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.uploads) >= maxBatch {
		return errors.New("too many large files for one push")
	}
	r.uploads[id] = path
	return nil
}

func (r *repository) takeUploads() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.uploads
	r.uploads = map[string]string{}
	return taken
}

// HasUnsentFiles reports whether git-lfs was told of uploads that no push then followed.
func (d *Door) HasUnsentFiles() bool {
	return slices.ContainsFunc(d.repositories, func(one *repository) bool { return len(one.takeUploads()) > 0 })
}

// upload sends large files, a few at a time, so that the gate never holds them all.
func (g *gate) upload(files map[string]string) error {
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(files)), 32) {
		for _, id := range ids {
			if err := g.copyIn(id, files[id]); err != nil {
				return fmt.Errorf("the large file %s could not be read, so nothing is pushed: %w", id, err)
			}
		}
		if _, err := g.git("", append([]string{"lfs", "push", "--object-id", "origin"}, ids...)...); err != nil {
			return errors.New("the large files could not be uploaded, so nothing is pushed")
		}
		if err := os.RemoveAll(g.path("lfs")); err != nil {
			return err
		}
	}
	return nil
}

// copyIn reads a file inside the sandbox, into the gate's store. The run never has that copy open, so it stays as it
// was checked.
func (g *gate) copyIn(id, path string) error {
	read, err := g.newFile()
	if err != nil {
		return err
	}
	defer read.Close()
	reading := Command{Args: []string{"cat", "--", path}, Stdout: read}
	if _, complaint, err := g.capture(g.caller.Run, reading, ""); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint))
	}
	folder := g.path(filepath.Join("lfs", "objects", id[:2], id[2:4]))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	stored, err := os.Create(filepath.Join(folder, id))
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(stored, hash), io.NewSectionReader(read, 0, 1<<62))
	if err == nil && fmt.Sprintf("%x", hash.Sum(nil)) != id {
		err = errors.New("its content does not have this id")
	}
	return errors.Join(err, stored.Close())
}
