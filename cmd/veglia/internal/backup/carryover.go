package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// Carryover is what must outlive a store: what a restore must not undo, and who is to be told that the store is
// damaged. It is kept in a file beside the store. Apart from Unstored, it shows only what has been committed.
type Carryover struct {
	// At is when the rest last changed.
	At         time.Time `json:"at"`
	Generation string    `json:"generation"`
	// Highest is the store's core.HighestNumber.
	Highest uint64     `json:"highest"`
	Pause   core.Pause `json:"pause"`
	// Unstored is a pause that the store has refused. The next daemon, or a restore, stores it.
	Unstored core.Pause `json:"unstored,omitzero"`
	// Spent is the latest day's total, which counts against the daily budget.
	Spent core.Spending `json:"spent"`

	Owners        []core.Owner `json:"owners"`
	RemovedOwners []core.Owner `json:"removed_owners"`
	Grants        []grantRef   `json:"grants"`
	RevokedGrants []grantRef   `json:"revoked_grants"`
	// Bans are the grants that forbid.
	Bans []core.Grant `json:"bans,omitempty"`
}

// grantRef has the time too, because a backup from another machine can have the same id for another grant.
type grantRef struct {
	ID core.GrantID `json:"id"`
	At int64        `json:"at"`
}

func refOf(grant core.Grant) grantRef { return grantRef{grant.ID, grant.At.UnixNano()} }

// carryoverFile has a checksum, since a changed digit would otherwise be believed.
type carryoverFile struct {
	Checksum uint32          `json:"checksum"`
	Content  json.RawMessage `json:"content"`
}

func carryoverPath(cfg *config.Config) string { return filepath.Join(cfg.DataDir, "carryover.json") }

// IsCarriedOver reports whether a change to a key of the store must be in the carryover before it is confirmed to
// the owner. The rest of the carryover may follow a little later.
func IsCarriedOver(key string) bool {
	return key == "cell/pause" || strings.HasPrefix(key, "owner/") || strings.HasPrefix(key, "grant/")
}

// ReadCarryover fails with fs.ErrNotExist in a data folder that has none.
func ReadCarryover(cfg *config.Config) (*Carryover, error) {
	text, err := os.ReadFile(carryoverPath(cfg))
	if err != nil {
		return nil, err
	}
	var file carryoverFile
	var carryover Carryover
	if json.Unmarshal(text, &file) != nil || crc32.ChecksumIEEE(file.Content) != file.Checksum ||
		json.Unmarshal(file.Content, &carryover) != nil {
		return nil, &os.PathError{Op: "read", Path: carryoverPath(cfg), Err: errors.New("wrong checksum")}
	}
	return &carryover, nil
}

// Write replaces the data folder's carryover.
func (c *Carryover) Write(cfg *config.Config) error {
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	text, err := json.Marshal(carryoverFile{Checksum: crc32.ChecksumIEEE(content), Content: content})
	if err != nil {
		return err
	}
	return safefile.Replace(carryoverPath(cfg), string(text))
}

// Updated gives the carryover as the store now shows it, with At unchanged. An owner or a grant that it had, and the
// store no longer has, is remembered as removed.
func (c Carryover) Updated(tx *core.Tx) *Carryover {
	next := c
	next.Generation, next.Highest, next.Pause = tx.Generation().Get().Tag, core.HighestNumber(tx), tx.Pause().Get()
	next.Spent, _ = core.First(tx.DaySpending().Newest())
	next.Owners, next.Grants, next.Bans = slices.Collect(tx.PairedOwners().All()), nil, nil
	for grant := range tx.Grants().All() {
		next.Grants = append(next.Grants, refOf(grant))
		if grant.Forbids {
			next.Bans = append(next.Bans, grant)
		}
	}
	for _, owner := range c.Owners {
		if _, found := tx.PairedOwners().Get(owner.ID()); !found {
			next.RemovedOwners = append(slices.Clip(next.RemovedOwners), owner)
		}
	}
	for _, grant := range c.Grants {
		if !slices.Contains(next.Grants, grant) {
			next.RevokedGrants = append(slices.Clip(next.RevokedGrants), grant)
		}
	}
	return &next
}

// StoreUnstored adds to the stored pause the one that the store had refused.
func (c *Carryover) StoreUnstored(tx *core.Tx) {
	if c.Unstored.IsZero() {
		return
	}
	pause := tx.Pause().Get().Plus(c.Unstored)
	if pause.All {
		pause.Since = cmp.Or(pause.Since, c.At)
	}
	tx.Pause().Put(pause)
}

// IsAheadOf reports whether the store is not the one that the carryover was made from, but an older copy or another.
func (c *Carryover) IsAheadOf(tx *core.Tx) bool {
	return c.Generation != tx.Generation().Get().Tag || c.Highest > core.HighestNumber(tx)
}

// hasRemoved reports whether an owner was removed after having been paired.
func (c *Carryover) hasRemoved(owner core.Owner) bool {
	return slices.ContainsFunc(c.RemovedOwners, func(removed core.Owner) bool {
		return removed.ID() == owner.ID() && !removed.Paired.Before(owner.Paired)
	})
}
