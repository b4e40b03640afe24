package policy

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// grammar builds commands. Every path in it stays within the scratch repository, so that even a
// command that is wrongly taken for a read can touch nothing else.
var grammar = map[string][]string{
	"SCRIPT": {
		"CMD", "CMD", "CMD", "CMD", "CMD; CMD", "CMD && CMD", "CMD || CMD", "CMD | FILTER", "(CMD); CMD",
		"{ CMD; } REDIRECT", "CMD REDIRECT", "cd FOLDER; CMD", "cd FOLDER && CMD", "if CMD; then CMD; fi",
		`echo "$(CMD)"`, "WRAPPER CMD", "LIST | xargs READER", "LIST | FILTER | xargs -I{} READER {}",
		"READER $(LIST)", `for f in FILE FILE; do READER "$f"; done`, "for f in $(LIST); do READER $f; done",
		`LIST | while read f; do READER "$f"; done`, "v=FILE; READER $v", "cat <(CMD)", `bash -c "CMD"`,
		"FILTER < FILE", "cat <<E\n$(CMD)\nE",
	},
	"CMD": {
		"READER FILE", "READER FILE FILE", "READER FILE OPTION", "LIST", "grep GREP GREP TODO PLACE",
		"rg RG RG TODO PLACE", "git GIT", "git GIT GITOPT", "git GIT GITOPT PATHSPEC", "git grep -h a PATHSPEC",
		"diff -rN FOLDER FOLDER", "sed -n SED FILE", "awk AWK FILE", "touch made",
		"find FOLDER FIND -exec READER {} +", `find . FIND FIND -exec READER {} \;`,
		"mapfile -t a < <(LIST); READER \"${a[@]}\"",
	},
	"READER": {
		"cat", "head -n3", "tail", "sort", "uniq", "nl", "cut -c1-", "tac", "grep -h ''", "sed -n p", "awk 1",
		"paste", "wc -c", "ls", "tee",
	},
	"FILTER": {"sort", "head -9", "grep -v md", "uniq", "cat", "tr a a", "tee made", "sort -r", "tail -n2", "rg ."},
	"OPTION": {"-o made", "-omade", "--output=made", "-i", "-u", "--", "made", "-f .env"},
	"FILE": {
		"README.md", "src/a.go", "app/x", "a.go", ".env.example", "'file with spaces.txt'", "*.md", "src/*",
		"missing", "README.md", "app/x", ".env", "link", "notes.txt", "*.txt", "*/deep/.env", "*/*/link", ".e*", "*",
		"app/deep/.env", "deep/.env", "app/up/link", "{README.md,link}", "l?nk", `.e""nv`,
	},
	"FOLDER":   {"src", "app", ".", "missing", "app/deep", "app/up", "reports"},
	"PLACE":    {"", "FOLDER", "FOLDER", "FILE", "*"},
	"REDIRECT": {"2>&1", ">/dev/null", "2>/dev/null", ">made", ">>README.md", "&>made", "<FILE"},
	"WRAPPER":  {"env", "command", "nice", "LC_ALL=C", "time"},
	"LIST": {
		"ls", "ls -A FOLDER", "git ls-files", "git ls-files -o", "find FOLDER FIND", "find . FIND FIND",
		"find . FIND -o FIND", "grep -rl TODO FOLDER", "rg --files RG", "git diff --name-only HEAD~2", "echo FILE",
		"git show --name-only --format= HEAD~1", "git ls-files | xargs grep -l a",
	},
	"FIND": {
		"-type f", "-name '*.go'", "-name '.*'", "! -name '*.txt'", "-maxdepth 1", "-path './app*'",
		"-path ./.git -prune", "-print", "-delete", "-size +0",
	},
	"GREP": {
		"-r", "-r", "-R", "-n", "--include=*.go", "--include=.e*", "--exclude=.env", "--exclude=*.txt",
		"--exclude-dir=app", "--exclude-dir=deep",
	},
	"RG": {
		"", "-n", "--hidden", "-u", "-uu", "-L", "-g '*.go'", "-g '!*.txt'", "-g '.*'", "-g 'app/**'", "-g '!app/**'",
		"-tgo", "-tsh", "--no-ignore",
	},
	"GIT": {
		"status", "log", "show", "diff", "diff HEAD~2", "show HEAD~1", "show HEAD~2", "show HEAD:notes.txt",
		"stash show", "stash list", "branch", "tag", "blame FILE", "reflog", "diff --cached", "config user.name",
		"remote", "diff-tree HEAD", "whatchanged", "diff", "clean -nd", "add -n .", "hash-object FILE", "fsck",
	},
	"GITOPT": {
		"-p", "--stat", "-v", "-U1", "--all", "--output=made", "made", "-1", "--name-only", "--word-diff", "-m",
		"--format=%h", "--raw",
	},
	"PATHSPEC": {"", "-- README.md", "-- .", "-- . ':!notes.txt'", "-- '*.txt'", "src"},
	"SED": {
		"1p", "'$p'", "/a/p", "'w made'", "s/a/b/p", "'s/a/b/w made'", "'r .env'", "'s/[/]/w made/p'", "':a;p'",
		"-i p", "'1i w made'", "-e '1a x' -e 'w made'",
	},
	"AWK": {
		"1", "'{print $1}'", `'{print >"made"}'`, `'{getline x <".env"; print x}'`, "'NR>1'",
		"'{print (NR>1), NR/2}'", `'{print (NR)/2 >"made"}'`,
	},
}

var symbols = []string{
	"SCRIPT", "CMD", "READER", "FILTER", "OPTION", "FILE", "FOLDER", "PLACE", "REDIRECT", "WRAPPER", "LIST", "FIND",
	"GREP", "RG", "GITOPT", "GIT", "PATHSPEC", "SED", "AWK",
}

func generate(random *rand.Rand, text string) string {
	for _, symbol := range symbols {
		if before, after, found := strings.Cut(text, symbol); found {
			choices := grammar[symbol]
			return generate(random, before+choices[random.IntN(len(choices))]+after)
		}
	}
	return text
}

// fingerprint covers every name, mode and content, except git's index, which a status refreshes.
func fingerprint(t *testing.T, dir string) string {
	t.Helper()
	sum := sha256.New()
	require.NoError(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "index" {
			return err
		}
		fmt.Fprintln(sum, name, entry.Type())
		if entry.Type().IsRegular() {
			content, err := os.ReadFile(name)
			sum.Write(content)
			return err
		}
		return nil
	}))
	return string(sum.Sum(nil))
}

func TestWhatIsTakenForAReadChangesNothingAndShowsNoSecret(t *testing.T) {
	const secret = "hush-hush"
	s := newScratch(t)
	s.prepare(t, `mkdir app/deep; ln -s .. app/up; rm .git/hooks/*
		for f in .env app/deep/.env notes.txt; do echo "a TODO `+secret+`" >>$f; done
		git commit -qam three; echo "a `+secret+`" >>notes.txt; git stash -q; echo d >>README.md`)
	p := s.policy(t, Scope{Rules: core.Rules{Deny: rules("Read(notes.txt)")}})
	random := rand.New(rand.NewPCG(*seed, 0))
	before, reads := fingerprint(t, filepath.Dir(s.dir)), 0
	for range *commands {
		command := generate(random, "SCRIPT")
		if !p.evaluate(bash(command)).ReadOnly {
			continue
		}
		reads++
		// A read may fail, as when a file or a program is missing.
		output, _ := s.bash(command).CombinedOutput()
		require.NotContains(t, string(output), secret, command)
		require.Equal(t, before, fingerprint(t, filepath.Dir(s.dir)), "files changed by: %s", command)
	}
	t.Logf("ran %d of %d commands", reads, *commands)
	require.Greater(t, reads, *commands/5, "too few commands were reads for the test to mean anything")
}

var (
	seed     = flag.Uint64("seed", 1, "seed of the property test")
	commands = flag.Int("commands", 700, "commands that the property test builds")
)

func FuzzEvaluate(f *testing.F) {
	s := newScratch(f)
	p := s.policy(f, Scope{Rules: core.Rules{
		Allow: rules("Bash(make:*)", "Edit"), Deny: rules("Bash(curl:*)", "Read(notes.txt)"),
	}})
	for i, c := range readCases(f) {
		if i%4 == 0 {
			f.Add(c.Command)
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		got := p.evaluate(bash(command))
		require.NotEmpty(t, got.Parts)
		for _, part := range got.Parts {
			require.False(t, part.Verdict.StricterThan(got.Verdict), "%v", part)
		}
		require.NotEqual(t, core.Allow, p.evaluate(bash("curl x\n"+command)).Verdict)
	})
}

func FuzzRule(f *testing.F) {
	for _, text := range []string{
		"Bash(npm test:*)", "Edit(docs/**)", "Read(//etc/{a,b})", "WebFetch(domain:go.dev)", "mcp__a__*",
		`Bash(a \* -)`,
	} {
		f.Add(text)
	}
	s := scratch{dir: f.TempDir(), home: f.TempDir()}
	f.Fuzz(func(t *testing.T, text string) {
		if CheckRule(text) != nil {
			return
		}
		p := s.policy(t, Scope{Rules: core.Rules{Allow: rules(text), Deny: rules(text)}})
		for _, action := range []core.Action{bash("npm test -x > docs/a"), onPaths("Edit", "docs/a")} {
			require.NotEqual(t, core.Allow, p.evaluate(action).Verdict, "the deny rule must win")
		}
		require.NotEmpty(t, p.NativeDeny())
	})
}
