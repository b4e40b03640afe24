package telegram

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

// apiError is a response with a status other than 200.
type apiError struct {
	Status      int    `json:"-"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (r *apiError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, r.Description))
}

func (r *apiError) retryAfter() time.Duration {
	return time.Duration(max(r.Parameters.RetryAfter, 1)) * time.Second
}

// isBadToken is also true of 404, which is how Telegram answers a token of the wrong shape.
func (r *apiError) isBadToken() bool {
	return r.Status == http.StatusUnauthorized || r.Status == http.StatusNotFound
}

// errorReader turns error responses into apiError before the library sees them, because the library quotes
// error pages, which can hold the token, and cannot read a migration on a 32-bit machine.
type errorReader struct {
	client *http.Client
	secret string
}

func (r errorReader) Do(request *http.Request) (*http.Response, error) {
	response, err := r.client.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	refused := &apiError{Status: response.StatusCode}
	// A proxy's page is not JSON, and then the status says it all.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	_ = json.Unmarshal(body, refused)
	refused.Description = remote.Mask(refused.Description, r.secret)
	return nil, refused
}

// refusedWith reports whether Telegram's description holds any of some lower-case words.
func refusedWith(err error, words ...string) bool {
	refused, ok := errors.AsType[*apiError](err)
	return ok && slices.ContainsFunc(words, func(word string) bool {
		return strings.Contains(strings.ToLower(refused.Description), word)
	})
}

func (t *Transport) scrub(err error) error {
	if refused, ok := errors.AsType[*apiError](err); ok {
		return refused
	}
	return remote.Scrub(err, t.secret)
}

// sendError says what the outbox should do about a failed send or edit.
func (t *Transport) sendError(err error, to core.Address) error {
	refused, ok := errors.AsType[*apiError](err)
	if remote.IsOffline(err) {
		return &core.SendError{Err: t.scrub(err), Offline: true}
	}
	if !ok {
		return t.scrub(err)
	}
	failure := &core.SendError{Err: refused}
	unreachable := func(why core.Phrase) { failure.Unreachable = why.With("Chat", chatID(to)) }
	switch {
	case refused.Status == http.StatusTooManyRequests:
		failure.RetryAfter = refused.retryAfter()
	case refused.Parameters.MigrateTo != 0:
		failure.MovedTo = strconv.FormatInt(refused.Parameters.MigrateTo, 10)
	case refused.isBadToken():
		failure.Unreachable = core.Say("telegram.bad_token")
	case refusedWith(err, "blocked by the user"):
		unreachable(core.Say("telegram.blocked"))
	case refusedWith(err, "chat not found", "can't initiate", "peer_id_invalid"):
		unreachable(core.Say("telegram.chat_not_found"))
	case refusedWith(err, "thread not found", "topic_closed", "topic_deleted"):
		unreachable(core.Say("telegram.topic_gone").With("Topic", to.Topic))
	case refusedWith(err, "message to edit not found", "message_id_invalid"):
		failure.Err, failure.Rejected = core.ErrMessageGone, true
	case refusedWith(err, "rights to send photos", "rights to send documents"):
		// Only this message is rejected, and the chat is not marked unreachable, since text still gets
		// through.
		failure.Rejected = true
	case refused.Status == http.StatusForbidden, refusedWith(err, "rights", "chat_write_forbidden", "chat_restricted"):
		unreachable(core.Say("telegram.forbidden").With("Reason", refused.Description))
	case refused.Status == http.StatusBadRequest, refused.Status == http.StatusRequestEntityTooLarge:
		failure.Rejected = true
	default:
		return refused
	}
	return failure
}

// trouble returns the phrase that tells the owner why a call failed.
func (t *Transport) trouble(err error) core.Phrase {
	refused, ok := errors.AsType[*apiError](err)
	switch {
	case ok && refused.isBadToken():
		return core.Say("telegram.bad_token")
	case ok && refused.Status == http.StatusConflict && refusedWith(err, "webhook"):
		return core.Say("telegram.webhook")
	case ok && refused.Status == http.StatusConflict:
		return core.Say("telegram.second_poller")
	}
	return core.Say("telegram.unreachable").With("Reason", t.scrub(err).Error())
}
