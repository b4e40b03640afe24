package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestTheAgentReadsOnceWhyItsProgramWasKilled(t *testing.T) {
	s := anyMachine(t).Open(core.SandboxSpec{Settings: core.SandboxSettings{Memory: 128 << 20}})
	result := s.RunAllowed(`perl -e '$held = "x"; $held x= 200 << 20; sleep 600'`, core.Needs{})
	assert.Equal(t, 128+9, result.Status)
	assert.Contains(t, result.Output, `veglia: The sandbox killed "perl", because the commands together used more `+
		"than 128 MiB of memory.")
	assert.Empty(t, succeeds(t, s.RunAllowed("true", core.Needs{})))
}
