package telegram

import (
	"slices"
	"time"

	"github.com/go-telegram/bot/models"
)

const (
	// albumQuietTime is how long an album must not have grown to count as complete. Telegram sends each of its
	// parts as an update of its own, and does not say how many there are.
	albumQuietTime = time.Second
	// albumPause is the wait between polls meanwhile. Telegram answers with a single update if it is asked for the
	// same offset twice in half a second.
	albumPause    = 600 * time.Millisecond
	maxAlbumParts = 10
)

// action is the updates of one thing that a sender did: those of an album, or else one.
type action []update

// albumID is zero for an update that is not part of an album.
type albumID struct {
	chat, sender int64
	group        string
}

func albumOf(message *models.Message) albumID {
	if message == nil || message.From == nil || message.MediaGroupID == "" {
		return albumID{}
	}
	return albumID{message.Chat.ID, message.From.ID, message.MediaGroupID}
}

// actionsOf joins the parts of each album, at the place of its first one.
func actionsOf(updates []update) (actions []action) {
	places := map[albumID]int{}
	for _, one := range updates {
		album := albumOf(one.Message)
		if at, found := places[album]; found && album != (albumID{}) {
			actions[at] = append(actions[at], one)
		} else {
			places[album], actions = len(actions), append(actions, action{one})
		}
	}
	return actions
}

// growingAlbums has the albums that the last poll held back. They stay unconfirmed, so each poll brings them again
// with any new parts, and a crash loses none.
type growingAlbums map[albumID]albumSize

type albumSize struct {
	parts int
	since time.Time
}

// holdBack sorts the actions of a poll that began at asked into those that are complete and the albums that may
// still grow. page is all that the poll brought.
func (g *growingAlbums) holdBack(actions []action, page []update, asked time.Time) (complete, held []action) {
	growing := growingAlbums{}
	for _, parts := range actions {
		album := albumOf(parts[0].Message)
		size := (*g)[album]
		if size.parts != len(parts) {
			size = albumSize{len(parts), time.Now()}
		}
		if album == (albumID{}) || asked.Sub(size.since) >= albumQuietTime || cannotGrow(parts, page) {
			complete = append(complete, parts)
		} else {
			growing[album], held = size, append(held, parts)
		}
	}
	*g = growing
	return complete, held
}

// cannotGrow reports whether waiting would bring no more of an album. So a backlog keeps its order, and so do one
// sender's messages.
func cannotGrow(album action, page []update) bool {
	last := album[len(album)-1]
	comesAfter := func(other update) bool {
		if other.Message == nil || other.ID <= last.ID {
			return false
		}
		isOfSender := other.Message.Chat.ID == last.Message.Chat.ID &&
			other.Message.From != nil && other.Message.From.ID == last.Message.From.ID
		// Dates are in whole seconds, so two that differ by one may be no time apart.
		return isOfSender || sentAt(other.Message).Sub(sentAt(last.Message)) > albumQuietTime
	}
	// The next poll would bring this same page, and hide the updates behind it.
	beginsFullPage := len(page) >= fullPage && page[0].ID == album[0].ID
	return len(album) >= maxAlbumParts || beginsFullPage || slices.ContainsFunc(page, comesAfter)
}
