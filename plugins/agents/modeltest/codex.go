package modeltest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// AskAsync puts a question through Codex, whose model goes on without waiting. With no labels it asks for free text.
func AskAsync(question string, labels ...string) Reply {
	asked := Input{"title": question}
	if len(labels) > 0 {
		asked["options"] = labels
	}
	return Call("request_user_input_async", Input{"questions": []Input{asked}})
}

// TellAsync sends the user a message through Codex. Not every model is offered CodexMessageTool.
func TellAsync(message string) Reply { return Call(CodexMessageTool, Input{"message": message}) }

// CodexMessageTool is the tool that TellAsync calls.
const CodexMessageTool = "send_message_to_user_async"

// OpenAIError answers every attempt with a status, and with the members of the error in the body.
func OpenAIError(status int, members Input, header http.Header) Reply {
	return Reply{openAIResponse: func(w http.ResponseWriter) {
		for name := range header {
			w.Header().Set(name, header.Get(name))
		}
		writeJSON(w, status, object{"error": members})
	}}
}

// OpenAIDropped begins a reply, and ends the stream before the reply is complete.
func OpenAIDropped() Reply {
	return Reply{openAIResponse: func(w http.ResponseWriter) {
		writeEvents(w, object{"type": "response.created", "response": object{"id": "resp_dropped"}})
	}}
}

// OpenAIStalled begins a reply, and then sends nothing until the channel is closed.
func OpenAIStalled(until <-chan struct{}) Reply {
	return Reply{openAIResponse: func(w http.ResponseWriter) {
		OpenAIDropped().openAIResponse(w)
		_ = http.NewResponseController(w).Flush() // A client that is gone needs nothing more.
		<-until
	}}
}

// asOffered turns the use of a tool into a script, for those of Codex's models that have their tools in JavaScript.
func (use toolUse) asOffered(offered []string) toolUse {
	if !slices.Contains(offered, "exec") {
		return use
	}
	const wait = `// @exec: {"yield_time_ms": 120000}` + "\n"
	name := strings.TrimPrefix(use.namespace+"__"+use.name, "__")
	call := fmt.Sprintf("await tools[%s](%s)", encode(name), encode(use.input))
	switch {
	case name == "exec_command":
		return toolUse{name: "exec", input: wait + "const {output, ...rest} = " + call + "; text(rest); text(output)"}
	case name == "apply_patch", strings.HasPrefix(name, "mcp__"):
		return toolUse{name: "exec", input: wait + "text(" + call + ")"}
	}
	return use
}
