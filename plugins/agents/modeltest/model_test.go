package modeltest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func post(t *testing.T, url, body string) (int, string) {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(reply)
}

func TestEachAPIFindsItsPlaceAfterTheLastMarker(t *testing.T) {
	for _, api := range []struct{ path, body, tool string }{
		{"/v1/messages", `{"stream": true, "messages": [
			{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"},
			{"role": "user", "content": "a MARK"},
			{"role": "assistant", "content": [{"type": "text"}, {"type": "tool_use"}]},
			{"role": "user", "content": [{"type": "tool_result", "content": "found"}]}]}`, "Bash"},
		{"/v1/responses", `{"input": [
			{"role": "assistant"}, {"role": "user", "content": [{"text": "a MARK"}]},
			{"type": "function_call"}, {"type": "function_call_output", "output": "found"}]}`, "exec_command"},
		{"/v1beta/models/m:streamGenerateContent", `{"contents": [
			{"role": "model", "parts": [{}]}, {"role": "user", "parts": [{"text": "a MARK"}]},
			{"role": "model", "parts": [{}]},
			{"role": "user", "parts": [{"functionResponse": {"response": "found"}}]}]}`, "run_shell_command"},
	} {
		catResult := modeltest.Choose(func(r modeltest.Request) modeltest.Reply {
			return modeltest.Bash("cat " + r.Results[0].Text)
		})
		model := modeltest.Start(t).Route("MARK", modeltest.Hang(), catResult)

		_, reply := post(t, model.URL+api.path, api.body)

		assert.Contains(t, reply, `"name":"`+api.tool+`"`)
		assert.Contains(t, reply, "cat found")
		assert.Equal(t, []modeltest.Result{{Text: "found"}}, model.Results())
		assert.True(t, model.Saw("a MARK"))
		assert.False(t, model.Saw("cat found"))
	}
}

func TestAFailureCanPass(t *testing.T) {
	model := modeltest.Start(t, modeltest.Fail(http.StatusBadGateway).Then(2, modeltest.Say("Back.")))
	var statuses []int
	for range 3 {
		status, _ := post(t, model.URL+"/v1/messages", `{}`)
		statuses = append(statuses, status)
	}
	assert.Equal(t, []int{http.StatusBadGateway, http.StatusBadGateway, http.StatusOK}, statuses)
}
