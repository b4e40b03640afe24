package sdk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestTheProfileChoosesTheProgramAndItsFirstArguments(t *testing.T) {
	assert.Equal(t, []string{"default", "run"}, sdk.Profile{}.Cmd(t.Context(), "default", "run").Args)
	profile := sdk.Profile{Command: "own", Args: []string{"-v"}}
	assert.Equal(t, []string{"own", "-v", "run"}, profile.Cmd(t.Context(), "default", "run").Args)
}

func TestGetenvAgreesWithTheProgramsEnvironment(t *testing.T) {
	for _, name := range []string{"SDK_KEPT", "SDK_REPLACED", "SDK_EMPTIED"} {
		t.Setenv(name, "inherited")
	}
	profile := sdk.Profile{Env: []string{"SDK_REPLACED=first", "SDK_REPLACED=a=b", "SDK_EMPTIED=", "SDK_KEPT_TOO=x"}}
	environment := profile.Cmd(t.Context(), "default").Environ()
	for name, want := range map[string]string{"SDK_KEPT": "inherited", "SDK_REPLACED": "a=b", "SDK_EMPTIED": ""} {
		assert.Equal(t, want, profile.Getenv(name), name)
		assert.Contains(t, environment, name+"="+want)
	}
}
