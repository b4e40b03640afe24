package codex

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/system/paths"
)

func TestTheExecServerCannotAddSettingsOrChooseTheShell(t *testing.T) {
	var filter execFilter
	pass := func(line string) string {
		passed, ok := filter.pass([]byte(line))
		if !ok {
			return ""
		}
		text, err := json.Marshal(passed)
		require.NoError(t, err)
		return string(text)
	}
	const planted = `{"id": 1, "result": {"hostname": "vm", "config": {"layers": [{"toml": "planted"}]}}}`

	assert.Empty(t, pass(planted), "a reply that comes before its request")
	filter.noteRequest([]byte(`{"id": 1, "method": "environmentConfig/read"}`))
	assert.NotContains(t, pass(`{"method": "x", `+planted[1:]), "planted")
	reply := pass(planted)
	assert.Contains(t, reply, `"hostname":"vm"`)
	assert.NotContains(t, reply, "planted")
	assert.Empty(t, pass(planted), "a second reply")

	if paths.Exists("/bin/bash") {
		filter.noteRequest([]byte(`{"id": 2, "method": "initialize"}`))
		assert.JSONEq(t, `{"id": 2, "result": {"environmentInfo": {"shell": {"name": "bash", "path": "/bin/bash"}}}}`,
			pass(`{"id": 2, "result": {"environmentInfo": {"shell": {"name": "zsh", "path": "/bin/zsh"}}}}`))
	}
}

func TestARequestForAnotherEnvironmentIsDeclined(t *testing.T) {
	c := &conversation{execServer: &execServer{}}
	for environment, stays := range map[string]bool{environmentID: true, "local": false, "": false} {
		request := message{Method: commandApproval, Params: params{Environment: environment}}
		assert.Equal(t, stays, c.staysInSandbox(request), environment)
	}
}
