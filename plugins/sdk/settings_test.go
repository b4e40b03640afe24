package sdk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

type account struct {
	User    string            `json:"user,omitempty"`
	Port    int               `json:"port"`
	TLS     bool              // With no tag, the key is the name in lower case.
	To      sdk.List          `json:"to"`
	Headers map[string]string `json:"headers"`
	Skipped string            `json:"-"`
}

func TestSettingsAreReadAsPeopleWriteThem(t *testing.T) {
	for settings, want := range map[string]account{
		``:                              {Port: 25},
		`{}`:                            {Port: 25},
		`{"user": "me", "port": 587}`:   {User: "me", Port: 587},
		`{"user": 1234, "port": "587"}`: {User: "1234", Port: 587},
		`{"user": true, "tls": "true"}`: {User: "true", Port: 25, TLS: true},
		`{"to": "a"}`:                   {Port: 25, To: sdk.List{"a"}},
		`{"to": ["a", "b"]}`:            {Port: 25, To: sdk.List{"a", "b"}},
		`{"headers": {"A": "1"}}`:       {Port: 25, Headers: map[string]string{"A": "1"}},
	} {
		got := account{Port: 25}
		require.NoError(t, sdk.Settings(settings).Decode(&got), settings)
		assert.Equal(t, want, got, settings)
	}
}

func TestASettingsErrorNamesTheKeyAndNeverTheValue(t *testing.T) {
	const keys = "this plugin's keys are headers, port, tls, to, user"
	for settings, want := range map[string]string{
		`["hush"]`:              "the settings are not a JSON object",
		`{"user": "hush`:        "the settings are not a JSON object",
		`{"usr": "hush"}`:       `unknown key "usr": ` + keys,
		`{"User": "hush"}`:      `unknown key "User": ` + keys,
		`{"skipped": "hush"}`:   `unknown key "skipped": ` + keys,
		`{"user": ["hush"]}`:    "user: expected text",
		`{"port": "hush"}`:      "port: expected a number",
		`{"tls": "hush"}`:       "tls: expected true or false",
		`{"to": {"a": "hush"}}`: "to: expected a list, such as [a, b]",
		`{"headers": ["hush"]}`: "headers: expected keys and values, such as {name: value}",
	} {
		assert.EqualError(t, sdk.Settings(settings).Decode(&account{}), want, settings)
	}
	err := sdk.Settings(`{"any": "hush"}`).Decode(&struct{}{})
	assert.EqualError(t, err, `unknown key "any": remove it, or correct its spelling`)
}
