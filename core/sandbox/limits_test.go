package sandbox_test

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestTheLargestProgramIsKilledWhenCommandsPassTheirMemoryAndTheRunGoesOn(t *testing.T) {
	m := anyMachine(t)
	s := m.Open(core.SandboxSpec{Settings: core.SandboxSettings{Memory: 128 << 20}})
	succeeds(t, s.Run("sleep 600 > /dev/null 2>&1 & echo $! > small"))
	result := s.Run(`perl -e '$held = "x"; $held x= 200 << 20; sleep 600'`)
	assert.Equal(t, 128+9, result.Status, result.Output)
	succeeds(t, s.Run("kill $(cat small)"))
	require.NotEmpty(t, m.Doors.Troubles())
	assert.Contains(t, m.Doors.Troubles()[0].Error(), "perl")
	assert.Empty(t, m.Doors.Failures())
}

func TestMemoryThatForkedWorkersShareCountsOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says what a process shares")
	}
	m := anyMachine(t)
	s := m.Open(core.SandboxSpec{Settings: core.SandboxSettings{Memory: 128 << 20}})
	// The workers wait until the daemon has surely measured them.
	succeeds(t, s.Run(`perl -e '$held = "x"; $held x= 60 << 20; fork or sleep(1), exit for 1..8; 1 while wait > 0'`))
	assert.Empty(t, m.Doors.Troubles())
}

func TestARunThatStartsThousandsOfProcessesIsEnded(t *testing.T) {
	if runtime.NumCPU() > 32 || testing.Short() {
		t.Skip("the bound is too high to reach in a test")
	}
	m := anyMachine(t)
	s := m.Open(core.SandboxSpec{})
	result := s.Run(`perl -e 'fork or sleep(600), exit for 1..4200; sleep 600'`)
	assert.NotZero(t, result.Status)
	require.NotEmpty(t, m.Doors.Failures())
	assert.Equal(t, "limits.processes", m.Doors.Failures()[0].ID)
}

func TestTheSystemKillsARunsProcessesBeforeTheDaemon(t *testing.T) {
	own, err := os.ReadFile("/proc/self/oom_score_adj")
	if err != nil || strings.TrimSpace(string(own)) == "1000" {
		t.Skip("no score can be higher than this process's")
	}
	score := func(text string) int {
		number, err := strconv.Atoi(strings.TrimSpace(text))
		require.NoError(t, err)
		return number
	}
	s := anyMachine(t).Open(core.SandboxSpec{})
	assert.Greater(t, score(succeeds(t, s.Run("cat /proc/self/oom_score_adj"))), score(string(own)))
}
