package credential

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A match here keeps a change from landing by itself, so these patterns prefer missing a weak password to stopping
// ordinary code.
var (
	// token finds the keys whose issuers give them a form of their own.
	token = lazy(`\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,}|A[KS]IA[A-Z2-7]{16}\b|` +
		`xox[abpr]-\d{6,}-[\w-]{20,}|sk-(ant|proj|svcacct)-[\w-]{40,}|sk-[A-Za-z0-9]{48}\b|` +
		`[sr]k_live_[A-Za-z0-9]{24,}|` +
		`AIza[\w-]{35}|npm_[A-Za-z0-9]{36}\b|pypi-AgE[\w-]{50,}|hf_[A-Za-z]{34}\b|SG\.[\w-]{22}\.[\w-]{43}|` +
		`\d{8,10}:AA[\w-]{33}|AGE-SECRET-KEY-1[A-Z0-9]{58})`)
	// privateKey needs the start of a key's body, since code that reads keys has the header too.
	privateKey = lazy(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[\w-]+: .*)*[A-Za-z0-9+/]{40}`)
	// assignment finds a long literal under a name that says it is secret.
	assignment = lazy(`(?im)(?:secret|token|passw(?:or)?d|(?:api|secret|access|private)[_-]?key)["']?[ \t]*` +
		`(?::=|[=:])[ \t]*(?:["']([\w+/=.-]{20,})["']|([\w+/=-]{20,})[ \t\r]*$)`)
	placeholder = lazy(`(?i)example|sample|dummy|fake|test|placeholder|your|change|xxxx|0000|12345|abcde`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// hints are in every text that assignment matches, in lower case. Looking for them first is much quicker.
var hints = []string{"secret", "token", "passw", "key"}

// HasToken reports whether a text has a key in the form that some service issues.
func HasToken(text string) bool {
	return slices.ContainsFunc(token().FindAllString(text, -1), func(found string) bool {
		return !placeholder().MatchString(found)
	})
}

// InText reports whether source code or settings seem to hold a real credential.
func InText(text string) bool {
	if HasToken(text) || privateKey().MatchString(text) {
		return true
	}
	for line := range strings.Lines(text) {
		lower := strings.ToLower(line)
		var values []string
		if strings.Contains(line, "://") {
			values = InURLs(line)
		}
		if slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			for _, parts := range assignment().FindAllStringSubmatch(line, -1) {
				values = append(values, parts[1]+parts[2])
			}
		}
		if slices.ContainsFunc(values, looksRandom) {
			return true
		}
	}
	return false
}

// looksRandom tells a generated value from a name or a phrase, by how often it goes between digits, small letters and
// capitals.
func looksRandom(value string) bool {
	const shortest = 12
	kindOf := func(char rune) int {
		return slices.IndexFunc([]string{"09", "az", "AZ"}, func(ends string) bool {
			return rune(ends[0]) <= char && char <= rune(ends[1])
		})
	}
	changes, last := 0, -1
	for _, char := range value {
		kind := kindOf(char)
		if kind >= 0 && last >= 0 && kind != last {
			changes++
		}
		last = kind
	}
	return len(value) >= shortest && 3*changes >= len(value) && strings.ContainsAny(value, "0123456789") &&
		!strings.ContainsAny(value, "${}<>") && !placeholder().MatchString(value)
}

// sampleWords mark a file of tests, examples or locked versions, as a word of its path.
var sampleWords = []string{
	"test", "tests", "testdata", "spec", "specs", "fixture", "fixtures", "mock", "mocks", "snap", "snapshots",
	"example", "examples", "sample", "samples", "vendor", "lock", "sum",
}

// IsSample reports whether a path, in lower case and with forward slashes, is that of a file in which keys and
// passwords are usually made up.
func IsSample(name string) bool {
	words := strings.FieldsFunc(name, func(char rune) bool { return strings.ContainsRune("/._-", char) })
	return path.Base(name) != ".env" &&
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains(sampleWords, word) })
}
