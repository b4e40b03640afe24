package claude

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
)

func TestAnOldProgramIsAProblem(t *testing.T) {
	withoutFailClosed := strings.Replace(greeting, `"hook_on_failure_supported": true`, `"pid": 1`, 1)
	const unknownOption = "exit unknown option"

	assert.NoError(t, tryOpening(t.Context(), proctest.Profile(t, greeting), oldestVersion))
	assert.Equal(t, errTooOld, tryOpening(t.Context(), proctest.Profile(t, withoutFailClosed), "custom"))
	assert.Equal(t, errTooOld, tryOpening(t.Context(), proctest.Profile(t, unknownOption), "2.1.99"))
	assert.ErrorContains(t, tryOpening(t.Context(), proctest.Profile(t, unknownOption), "2.10.0"), "unknown option")
}

func TestAHelperThatFailsIsAProblem(t *testing.T) {
	profile := proctest.Profile(t, greeting+"\nexit apiKeyHelper failed: exited 1")

	assert.Equal(t, errHelperFailed, tryOpening(t.Context(), profile, oldestVersion))
}
