package landing

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// orderKey tells whether two orders are the same one.
type orderKey struct {
	Change     core.ChangeID     `json:"change"`
	Number     int               `json:"number"`
	Action     core.ChangeAction `json:"action"`
	Repository string            `json:"repository"`
	Tip        string            `json:"tip"`
}

// record is how far the last order on a change has come.
type record struct {
	Key orderKey `json:"key"`
	// Verification is the last run of verify, with every tree on which it has passed.
	Verification *core.Verification `json:"verification,omitempty"`
	// Pushes were begun, and may have arrived.
	Pushes []push `json:"pushes,omitempty"`
	// Left are the files that an interrupted move put in the folder, and that the owner has worked on since.
	Left []leftFile `json:"left,omitempty"`
	// Moves counts the journals that were closed.
	Moves int `json:"moves,omitempty"`
	// Landed is set once something has moved.
	Landed   *core.Landed  `json:"landed,omitempty"`
	Troubles []core.Phrase `json:"troubles,omitempty"`
	Outcome  *Outcome      `json:"outcome,omitempty"`
}

// storedPath is a path that keeps its bytes in JSON, even if they are not UTF-8.
type storedPath string

func (p storedPath) MarshalText() ([]byte, error) { return []byte(strconv.Quote(string(p))), nil }

func (p *storedPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(string(text))
	*p = storedPath(path)
	return err
}

func (q *Queues) recordPath(id core.ChangeID) string {
	return filepath.Join(q.folder, id.String()+".json")
}

func (q *Queues) save(r record) error { return store(q.recordPath(r.Key.Change), r) }

// recordOf gives the record of an order, which is new unless the order was given before.
func (q *Queues) recordOf(order core.ChangeOrder) (record, error) {
	key := orderKey{order.Change, order.Number, order.Action, order.Revision.Repository, order.Revision.Tip()}
	var last record
	if _, err := load(q.recordPath(order.Change), &last); err != nil {
		return last, err
	}
	if last.Key == key {
		if known := order.Verification; known != nil && last.Verification != nil &&
			known.Command != last.Verification.Command {
			// The config has got another command since the order was first given.
			last.Verification = nil
		}
		return last, nil
	}
	// An action that is tried again must find a push of the failed try whose answer was lost.
	last.Key.Number = key.Number
	if last.Key == key && (last.Outcome == nil || last.Outcome.Failure != "") {
		return record{Key: key, Pushes: last.Pushes}, nil
	}
	return record{Key: key}, nil
}

// store writes a file, and waits until it is on the disk.
func store[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := safefile.WritePrivate(path, string(text)); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		// Not every system can sync a folder.
		_ = folder.Sync()
		folder.Close()
	}
	return nil
}

func load[T any](path string, value *T) (found bool, _ error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}
