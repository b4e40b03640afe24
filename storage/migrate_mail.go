package storage

import (
	"encoding/json"
	"errors"

	"github.com/veglia-bot/veglia/core"
)

// indexMailBySender puts the mail of an earlier format in the index core.MailFrom. Doing so twice changes nothing.
func (s *Store) indexMailBySender() error { return s.inBatches(indexMailBatch) }

// indexMailBatch indexes the next messages after past. It returns the last of them, and whether there may be more.
func indexMailBatch(data core.KeyValues, past string) (last string, more bool, err error) {
	const table = "letter"
	seen := 0
	scanErr := data.Scan(core.KeyRange{Prefix: table + "/", Past: past}, func(key string, value []byte) bool {
		last = key[len(table+"/"):]
		// A damaged message stays as it is, and whoever reads it tells the owner.
		if mail := (core.Mail{}); json.Unmarshal(value, &mail) == nil {
			err = data.Set(table+"#"+string(core.MailFrom(mail.From))+"\x00"+last, nil)
		}
		seen++
		return err == nil && seen < migrationBatch
	})
	return last, seen == migrationBatch, errors.Join(scanErr, err)
}
