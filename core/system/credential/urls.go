package credential

import (
	"regexp"
	"strings"
)

var (
	// loginInURL finds a URL's scheme, user and password.
	loginInURL = regexp.MustCompile(`([\w+.-]*)://([^/\s:]*)(?::([^/\s]*))?@`)
	webScheme  = regexp.MustCompile(`(?i)(http|ftp)s?$`)
	sshScheme  = regexp.MustCompile(`(?i)(^|\+)ssh(\+|$)`)
)

// WithoutLogins takes the user and the password out of each URL in a text. An SSH address keeps its user, which is
// no secret and is needed to connect.
func WithoutLogins(text string) string {
	return loginInURL.ReplaceAllStringFunc(text, func(login string) string {
		parts := loginInURL.FindStringSubmatch(login)
		if sshScheme.MatchString(parts[1]) {
			return parts[1] + "://" + parts[2] + "@"
		}
		return parts[1] + "://"
	})
}

// InURLs lists what may be a secret in the URLs of a text: each password and, over HTTP, a user that has none.
func InURLs(text string) (secrets []string) {
	for _, parts := range loginInURL.FindAllStringSubmatch(text, -1) {
		scheme, user, password := parts[1], parts[2], parts[3]
		switch {
		// GitHub has this word in the password's place when the user is a token.
		case password != "" && !strings.EqualFold(password, "x-oauth-basic"):
			secrets = append(secrets, password)
		case user != "" && webScheme.MatchString(scheme):
			secrets = append(secrets, user)
		}
	}
	return secrets
}

// tokenLike matches the tokens of GitHub and GitLab, and any word with a digit but a mail address.
var tokenLike = regexp.MustCompile(`^(gh[a-z]_|github_pat_|glpat-)|^[^%@]*\d[^%@]*$`)

// shortestToken is the length below which a user in a URL is taken for a name.
const shortestToken = 20

// WithoutUserNames takes out of each URL in a text a user that has no password and does not look like a token. That is
// a guess: it serves to decide on a warning, and never on what to hide.
func WithoutUserNames(text string) string {
	return loginInURL.ReplaceAllStringFunc(text, func(login string) string {
		parts := loginInURL.FindStringSubmatch(login)
		if user := parts[2]; parts[3] != "" || len(user) >= shortestToken && tokenLike.MatchString(user) {
			return login
		}
		return parts[1] + "://"
	})
}
