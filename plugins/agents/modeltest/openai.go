package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

type openAI struct{}

// openAITool is a tool, or a namespace of them.
type openAITool struct {
	Name, Type string
	Tools      []openAITool
}

// toolNames names Codex's tools as Call takes them.
func toolNames(namespace string, tools []openAITool) (names []string) {
	for _, tool := range tools {
		if tool.Type == "namespace" {
			names = append(names, toolNames(strings.TrimPrefix(tool.Name+".", "functions."), tool.Tools)...)
		} else {
			names = append(names, namespace+cmp.Or(tool.Name, tool.Type))
		}
	}
	return names
}

func (openAI) read(_ string, body []byte) (Request, error) {
	var wire struct {
		Model string
		Tools []openAITool
		Input []struct {
			Type, Role      string
			Content, Output content
			Tools           []openAITool
		}
	}
	err := json.Unmarshal(body, &wire)
	request := Request{Model: wire.Model, Tools: toolNames("", wire.Tools)}
	for _, item := range wire.Input {
		if item.Type == "additional_tools" {
			request.Tools = append(request.Tools, toolNames("", item.Tools)...)
			continue
		}
		byModel := item.Role == "assistant" || strings.HasSuffix(item.Type, "_call")
		part := entry{byModel: byModel, text: item.Content.text()}
		if strings.HasSuffix(item.Type, "_output") {
			part.result = &Result{Text: item.Output.text()}
		}
		request.history = append(request.history, part)
	}
	return request, err
}

func (openAI) writeReply(w http.ResponseWriter, request Request, reply Reply) {
	if reply.openAIResponse != nil {
		reply.openAIResponse(w)
		return
	}
	var items []object
	for _, call := range reply.calls {
		use := call.openAI.asOffered(request.Tools)
		item := object{"call_id": "call_" + rand.Text(), "name": use.name}
		if use.namespace != "" {
			item["namespace"] = use.namespace
		}
		if text, freeForm := use.input.(string); freeForm {
			item["type"], item["input"] = "custom_tool_call", text
		} else {
			item["type"], item["arguments"] = "function_call", encode(use.input)
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		items = []object{{
			"type": "message", "id": "msg_" + rand.Text(), "role": "assistant",
			"content": []object{{"type": "output_text", "text": reply.text}},
		}}
	}

	id := "resp_" + rand.Text()
	events := []object{{"type": "response.created", "response": object{"id": id}}}
	for _, item := range items {
		events = append(events, object{"type": "response.output_item.done", "item": item})
	}
	usage := object{
		"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}
	completed := object{"type": "response.completed", "response": object{"id": id, "usage": usage}}
	if reply.stop.openAI != "" {
		completed = object{"type": "response.incomplete", "response": object{
			"id": id, "usage": usage, "status": "incomplete", "incomplete_details": object{"reason": reply.stop.openAI},
		}}
	}
	writeEvents(w, append(events, completed)...)
}

func (openAI) errorResponse(header http.Header, f failure) (int, object) {
	switch {
	case f.noCredit:
		return http.StatusTooManyRequests, object{"error": object{
			"type": "insufficient_quota", "code": "insufficient_quota", "message": "The quota is spent.",
		}}
	case !f.resetsAt.IsZero():
		header.Set("X-Codex-Primary-Used-Percent", "100")
		header.Set("X-Codex-Primary-Window-Minutes", "300")
		header.Set("X-Codex-Primary-Reset-At", strconv.FormatInt(f.resetsAt.Unix(), 10))
		return http.StatusTooManyRequests, object{"error": object{
			"type": "usage_limit_reached", "resets_at": f.resetsAt.Unix(),
		}}
	}
	return f.status, object{"error": object{"type": "api_error", "message": http.StatusText(f.status)}}
}
