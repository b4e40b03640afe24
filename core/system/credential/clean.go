package credential

import (
	"regexp"
	"strings"
)

var (
	// credentialKey finds a setting that may be part of a login, anywhere in a line. It finds more than InSettings
	// does, since a copy loses little by a setting that is left out.
	credentialKey = regexp.MustCompile(`(?i)(^|[\s{,:"'.?&])[\w-]*` +
		`(auth|ident|token|passw|secret|credential|user|email|key|otp|client.cert|certfile|_cert)` +
		`[\w-]*["']?(\s*[=:]|\s+")`)
	// ownersKey finds a setting that names the owner's proxy or one of their writable folders.
	ownersKey = regexp.MustCompile(`^\s*(?i:(https?|no)?[_-]?proxy|cert|cache|(cache|store|target)-dir|` +
		`GOPATH|GOBIN|GOCACHE|GOMODCACHE|GOTMPDIR)\s*[=:\s]`)
	address = regexp.MustCompile(`\w+://[^\s"'?]*`)
	heading = regexp.MustCompile(`^\s*\[+\s*([\w-]+)`)
)

// CleanSettings gives the text of a settings file without credentials, comments, or what cannot work in a sandbox. The
// files are INI, TOML or YAML, which all have one setting to a line and indent what continues it.
func CleanSettings(settings string) string {
	var clean strings.Builder
	var isVariables, inLongText bool
	droppedIndent := -1
	for _, line := range Lines(settings) {
		text := strings.TrimSpace(line)
		indent := strings.Index(line, text)
		if name := heading.FindStringSubmatch(line); name != nil && !inLongText {
			// mise and cargo set any variable under [env].
			isVariables = name[1] == "env"
		}
		continues := droppedIndent >= 0 && (indent > droppedIndent || inLongText || text == "]")
		if (strings.Count(text, `"""`)+strings.Count(text, "'''"))%2 == 1 {
			inLongText = !inLongText
		}
		line = WithoutLogins(line)
		switch {
		case continues || isVariables || text == "" || strings.ContainsRune("#;", rune(text[0])):
		case credentialKey.MatchString(address.ReplaceAllString(line, "")), ownersKey.MatchString(line),
			strings.HasPrefix(text, "env."):
			droppedIndent = indent
		default:
			droppedIndent = -1
			line, _, _ = strings.Cut(line, " #")
			clean.WriteString(line + "\n")
		}
	}
	return clean.String()
}

// Lines splits a settings file that was saved on any system.
func Lines(settings string) []string {
	return strings.FieldsFunc(strings.TrimPrefix(settings, "\ufeff"), func(char rune) bool {
		return char == '\n' || char == '\r'
	})
}
