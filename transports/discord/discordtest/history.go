package discordtest

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

// AgeHistory makes every direct message so far older.
func (s *Server) AgeHistory(by time.Duration) {
	s.Change(func() {
		for _, channel := range s.channels {
			for _, message := range channel.history {
				if at, dated := message["timestamp"].(time.Time); dated {
					message["timestamp"] = at.Add(-by)
				}
			}
		}
	})
}

func (s *Server) addToHistory(message object) {
	id, _ := message["channel_id"].(string)
	s.channels[id].history = append(s.channels[id].history, message)
}

// listMessages gives a page of a direct channel, newest first.
func (s *Server) listMessages(r request) transporttest.Reply {
	s.historyRead = true
	from := s.channels[r.PathValue("channel_id")]
	if from == nil {
		return refuse(http.StatusNotFound, 10003, "Unknown Channel")
	}
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil || limit < 1 || limit > 100 {
		return invalid("limit must be from 1 to 100")
	}
	end := len(from.history)
	if before := r.FormValue("before"); before != "" {
		end = max(slices.IndexFunc(from.history, func(message object) bool { return message["id"] == before }), 0)
	}
	page := append([]object{}, from.history[max(end-limit, 0):end]...)
	slices.Reverse(page)
	return ok(page)
}

// WaitHistoryRead returns once the bot has listed a channel's messages, as it does when a session begins. A direct
// message from before that can reach it twice, and ahead of an earlier slash command.
func (s *Server) WaitHistoryRead() {
	s.TB.Helper()
	s.Await("the direct messages to be read", func() bool { return s.historyRead })
}
