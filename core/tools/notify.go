package tools

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// MaxMessages bounds what one run can send to the owner.
const MaxMessages = 5

func notify(tx *txn.Tx, run core.Run, call *Call) (string, error) {
	if strings.TrimSpace(call.Notify.Text) == "" && call.attachment == "" {
		return "", core.Say("error.no_text")
	}
	if err := countMessage(tx, run); err != nil {
		return "", err
	}
	tx.PostAbout(run, core.Notice{
		Kind: core.MessageNotice, From: run.Job, Markdown: call.Notify.Text, Attachment: call.attachment,
	})
	// The file now belongs to the notice, and Close must leave it.
	tx.OnCommit(func() { call.folder = "" })
	if tx.Preferences.IsQuiet(tx.Now) && run.Origin.IsZero() {
		return "The owner will get it when quiet hours end.", nil
	}
	return "Sent.", nil
}

func countMessage(tx *txn.Tx, run core.Run) error {
	if run.Messages >= MaxMessages {
		return core.Say("error.many_messages").Counting(MaxMessages)
	}
	run.Messages++
	tx.Runs().Put(run)
	return nil
}

// saveAttachment writes a file under its own name, in a new folder. The agent chose that name, and it may be "..",
// so the folder that Close removes must never be worked out from the file's path.
func (c *Call) saveAttachment(fileDir string, file core.File) (err error) {
	if err := os.MkdirAll(fileDir, 0o700); err != nil {
		return err
	}
	if c.folder, err = os.MkdirTemp(fileDir, ""); err != nil {
		return err
	}
	c.attachment = filepath.Join(c.folder, filepath.Base(file.Name))
	return os.WriteFile(c.attachment, file.Data, 0o600)
}
