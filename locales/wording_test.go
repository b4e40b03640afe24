package locales

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func sayIn(code string, phrase core.Phrase) string {
	return For(core.Preferences{Language: code}).Say(phrase)
}

func TestAFailureSaysOnceThatItFailed(t *testing.T) {
	failed := core.Say("report.run_failed").Counting(1).With("When", "02:01")
	for _, c := range []struct {
		why        core.Phrase
		en, it, fr string
	}{
		{
			core.Say("runner.failure_quoted").With("Detail", "API Error"),
			"failed (02:01): API Error",
			"non riuscito (02:01): API Error",
			"échec (02:01)\u00a0: API Error",
		},
		{
			core.Say("runner.failure_unexplained"),
			"failed (02:01): no reason was given",
			"non riuscito (02:01): nessun motivo indicato",
			"échec (02:01)\u00a0: aucun motif indiqué",
		},
		{
			core.Say("runner.with_detail").WithPhrase("Reason", core.Say("runner.failure_login")).With("Detail", "401"),
			"failed (02:01): the agent is not logged in: 401",
			"non riuscito (02:01): l'agente non è autenticato (401)",
			"échec (02:01)\u00a0: l'agent n'est pas connecté (401)",
		},
		{
			core.Say("plugin.about").With("Plugin", "x").
				WithPhrase("Problem", core.Say("plugin.failed").With("Detail", "no key")),
			"failed (02:01): Plugin x: no key",
			"non riuscito (02:01): Plugin x: no key",
			"échec (02:01)\u00a0: Plugin x\u00a0: no key",
		},
	} {
		line := core.Say("report.because").WithPhrase("What", failed).WithPhrase("Why", c.why)
		assert.Equal(t, c.en, sayIn(English, line))
		assert.Equal(t, c.it, sayIn("it", line))
		assert.Equal(t, c.fr, sayIn("fr", line))
	}
}

func TestSeriousActionsPushesAndTheReportHaveTheirNames(t *testing.T) {
	for id, want := range map[string][]string{
		"report.serious":       {"azione seria", "action critique"},
		"cli.serious":          {"SERIA", "CRITIQUE"},
		"changes.state_pushed": {"push eseguito", "poussée"},
		"card.prose_run":       {"resoconto del mattino", "rapport du matin"},
	} {
		assert.Equal(t, want, []string{sayIn("it", core.Say(id)), sayIn("fr", core.Say(id))}, id)
	}
}

func TestRejectedWordsStayOutOfTheMessages(t *testing.T) {
	for _, c := range []struct {
		code, rejected, instead string
		// except is the id of a message in which the pattern has another meaning.
		except string
	}{
		{code: "it", rejected: `delicat`, instead: `"serio" for an action, "sensibile" for a file`},
		{code: "it", rejected: `pubblic(a|her)`, instead: `"push"`},
		{code: "it", rejected: `rapport`, instead: `"resoconto"`},
		{code: "it", rejected: `\bremoto\b`, instead: `"remote"`},
		{code: "fr", rejected: `publi(e|é)`, instead: `"pousser"`, except: "policy.danger_publish"},
		{code: "fr", rejected: `actions? sensible`, instead: `"action critique"`},
		{code: "fr", rejected: `(^| )(tu|toi|ton|ta|tes)[ ,.]`, instead: `"vous"`},
		{code: "fr", rejected: ` [:;?!»]|« `, instead: "a no-break space", except: "config.tag"},
	} {
		rejected := regexp.MustCompile("(?i)" + c.rejected)
		for id, message := range messagesOf(t, c.code) {
			if id != c.except {
				assert.NotRegexp(t, rejected, message.One+"\n"+message.Other, "%s %s needs %s", c.code, id, c.instead)
			}
		}
	}
}
