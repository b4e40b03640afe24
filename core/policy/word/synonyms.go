package word

import (
	"path"
	"slices"
	"strings"
)

// synonyms give, for a program or a subcommand, the usual spelling of words that have several.
var synonyms = map[string]map[string]string{
	"rm":         {"--recursive": "-r", "--force": "-f"},
	"chmod":      {"--recursive": "-R"},
	"sed":        {"--in-place": "-i"},
	"curl":       {"--request": "-X", "--data": "-d", "--upload-file": "-T"},
	"git":        {"--force": "-f", "--delete": "-d", "stage": "add"},
	"git commit": {"--no-verify": "-n", "--all": "-a"},
	"git push":   {"--force": "-f", "--delete": "-d"},
	"git add":    {"--all": "-A", "--force": "-f"},
	"npm": {
		"i": "install", "add": "install", "rm": "uninstall", "remove": "uninstall", "run-script": "run", "t": "test",
	},
}

// Normalize respells a command so that different spellings of it compare equal: python3 becomes python, "/bin/rm -R
// --force" becomes "rm -r -f", and a push to HEAD:main becomes a push to main.
func Normalize(words []string) []string {
	words = slices.Clone(words)
	words[0] = path.Base(words[0])
	if strings.HasPrefix(words[0], "python") || strings.HasPrefix(words[0], "pip") {
		words[0] = strings.TrimRight(words[0], "0123456789.")
	}
	subcommand := strings.Join(words[:min(2, len(words))], " ")
	table, ok := synonyms[subcommand]
	if !ok {
		table = synonyms[words[0]]
	}
	for i, w := range words[1:] {
		usual := lookUp(table, w)
		switch {
		case usual != "":
			words[1+i] = usual
		case subcommand == "git push" && !isOption(w):
			target := w[strings.IndexByte(w, ':')+1:]
			words[1+i] = strings.TrimPrefix(strings.TrimPrefix(target, "+"), "refs/heads/")
		case words[0] == "rm" && isOption(w) && w[1] != '-':
			words[1+i] = strings.ReplaceAll(w, "R", "r")
		}
	}
	return words
}

func lookUp(table map[string]string, w string) string {
	for spelling, usual := range table {
		if w == spelling || abbreviates(w, spelling) {
			return usual
		}
	}
	return ""
}

// abbreviates reports whether a word is the start of a long option, which most programs accept for it.
func abbreviates(w, option string) bool {
	return len(w) > len("--x") && w[1] == '-' && strings.HasPrefix(option, w)
}
