package mailbox

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/txn"
)

// maxCompared bounds the stored mailboxes that an unknown name is compared with.
const maxCompared = 1000

var validName = core.LazyRegexp(`^[\pL\pN][\pL\pN_.@-]*$`)

// CheckName refuses what cannot name a sender or a recipient.
func CheckName(name string) error {
	const maxBytes = 64
	if len(name) > maxBytes || !validName().MatchString(name) {
		return core.Say("error.mail_name").With("Name", name).Counting(maxBytes)
	}
	return nil
}

// Spelling gives the name of the owner's or a job's mailbox as Veglia spells it, and any other as it was typed.
func Spelling(cfg *config.Config, typed string) string {
	if core.SameName(typed, core.OwnerMailbox) {
		return core.OwnerMailbox
	}
	return cfg.Spelling(typed)
}

// MarkInUse records that somebody reads a mailbox or writes under its name, which is therefore no typing mistake.
func MarkInUse(tx *txn.Tx, name string) {
	if box, _ := stateOf(tx, name); !box.InUse && !isBuiltIn(tx.Config, name) {
		box.InUse = true
		box.save(tx)
	}
}

// isBuiltIn reports whether a mailbox is the owner's or a job's.
func isBuiltIn(cfg *config.Config, name string) bool {
	_, isJob := cfg.Job(name)
	return isJob || core.SameName(name, core.OwnerMailbox)
}

// hasBeenRead reports whether a mailbox's history begins with a message that was taken.
func hasBeenRead(tx *txn.Tx, name string) bool {
	first, _ := core.First(tx.Mail().In(core.MailFor(name)))
	return !first.Taken.IsZero()
}

// Mistyped gives the job, or the owner, of which a mailbox's name is very likely a misspelling. It is empty once mail
// has been taken from that mailbox.
func Mistyped(tx *txn.Tx, name string) string {
	if isBuiltIn(tx.Config, name) || hasBeenRead(tx, name) {
		return ""
	}
	return tx.Config.MistypedMailbox(name)
}

// checkRecipient refuses a name that is very likely a typing mistake, unless somebody reads that mailbox or the config
// lists it. Any other name may be that of a reader who has yet to come: for those it gives the sender's NoReader and
// Near.
func checkRecipient(tx *txn.Tx, mail core.Mail) (noReader bool, near string, _ error) {
	if isBuiltIn(tx.Config, mail.To) || hasBeenRead(tx, mail.To) {
		return false, "", nil
	}
	box, _ := stateOf(tx, mail.To)
	meant := tx.Config.MistypedMailbox(mail.To)
	switch {
	case meant == "" && box.InUse:
		return false, "", nil
	case meant == "":
		return true, nearest(tx, mail.To), nil
	case box.InUse || mail.AcceptedOffline || isListed(tx.Config, mail.To):
		return true, meant, nil
	}
	refusal := config.DidYouMean(core.Say("error.mail_unknown").With("Name", mail.To), meant)
	return true, meant, core.Say("error.mail_open_first").WithPhrase("Text", refusal).With("Name", mail.To)
}

func isListed(cfg *config.Config, name string) bool {
	return slices.ContainsFunc(cfg.Jobs, func(job *core.Job) bool {
		return slices.ContainsFunc(job.MailTo, func(listed string) bool { return core.SameName(listed, name) })
	})
}

// nearest is the known mailbox whose name is nearest to another's, or "" when none is near.
func nearest(tx *txn.Tx, name string) string {
	known := append(tx.Config.JobNames(), core.OwnerMailbox)
	for _, box := range core.Page(states.In(tx.Tx).All(), 0, maxCompared) {
		if box.InUse && !config.DifferOnlyInDigits(box.Name, name) {
			known = append(known, box.Name)
		}
	}
	return config.Suggest(name, known)
}

// NoReaderWarning is what a sender is told about a message that has NoReader.
func NoReaderWarning(name, near string) core.Phrase {
	return config.DidYouMean(core.Say("error.mail_no_reader").With("Name", name), near)
}
