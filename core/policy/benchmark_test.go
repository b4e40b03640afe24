package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
)

func usualScope(s scratch) Scope {
	return Scope{
		Rules: core.Rules{
			Allow: rules("Edit", "Bash(npm test:*)", "Bash(git add:*)", "Bash(git commit:*)", "Bash(git push:*)"),
			Deny:  rules("Bash(git stash:*)", "Read(*.secret)", "Edit(docs/**)"),
		},
		Protected: core.ProtectedPaths{Private: []string{
			s.home + "/.config/veglia/config.yaml", s.home + "/.local/state/veglia",
		}},
	}
}

func benchmarkAllowed(b *testing.B, p *Policy, name string, action core.Action) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if got := p.Evaluate(action); got.Verdict != core.Allow {
				b.Fatal(got.Reason)
			}
		}
	})
}

func BenchmarkVerdict(b *testing.B) {
	s := newScratch(b)
	p := s.policy(b, usualScope(s))
	benchmarkAllowed(b, p, "Read", onPaths(core.ToolRead, s.dir+"/src/a.go"))
	benchmarkAllowed(b, p, "Edit", onPaths(core.ToolEdit, s.dir+"/src/a.go"))
	for name, command := range map[string]string{
		"cat":        "cat README.md",
		"git log":    "git log --oneline -20",
		"git status": "git status",
		"git diff":   "git diff",
		"pipeline":   "cd app && npm test 2>&1 | tail -20",
		"codex":      `/bin/bash -lc "sed -n '1,40p' src/a.go"`,
		"commit":     "git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\"",

		"git show, which asks git":            "git show",
		"git diff HEAD, which asks git twice": "git diff HEAD",
	} {
		benchmarkAllowed(b, p, name, bash(command))
	}
	b.Run("git diff after the index has changed", func(b *testing.B) {
		for b.Loop() {
			p.tracked = disk.TrackedFiles{}
			require.Equal(b, core.Allow, p.Evaluate(bash("git diff")).Verdict)
		}
	})
}

func BenchmarkSearchIn100000Files(b *testing.B) {
	s := newScratch(b)
	for i := range 100_000 {
		name := filepath.Join(s.dir, fmt.Sprintf("big/area%d/package%d/file%d.go", i/2000, i/25, i))
		if i%25 == 0 {
			require.NoError(b, os.MkdirAll(filepath.Dir(name), 0o700))
		}
		require.NoError(b, os.WriteFile(name, nil, 0o600))
	}
	s.prepare(b, `for i in {1..40}; do printf '*.out%s\n/build%s/\ncache%s\n' $i $i $i; done >>.gitignore`)
	p := s.policy(b, usualScope(s))
	benchmarkAllowed(b, p, "grep", bash("grep -rn TODO big"))
	benchmarkAllowed(b, p, "rg", bash("rg TODO"))
}
