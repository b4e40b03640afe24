package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"strings"
)

type gemini struct{}

func (gemini) read(urlPath string, body []byte) (Request, error) {
	var wire struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct{ Response json.RawMessage }
			}
		}
	}
	err := json.Unmarshal(body, &wire)
	model, method, _ := strings.Cut(path.Base(urlPath), ":")
	request := Request{Model: model, streamed: strings.HasPrefix(method, "stream")}
	for _, tool := range wire.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	for _, message := range wire.Contents {
		for _, given := range message.Parts {
			part := entry{byModel: message.Role == "model", text: given.Text}
			if given.FunctionResponse != nil {
				part.result = &Result{Text: allText(given.FunctionResponse.Response)}
			}
			request.history = append(request.history, part)
		}
	}
	return request, err
}

func (gemini) writeReply(w http.ResponseWriter, request Request, reply Reply) {
	var parts []object
	for _, call := range reply.calls {
		parts = append(parts, object{"functionCall": object{"name": call.gemini.name, "args": call.gemini.input}})
	}
	if len(parts) == 0 {
		parts = []object{{"text": reply.text}}
	}
	stop := cmp.Or(reply.stop.gemini, "STOP")
	message := object{
		"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": stop}},
		"usageMetadata": object{
			"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens,
			"totalTokenCount": InputTokens + OutputTokens,
		},
	}
	if request.streamed {
		writeEvents(w, message)
	} else {
		writeJSON(w, http.StatusOK, message)
	}
}

func (gemini) errorResponse(_ http.Header, f failure) (int, object) {
	status := cmp.Or(f.status, http.StatusTooManyRequests)
	message := cmp.Or(f.message, http.StatusText(status))
	if f.tooLong {
		message = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
	}
	return status, object{"error": object{"code": status, "message": message}}
}
