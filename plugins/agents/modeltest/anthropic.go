package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
)

type anthropic struct{}

func (anthropic) read(_ string, body []byte) (Request, error) {
	var wire struct {
		Model    string
		Stream   bool
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content content
		}
	}
	err := json.Unmarshal(body, &wire)
	request := Request{Model: wire.Model, streamed: wire.Stream}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range wire.Messages {
		for _, block := range message.Content {
			part := entry{byModel: message.Role == "assistant", text: block.Text}
			if block.Type == "tool_result" {
				part.result = &Result{Text: block.Content.text(), IsError: block.IsError}
			}
			request.history = append(request.history, part)
		}
	}
	return request, err
}

func (anthropic) writeReply(w http.ResponseWriter, request Request, reply Reply) {
	// Each block is given whole, and as the start and the delta that stream it.
	var whole, starts, deltas []object
	for _, call := range reply.calls {
		id, use := "toolu_"+rand.Text(), call.anthropic
		whole = append(whole, object{"type": "tool_use", "id": id, "name": use.name, "input": use.input})
		starts = append(starts, object{"type": "tool_use", "id": id, "name": use.name, "input": object{}})
		deltas = append(deltas, object{"type": "input_json_delta", "partial_json": encode(use.input)})
	}
	stop := "tool_use"
	if len(reply.calls) == 0 {
		stop = cmp.Or(reply.stop.anthropic, "end_turn")
		whole = []object{{"type": "text", "text": reply.text}}
		starts = []object{{"type": "text", "text": ""}}
		deltas = []object{{"type": "text_delta", "text": reply.text}}
	}
	message := func(blocks []object, stop any, output int) object {
		return object{
			"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": request.Model,
			"content": blocks, "stop_reason": stop,
			"usage": object{
				"input_tokens": InputTokens, "output_tokens": output,
				"cache_read_input_tokens": reply.cached, "cache_creation_input_tokens": 2 * reply.cached,
				"cache_creation": object{
					"ephemeral_5m_input_tokens": reply.cached, "ephemeral_1h_input_tokens": reply.cached,
				},
			},
		}
	}
	if !request.streamed {
		writeJSON(w, http.StatusOK, message(whole, stop, OutputTokens))
		return
	}

	events := []object{{"type": "message_start", "message": message([]object{}, nil, 1)}}
	for i := range starts {
		events = append(events,
			object{"type": "content_block_start", "index": i, "content_block": starts[i]},
			object{"type": "content_block_delta", "index": i, "delta": deltas[i]},
			object{"type": "content_block_stop", "index": i})
	}
	writeEvents(w, append(events,
		object{
			"type": "message_delta", "delta": object{"stop_reason": stop},
			"usage": object{"output_tokens": OutputTokens},
		},
		object{"type": "message_stop"})...)
}

func (anthropic) errorResponse(header http.Header, f failure) (int, object) {
	status, kind, message := f.status, "api_error", cmp.Or(f.message, http.StatusText(f.status))
	switch {
	case f.noCredit:
		status, kind, message = http.StatusBadRequest, "invalid_request_error", "Your credit balance is too low."
	case !f.resetsAt.IsZero():
		status, kind, message = http.StatusTooManyRequests, "rate_limit_error", "The usage limit is reached."
		header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		header.Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(f.resetsAt.Unix(), 10))
		header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", cmp.Or(f.limit, "five_hour"))
	case f.tooLong:
		kind, message = "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"
	case status == http.StatusBadRequest:
		kind = "invalid_request_error"
	case status == http.StatusUnauthorized:
		kind = "authentication_error"
	}
	return status, object{"type": "error", "error": object{"type": kind, "message": message}}
}
