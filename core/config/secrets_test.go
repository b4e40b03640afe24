package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core/config"
)

const botToken = "123456:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw"

func TestNoErrorQuotesASecret(t *testing.T) {
	for _, text := range []string{
		"telegram:\n  token:TOKEN",
		"telegram: {token:TOKEN}",
		"telegram: {TOKEN}",
		"telegram: TOKEN",
		"telegram: {tokn: 'TOKEN'}",
		"telegram: {token: ['TOKEN']}",
		"telegram:\n  token: \"TOKEN",
		"telegram:\n  token: *AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw",
		"telegram: {token: x, owners: ['TOKEN']}",
		"telegram: {token: x, api_url: 'TOKEN'}",
		"telegram: {token: 'TOKEN'}\napproval_timeout: 'TOKEN'",
		"telegram: {token: 'TOKEN'}\njobs: {a: {run: ls, schedule: 'TOKEN'}}",
		"telegram: {token: 'TOKEN'}\nagents: {claude: {env: {BOT: 'TOKEN'}}}",
		"nats: {url: 'nats://TOKEN@exa mple.org'}",
	} {
		message := problemsOf(t, strings.ReplaceAll(text, "TOKEN", botToken)).Error()
		assert.NotContains(t, strings.ToLower(message), "ch1vgwjx", text)
	}
	message := problemsOf(t, "", "secrets.env", "BOT='"+botToken).Error()
	assert.Contains(t, message, "secrets.env: Each line must read NAME=value")
	assert.NotContains(t, message, "CH1vGWJx")
}

func TestCommandsThatNeedNoSecretWorkWithout(t *testing.T) {
	text := "telegram:\n  token: ${VEGLIA_UNSET}\n  chat: ${VEGLIA_UNSET}\n" +
		"heartbeat_url: https://${VEGLIA_UNSET}\nnats:\n  url: ${VEGLIA_UNSET}\n"
	cfg, err := config.Parse(folderWith(t, "secrets.env", "broken '"), []byte(text), bundled.Types(), config.Options{})
	require.NoError(t, err)
	assert.Empty(t, cfg.Chat("telegram").Tokens["token"])
	assert.Empty(t, cfg.HeartbeatURL)

	_, err = config.Parse(folderWith(t), []byte("data_dir: ${VEGLIA_UNSET}/data"), bundled.Types(), config.Options{})
	assert.ErrorContains(t, err, "${VEGLIA_UNSET} is not set")
}

func TestWhatIsSecret(t *testing.T) {
	t.Setenv("BOT", botToken)
	t.Setenv("HOME", "/home/someone")
	t.Setenv("USERPROFILE", "/home/someone")
	cfg := mustLoad(t, `
telegram:
  token: ${BOT}
heartbeat_url: https://beat.example.org/ping/f00d
notifiers:
  email: {host: smtp.example.org, port: 587, tls: true, password: 12345678,
    user: "${LOGIN}", pin: "${PIN}", dir: "${HOME}"}
  push: {urls: ["ntfy://me:hunter22@ntfy.example.org/night"], headers: {X-Sign: Bearer opensesame, Accept: text/plain}}
agents:
  claude:
    env: {GH_TOKEN: "${GITHUB}", REGION: "${REGION}", CONF: ~/conf, KEPT: "$${BOT}"}
  codex:
    env: {API_KEY: sk-abcdefghij0123456789, MAX_TOKENS: "${MOST}", MODEL: "${MODEL}", OTHER: "${OPAQUE}"}
`, "secrets.env", "BOT=overridden\nLOGIN=someone@example.org\nPIN=42\nexport GITHUB='ghp_$short'\nREGION=europe-west\n"+
		"MOST=100000\nMODEL=claude-sonnet-4-5-20250929\nOPAQUE=0123456789abcdef01234567\n")

	assert.Equal(t, botToken, cfg.Chat("telegram").Tokens["token"])
	assert.Equal(t, []string{"BOT", "GITHUB", "LOGIN", "OPAQUE", "PIN"}, cfg.SecretNames)
	assert.Equal(t, []string{"GH_TOKEN=ghp_$short", "REGION=europe-west", "CONF=/home/someone/conf", "KEPT=${BOT}"},
		cfg.Agents["claude"].Env)
	assert.JSONEq(t, `{"host": "smtp.example.org", "port": 587, "tls": true, "password": "12345678",
		"user": "someone@example.org", "pin": "42", "dir": "/home/someone"}`, string(cfg.Notifiers[0].Settings))

	for _, secret := range []string{
		botToken, botToken[7:], strings.Replace(botToken, ":", "%3A", 1), cfg.HeartbeatURL, "12345678",
		"someone@example.org",
		"ntfy://me:hunter22@ntfy.example.org/night", "hunter22", "opensesame", "ghp_$short",
		"sk-abcdefghij0123456789", "0123456789abcdef01234567",
	} {
		assert.Equal(t, "a [secret] b", cfg.Mask("a "+secret+" b"), secret)
	}
	const plain = "smtp.example.org 587 42 europe-west /home/someone text/plain 100000 claude-sonnet-4-5-20250929"
	assert.Equal(t, plain, cfg.Mask(plain))
}

func TestAJoinFileIsASecret(t *testing.T) {
	const joined = "name: office\nurl: nats://example.org\nuser: office\npassword: swordfish\n"
	cfg := mustLoad(t, "nats: {join: office.join}", "office.join", joined+"ca: |\n  PEM\n")
	assert.Equal(t, &config.NATS{
		URL: "nats://example.org", User: "office", Password: "swordfish", Name: "office", Authority: "PEM\n",
		Lease: config.DefaultLease,
	}, cfg.NATS)
	assert.Equal(t, config.Masked, cfg.Mask("swordfish"))
	assert.Contains(t, cfg.Protected.Private, filepath.Join(filepath.Dir(cfg.Path), "office.join"))
	assert.Equal(t, "localhost", mustLoad(t, "nats: {join: j, url: localhost}", "j", joined).NATS.URL)

	assert.ErrorContains(t, problemsOf(t, "nats: {join: j}", "j", joined), "needs credentials")
	message := problemsOf(t, "nats: {join: j}", "j", "swordfish").Error()
	assert.Contains(t, message, "is not a join file")
	assert.NotContains(t, message, "swordfish")
}

func TestWhatIsLeftOfACutSecretIsMasked(t *testing.T) {
	cfg := &config.Config{Secrets: []string{"4242:a-long-bot-token"}}
	for text, want := range map[string]string{
		"make T=4242:a-long-bo…":                  "make T=[secret]ng-bo…",
		"…g-bot-token failed":                     "…g-bot[secret] failed",
		"a 4242:a-lo\n[…]\nng-bot-token b":        "a [secret]\n[…]\n[secret] b",
		"port 4242… token, 4242:a-long-bot-token": "port 4242… token, [secret]",
	} {
		assert.Equal(t, want, cfg.Mask(text))
	}
}
