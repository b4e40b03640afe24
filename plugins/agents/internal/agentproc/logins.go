package agentproc

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Getenv gives a variable as the agent's program will see it.
type Getenv func(name string) string

// AddAWSLogin is for an agent that reaches its model through Amazon Bedrock.
func AddAWSLogin(setup *sdk.Setup, getenv Getenv) {
	setup.Keys = append(setup.Keys, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
	AddLogin(setup, filepath.Join(getenv("HOME"), ".aws"), getenv("AWS_SHARED_CREDENTIALS_FILE"),
		getenv("AWS_CONFIG_FILE"), getenv("AWS_WEB_IDENTITY_TOKEN_FILE"))
}

// AddGoogleLogin is for an agent that reaches its model through Vertex AI.
func AddGoogleLogin(setup *sdk.Setup, getenv Getenv) {
	setup.Keys = append(setup.Keys, "GOOGLE_APPLICATION_CREDENTIALS")
	gcloud := cmp.Or(getenv("CLOUDSDK_CONFIG"), filepath.Join(getenv("HOME"), ".config", "gcloud"))
	AddLogin(setup, cmp.Or(getenv("GOOGLE_APPLICATION_CREDENTIALS"),
		filepath.Join(gcloud, "application_default_credentials.json")))
}

// AddKeyring is for an agent that may keep its login in the desktop's keyring, which answers on the session's bus.
func AddKeyring(setup *sdk.Setup, getenv Getenv) {
	if address, isFile := strings.CutPrefix(getenv("DBUS_SESSION_BUS_ADDRESS"), "unix:path="); isFile {
		address, _, _ = strings.Cut(address, ",")
		socket, _ := url.PathUnescape(address) // The agent cannot use a malformed address either.
		AddLogin(setup, socket)
	}
}

// AddLogin adds those of the paths that exist to an agent's private files.
func AddLogin(setup *sdk.Setup, names ...string) {
	for _, path := range names {
		if filepath.IsAbs(path) && paths.Exists(path) {
			setup.Private = append(setup.Private, path)
		}
	}
}

// IsOn reports whether the value of a variable turns something on.
func IsOn(value string) bool {
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}
