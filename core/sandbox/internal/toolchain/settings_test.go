package toolchain_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/sandbox/internal/toolchain"
)

func TestSettingsKeepTheirRegistriesAndLoseTheirCredentials(t *testing.T) {
	for name, test := range map[string]struct{ saved, clean string }{
		"npm, saved on Windows": {
			"\ufeffregistry=https://me:dummy@npm.example.org/\r\n//npm.example.org/:_authToken=dummy\r\n" +
				"; _authToken=dummy\r\n_auth = dummy\r\n@monkey:registry=http://repo.keys.example.org:4873\r\n" +
				"//npm.example.org/:_password=dummy\r\nhttps-proxy=http://proxy.example.org\r\nsave-exact=true",
			"registry=https://npm.example.org/\n@monkey:registry=http://repo.keys.example.org:4873\nsave-exact=true\n",
		},
		"yarn 1": {
			"registry \"https://npm.example.org\"\n\"//npm.example.org/:_authToken\" \"dummy\"\n",
			"registry \"https://npm.example.org\"\n",
		},
		"yarn 2": {
			"npmScopes:\n  shop:\n    npmAuthToken: >\n      dummy\n    npmRegistryServer: https://npm.example.org\n" +
				"npmAuthIdent: me:dummy\n",
			"npmScopes:\n  shop:\n    npmRegistryServer: https://npm.example.org\n",
		},
		"pip": {
			"[global]\nindex-url = https://__token__:du@mmy@py.example.org/simple\nextra-index-url =\n" +
				"    https://dummy@a.example.org\n    https://b.example.org/?token=dummy\n    https://c.example.org\n",
			"[global]\nindex-url = https://py.example.org/simple\nextra-index-url =\n" +
				"    https://a.example.org\n    https://c.example.org\n",
		},
		"cargo": {
			"[registries.shop]\nindex = \"sparse+https://crates.example.org/\" # was: dummy\n" +
				"token = \"\"\"\ndummy\n\"\"\"\n" +
				"[env]\nDATABASE = \"dummy\"\n" +
				"[registries]\nother = { index = \"x\", token = \"dummy\" }\n[net]\nretry = 3\n",
			"[registries.shop]\nindex = \"sparse+https://crates.example.org/\"\n[registries]\n[net]\nretry = 3\n",
		},
		"go": {
			"GOPROXY=https://me:dummy@go.example.org,direct\nGOAUTH=dummy\nGOCACHE=/big/cache\nGOFLAGS=-mod=mod\n",
			"GOPROXY=https://go.example.org,direct\nGOFLAGS=-mod=mod\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "settings")
			require.NoError(t, os.WriteFile(path, []byte(test.saved), 0o600))
			assert.Equal(t, test.clean, toolchain.CleanSettings(path))
		})
	}
}
