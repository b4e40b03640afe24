package nats

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
)

// maxLogOffset is past the end of any log that a runner writes.
const maxLogOffset = 16 << 20

// receive handles one message of a worker. Handling one again changes nothing.
func (f *Fleet) receive(host string, message workerMessage, id packetID) error {
	switch {
	case message.Update != nil:
		return f.engine.HandleUpdateFrom(host, uint64(id), *message.Update)
	case message.Log != nil:
		return f.receiveLog(host, *message.Log)
	case message.Mail != nil:
		return f.receiveMail(host, *message.Mail)
	}
	return f.abandon(host, message.Lost)
}

func (f *Fleet) receiveLog(host string, change logChange) error {
	isOwn, err := core.Read(f.store, func(tx *core.Tx) bool {
		run, _ := tx.Runs().Get(change.Run)
		return run.Host == host
	})
	if isOwn && change.Offset <= maxLogOffset {
		// A log that cannot be written must not hold up the worker's other messages.
		if err := f.writeLog(change); err != nil {
			f.troubles.Record(logNotCopied(change.Run, err))
		}
	}
	return err
}

func (f *Fleet) writeLog(change logChange) error {
	cfg := f.live.Current()
	if err := os.MkdirAll(cfg.LogDir(), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(cfg.LogFile(change.Run), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if change.Appends {
		return errors.Join(appendOnce(file, change.Data), file.Close())
	}
	// Cutting comes first. Otherwise a reader could meet the old text after the new, from the middle of a line.
	if err = file.Truncate(int64(change.Offset)); err == nil {
		_, err = file.WriteAt(change.Data, int64(change.Offset))
	}
	return errors.Join(err, file.Close())
}

// appendOnce leaves a log as it is if it already ends with the data, or is too long.
func appendOnce(file *os.File, data []byte) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || size > maxLogOffset {
		return err
	}
	end := make([]byte, min(size, int64(len(data))))
	if _, err := file.ReadAt(end, size-int64(len(end))); err != nil || bytes.Equal(end, data) {
		return err
	}
	_, err = file.Write(data)
	return err
}

// receiveMail stores mail that a worker queued while it could not reach the daemon. The command that sent it has
// ended, so a refusal goes to the owner.
func (f *Fleet) receiveMail(host string, mail core.Mail) error {
	if refusal, refused := errors.AsType[core.Phrase](mailbox.Check(mail)); refused {
		f.troubles.Announce(core.Say("nats.mail_refused").With("Host", host).WithPhrase("Why", refusal))
		return nil
	}
	mail.AcceptedOffline = true
	_, err := f.sendMail(mail)
	return err
}
