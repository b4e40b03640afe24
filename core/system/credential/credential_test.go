package credential_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/system/credential"
)

func TestOnlyAWrittenTokenOrPasswordIsACredential(t *testing.T) {
	for _, settings := range []string{
		"//npm.example.org/:_authToken=dummy", "; _auth = dummy", `"//npm.example.org/:_authToken" "dummy"`,
		"npmAuthToken: >\n  dummy", "npmAuthToken:\n  dummy\n", "npmAuthIdent: me:dummy",
		"token = \"\"\"\ndummy\n\"\"\"",
		`shop = { url = "x", password = "dummy" }`, "index-url = https://dummy@py.example.org", "API_KEY = 'dummy'",
		"GOPROXY=https://me:dummy@go.example.org", "url = https://py.example.org/?token=dummy",
		"extraheader = AUTHORIZATION: basic dummy",
	} {
		assert.True(t, credential.InSettings(settings), settings)
	}
	for _, settings := range []string{
		"always-auth=true\ninit-author-name=Me", "@monkey:registry=https://npm.example.org",
		"npmAuthToken: \"${NPM_TOKEN}\"\nnodeLinker: pnp", "_authToken=${NPM_TOKEN}\nfund=false",
		`index = "ssh://git@forge.example/index"`, "url = https://me:${TOKEN}@py.example.org", "GOAUTH=netrc",
		`credential-provider = "cargo:token"`, "signingkey = ABCD", "keyring-provider = import",
		`{ token = "$npm_token" }`,
	} {
		assert.False(t, credential.InSettings(settings), settings)
	}
}

func TestEveryToolsSettingsAreKnownByTheirName(t *testing.T) {
	assert.Contains(t, credential.UsualToolSettings(), ".config/go/env")
	for _, name := range credential.UsualToolSettings() {
		assert.NotContains(t, name, "$")
		assert.True(t, credential.IsToolSettings("/home/"+strings.ToLower(name)), name)
	}
}

func TestALoginIsFoundInAURLAndTakenOut(t *testing.T) {
	for url, want := range map[string][]string{
		"https://me:dummy@forge.example/app":            {"https://forge.example/app", "dummy"},
		"https://me@example.org:dummy@forge.example":    {"https://forge.example", "dummy"},
		"https://me:dum@my@forge.example:8443/a@b":      {"https://forge.example:8443/a@b", "dum@my"},
		"sparse+https://dummy@forge.example":            {"sparse+https://forge.example", "dummy"},
		"https://dummy:x-oauth-basic@forge.example/app": {"https://forge.example/app", "dummy"},
		"socks5://me:dummy@proxy.example":               {"socks5://proxy.example", "dummy"},
		"git+ssh://git:dummy@forge.example/app":         {"git+ssh://git@forge.example/app", "dummy"},
		"ssh://git@forge.example:22/app":                {"ssh://git@forge.example:22/app"},
		"https://forge.example:8443/@me/app":            {"https://forge.example:8443/@me/app"},
	} {
		assert.Equal(t, want, append([]string{credential.WithoutLogins(url)}, credential.InURLs(url)...))
	}
}

func TestAUserWithNoPasswordCountsAsATokenOnlyIfItLooksLikeOne(t *testing.T) {
	for login, isSecret := range map[string]bool{
		"me": false, "user42": false, "a-rather-long-organisation": false, "first.last42%40example.org": false,
		"me:dummy": true, "dummy:x-oauth-basic": true, "ghp_dummydummydummydummy": true,
		"glpat-dummydummydummydummy": true, "0123456789abcdef0123456789abcdef": true,
	} {
		url := "https://" + login + "@forge.example/app"
		assert.Equal(t, isSecret, credential.InURLs(credential.WithoutUserNames(url)) != nil, login)
	}
}
