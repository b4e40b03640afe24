package config

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

const (
	// Masked stands in for a secret.
	Masked = "[secret]"
	// shortestSecret keeps a port number or a word such as "true" from being masked everywhere.
	shortestSecret = 6
	// shortestSecretPart is the least length at which a part of a token is masked by itself.
	shortestSecretPart = 2 * shortestSecret
)

var (
	variableForm = core.LazyRegexp(`\$?\$\{([A-Za-z_]\w*)\}`)
	// shellVariable is a variable as only a shell writes it: $NAME, %NAME% or ${NAME:-default}.
	shellVariable  = core.LazyRegexp(`(?:^|^Bearer |:)\$[A-Z_][A-Z0-9_]+(?:$|[/:])|^%\w+%|(?:^|[^$])\$\{\w+:?[-=?+]`)
	credentialName = core.LazyRegexp(`(?i)token($|[^s])|secret|passw|credential|authoriz|cookie|apikey|` +
		`(^|[_-])(key|pass|pat|auth|dsn)$`)
	credentialForm = core.LazyRegexp(`^[\w+=.:-]*[A-Za-z0-9]{20}[\w+=.:/-]*$|://[^/\s]+:[^/\s]+@`)
	// ordinaryVariables hold no secret, and agents need them.
	ordinaryVariables = []string{
		"HOME", "USER", "USERNAME", "USERPROFILE", "LOGNAME", "HOSTNAME", "PATH", "PWD", "TMPDIR", "LANG",
	}
)

// Mask hides every one of Secrets in a text. It also hides what is left of one beside an ellipsis, but for at
// most five characters, since plugins and the policy shorten texts without knowing the secrets.
func (c *Config) Mask(text string) string {
	for _, secret := range c.Secrets {
		text = strings.ReplaceAll(text, secret, Masked)
	}
	pieces := strings.Split(text, "…")
	for i := 1; i < len(pieces); i++ {
		for _, secret := range c.Secrets {
			pieces[i-1], pieces[i] = maskHead(pieces[i-1], secret), maskTail(pieces[i], secret)
		}
	}
	return strings.Join(pieces, "…")
}

// aroundEllipsis is what may stand between a cut and its ellipsis.
const aroundEllipsis = "[] \n"

// A cut secret is compared and masked in steps of shortestSecret characters, and the few after the last whole step stay
// as they are. If each character counted, whoever sees their own text masked, as an agent does its notes, could find a
// secret one character after another. The steps count from a secret's end, which its other forms share.

// stepBounds lists, lowest first, where the whole steps of a secret begin and end. A character that is escaped for
// a URL counts as one, so that the escaped form has the same steps.
func stepBounds(secret string) (bounds []int) {
	for at, counted := len(secret), 0; at >= 0; at, counted = at-1, counted+1 {
		if counted%shortestSecret == 0 {
			bounds = append(bounds, at)
		}
		if at >= len("%3D") && secret[at-len("%3D")] == '%' {
			at -= len("3D")
		}
	}
	slices.Reverse(bounds)
	return bounds
}

// maskHead hides the beginning of a secret at the end of a text.
func maskHead(text, secret string) string {
	kept, bounds := strings.TrimRight(text, aroundEllipsis), stepBounds(secret)
	for length := min(len(secret)-1, len(kept)); length >= shortestSecret; length-- {
		compared, from := shortestSecret, len(kept)-length
		if next, _ := slices.BinarySearch(bounds, length+1); next > 0 {
			compared = max(compared, bounds[next-1])
		}
		if rest, found := strings.CutPrefix(text[from:], secret[:compared]); found {
			return text[:from] + Masked + strings.ToValidUTF8(rest, "")
		}
	}
	return text
}

// maskTail hides the end of a secret at the beginning of a text.
func maskTail(text, secret string) string {
	from, bounds := len(text)-len(strings.TrimLeft(text, aroundEllipsis)), stepBounds(secret)
	for length := min(len(secret)-1, len(text)-from); length >= shortestSecret; length-- {
		first, _ := slices.BinarySearch(bounds, len(secret)-length)
		compared := secret[bounds[first]:]
		if start, found := strings.CutSuffix(text[:from+length], compared); found && compared != "" {
			return strings.ToValidUTF8(start, "") + Masked + text[from+length:]
		}
	}
	return text
}

// expand replaces each ${NAME} with its value from the environment, or else from the secrets file. If used
// is not nil, it is called for each variable that is set and is not an ordinary one. $${NAME} becomes a
// literal ${NAME}.
func (v value) expand(text string, used func(name, content string)) (result string, unset []string) {
	if v.isSet() && v.node.Style&yaml.SingleQuotedStyle == 0 && shellVariable().MatchString(text) {
		v.fail(core.Say("config.shell_variable"))
	}
	if !strings.Contains(text, "${") {
		return text, nil
	}
	result = variableForm().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := match[2 : len(match)-1]
		v.loader.config.Variables = append(v.loader.config.Variables, name)
		content := os.Getenv(name)
		if content == "" {
			content = v.loader.savedValue(name)
		}
		if content = strings.TrimSpace(content); content == "" {
			unset = append(unset, name)
		} else if used != nil && !slices.Contains(ordinaryVariables, name) {
			used(name, content)
		}
		return content
	})
	return result, unset
}

func (v value) failUnset(names []string) {
	for _, name := range names {
		v.fail(core.Say("config.unset").With("Variable", "${"+name+"}").With("Path", v.loader.config.SecretsFile()))
	}
}

// expanded is the value with its variables filled in. It is empty when one is unset, which is an
// error only for a command that needs secrets.
func (v value) expanded(used func(name, content string)) string {
	text, unset := v.expand(v.raw(), used)
	if len(unset) == 0 {
		return text
	}
	if v.loader.options.NeedSecrets {
		v.failUnset(unset)
	}
	return ""
}

// secret reads a value that must be masked, whether it was written in the file or came from a variable.
func (v value) secret() string {
	text := strings.TrimSpace(v.expanded(v.loader.hideVariable))
	v.loader.hide(text)
	return text
}

// ownSecret reads a secret that lets its holder command Veglia or speak as Veglia. No profile may pass it
// on to an agent.
func (v value) ownSecret() string {
	if v.isSet() && v.text() == "" {
		v.fail(core.Say("config.empty"))
	}
	token := v.secret()
	v.loader.addOwnSecret(token)
	return token
}

func (l *loader) addOwnSecret(token string) {
	l.hide(token)
	if len(token) >= shortestSecret {
		l.ownSecrets = append(l.ownSecrets, token)
	}
}

// agentValue reads a value that one profile hands to its programs. Credentials in it are hidden, which
// also keeps their variables from every other profile.
func (v value) agentValue() string {
	keyIsCredential := credentialName().MatchString(v.key)
	text := v.expanded(func(name, content string) {
		if keyIsCredential || credentialName().MatchString(name) || credentialForm().MatchString(content) {
			v.loader.hideVariable(name, content)
		}
	})
	if typed := strings.TrimPrefix(text, "Bearer "); keyIsCredential && credentialForm().MatchString(typed) {
		v.loader.hide(typed)
	}
	if slices.ContainsFunc(v.loader.ownSecrets, func(token string) bool { return strings.Contains(text, token) }) {
		v.fail(core.Say("config.own_token"))
	}
	return v.loader.withHome(text)
}

func (l *loader) hideVariable(name, content string) {
	l.config.SecretNames = append(l.config.SecretNames, name)
	l.hide(content)
}

// hide adds a text to the secrets that are masked, both as it is and as it is escaped inside a URL.
func (l *loader) hide(secret string) {
	if len(secret) >= shortestSecret {
		l.config.Secrets = append(l.config.Secrets, secret, url.QueryEscape(secret))
	}
}

func (l *loader) hideLogin(address *url.URL) {
	password, _ := address.User.Password()
	l.hide(cmp.Or(password, address.User.Username()))
}

// sortSecrets puts the longest first, so that masking one never leaves part of another.
func (c *Config) sortSecrets() {
	slices.SortFunc(c.Secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	c.Secrets = slices.Compact(c.Secrets)
	c.variableUses = countEach(c.Variables)
	c.SecretNames, c.Variables = sortedSet(c.SecretNames), sortedSet(c.Variables)
}

func countEach(list []string) map[string]int {
	counts := map[string]int{}
	for _, item := range list {
		counts[item]++
	}
	return counts
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Clone(slices.Compact(list))
}

// EscapeVariables keeps a part of a path from being read as a variable.
func EscapeVariables(path string) string { return strings.ReplaceAll(path, "${", "$${") }
