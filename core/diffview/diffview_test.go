package diffview_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/diffview"
)

// changed has git write the patch between what two scripts leave in a scratch folder.
func changed(t *testing.T, path, before, after string) diffview.File {
	dir := t.TempDir()
	script := exec.Command("sh", "-ec", "git init -q\n"+before+"\ngit add -A\ntree=$(git write-tree)\n"+after+
		"\ngit add -A\ngit -c core.quotePath=false diff-tree -r -M --patch --binary $tree $(git write-tree)")
	script.Dir, script.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "none")}
	patch, err := script.Output()
	require.NoError(t, err)
	file := diffview.Parse(core.FileDiff{Path: path, Patch: patch})
	require.False(t, file.Unparsed, "%s", patch)
	return file
}

func created(path string, lines ...string) core.FileDiff {
	return core.FileDiff{Path: path, Patch: fmt.Appendf(nil,
		"diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,%d @@\n+%s\n",
		path, len(lines), strings.Join(lines, "\n+"))}
}

// shown has a line for each of a file's, with its numbers, and with each token's class before it in braces.
func shown(file diffview.File) (lines []string) {
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			var tokens strings.Builder
			for _, token := range line.Tokens {
				if token.Class == diffview.Plain {
					tokens.WriteString(token.Text)
				} else {
					fmt.Fprintf(&tokens, "{%s %s}", token.Class, token.Text)
				}
			}
			text := fmt.Sprintf("%d %d %s %s", line.Old, line.New, line.Kind, &tokens)
			if line.CRLF {
				text += " CRLF"
			}
			if line.NoNewline {
				text += " END"
			}
			lines = append(lines, text)
		}
	}
	return lines
}

func TestLinesAreNumberedAndKeepAllTheirText(t *testing.T) {
	t.Parallel()
	file := changed(t, "a b", `printf 'same\n-- old\ndos\r\nlast' > 'a b'`,
		`printf 'same\n++ new\ndos\n\377\342\200\256a\rb\nlast\n' > 'a b'`)
	assert.Equal(t, []string{
		"1 1 context same", "2 0 removed -- old", "3 0 removed dos CRLF", "4 0 removed last END",
		"0 2 added ++ new", "0 3 added dos", "0 4 added ⟨0xFF⟩⟨U+202E⟩a⟨U+000D⟩b", "0 5 added last",
	}, shown(file))
	assert.Equal(t, []int{4, 3, 8}, []int{file.Added, file.Removed, file.LineCount})
	assert.Equal(t, "@@ -1,4 +1,5 @@", file.Hunks[0].Range)
}

func TestWhatHappenedToAFileIsTold(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"", "echo a > f", "created  000000 100644 binary=false +1 -0"},
		{"", ": > f", "created  000000 100644 binary=false +0 -0"},
		{"echo a > f", "rm f", "deleted  100644 000000 binary=false +0 -1"},
		{"echo a > f", "echo b > f", "modified  100644 100644 binary=false +1 -1"},
		{"echo a > f", "chmod +x f", "modified  100644 100755 binary=false +0 -0"},
		{"echo a > f", "rm f; ln -s g f", "modified  100644 120000 binary=false +1 -1"},
		{`printf '\0' > f`, "rm f; ln -s g f", "modified  100644 120000 binary=true +1 -0"},
		{`printf '\0a' > f`, `printf '\0b' > f`, "modified  100644 100644 binary=true +0 -0"},
		{`seq 9 > 'é "x'`, `mv é* f`, `renamed é "x 000000 000000 binary=false +0 -0`},
		{"seq 9 > 'a\nb'", "rm a*; seq 10 > f", "renamed a⟨U+000A⟩b 100644 100644 binary=false +1 -0"},
	} {
		f := changed(t, "f", c[0], c[1])
		assert.Equal(t, c[2], fmt.Sprintf("%s %s %s %s binary=%t +%d -%d",
			f.Status, f.OldPath, f.OldMode, f.NewMode, f.Binary, f.Added, f.Removed), c[1])
	}
}

func TestAPatchThatCannotBeReadIsShownAsItIs(t *testing.T) {
	const patch = "diff --git a/a.go b/a.go\n@@ -1,5 +1,9 @@\n+x\n"
	file := diffview.Parse(core.FileDiff{Path: "a.go", Patch: []byte(patch)})
	assert.True(t, file.Unparsed)
	assert.Equal(t, []string{"0 0 context diff --git a/a.go b/a.go", "0 0 context @@ -1,5 +1,9 @@", "0 0 context +x"},
		shown(file))
}

func TestThePartsOfAFileMakeUpTheWhole(t *testing.T) {
	t.Parallel()
	file := changed(t, "f", "seq 60 > f", "seq 60 | sed 's/0$/x/' > f")
	require.Len(t, file.Hunks, 6)
	for _, size := range []int{1, 5, 8, 100} {
		var lines []string
		for skip := 0; skip < file.LineCount; skip += size {
			part := file.Part(skip, size)
			assert.Equal(t, skip%8 != 0, part.Hunks[0].Continued)
			lines = append(lines, shown(part)...)
		}
		assert.Equal(t, shown(file), lines)
	}
	assert.Empty(t, file.Part(file.LineCount, 5).Hunks)
}

func TestEachSideIsHighlightedByItself(t *testing.T) {
	t.Parallel()
	file := changed(t, "dir/a.go", `printf '/* was\nvar n int = 1\n// */\n' > a.go`,
		`printf 'func f() { return "x" }\r\nvar n int = 1\n// */\n' > a.go`)
	assert.True(t, diffview.NewHighlighter(time.Minute).Highlight(file))
	assert.Equal(t, []string{
		"1 0 removed {comment /* was}",
		`0 1 added {keyword func} {name f}() { {keyword return} {string "x"} } CRLF`,
		"2 2 context {keyword var} n {type int} = {number 1}",
		"3 3 context {comment // */}",
	}, shown(file))
}

func TestColourIsLeftOutPastItsBoundsAndTextIsNot(t *testing.T) {
	t.Parallel()
	minified := strings.Repeat("var a=1;", 1<<17)
	file := diffview.Parse(created("a.js", minified, "", "null"))
	assert.False(t, diffview.NewHighlighter(0).Highlight(file))
	assert.Equal(t, "0 3 added null", shown(file)[2])
	assert.True(t, diffview.NewHighlighter(time.Minute).Highlight(file))
	assert.Equal(t, []string{"0 1 added " + minified, "0 2 added ", "0 3 added {keyword null}"}, shown(file))
}

func TestTextThatMakesALexerBacktrackCostsLittleAndLosesNothing(t *testing.T) {
	t.Parallel()
	for path, line := range map[string]string{
		"a.java": strings.Repeat("a ", 400), "a.c": strings.Repeat("a *", 300), "a.md": strings.Repeat("[`*", 300),
		"a.sh": `"` + strings.Repeat(`\\`, 400), "a.yaml": strings.Repeat(" a", 400),
	} {
		lines := strings.Split(strings.Repeat(line+"\n", 499)+line, "\n")
		// The first use loads the language, which the limit does not count.
		diffview.NewHighlighter(time.Minute).Highlight(diffview.Parse(created(path, "a")))
		file, began := diffview.Parse(created(path, lines...)), time.Now()
		diffview.NewHighlighter(20 * time.Millisecond).Highlight(file)
		assert.Less(t, time.Since(began), 10*time.Second, path)
		t.Log(path, time.Since(began))
		for _, got := range file.Hunks[0].Lines {
			var text strings.Builder
			for _, token := range got.Tokens {
				text.WriteString(token.Text)
			}
			require.Equal(t, line, text.String(), path)
		}
	}
}

func BenchmarkDiff(b *testing.B) {
	source, err := os.ReadFile("highlight.go")
	require.NoError(b, err)
	large := created("a.go", strings.Split(strings.Repeat(string(source), 200), "\n")[:20_000]...)
	minified := created("a.js", strings.Repeat("var a=1;", 1<<17))
	run := func(name string, diff core.FileDiff, highlighted int) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				part := diffview.Parse(diff).Part(0, highlighted)
				require.True(b, diffview.NewHighlighter(time.Minute).Highlight(part))
			}
		})
	}
	run("Parse20000Lines", large, 0)
	run("AndHighlight500", large, 500)
	run("AndHighlightAll", large, 20_000)
	run("Minified", minified, 1)
}
