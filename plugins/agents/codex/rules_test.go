package codex

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func rulesIn(t *testing.T, text string) (setup sdk.Setup, file string, err error) {
	file = filepath.Join(t.TempDir(), "default.rules")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	err = addProhibitions(&setup, file)
	return setup, file, err
}

// Each source forbids one command, by calling no.
var codexsStarlark = []struct{ source, word string }{
	{`no("a\d\.b\ \8")`, `a\d\.b\ \8`},
	{`no('\xe9\351\u00e9\U0001F600\777\t\\\'\"')`, "ééé😀ǿ\t\\'\""},
	{`no(r"a\d\"b\\")`, `a\d"b\\`},
	{"no('a\\\r\nb' + '''c\r\n'd''')", "abc\n'd"},
	{`no("# it's: f'{x}' ->") # "`, `# it's: f'{x}' ->`},
	{`no(f"{x}-{{b}}{ x }{x!r}{x!s}{x!=x}\d")`, `a-{b}a"a"aFalse\d`},
	{`no(f"{ {"k": [x]}["k"][0:1][0] }{f'{1 + 1}'}" + fr'\n{x}')`, `a2\na`},
	{"no(f'''{x}\n'{x}''')", "a\n'a"},
	{`no(str(b"a"))`, "a"},
	{"y: str = 'b'; z: tuple[str, ...] = (y,)\nno(z[0])", "b"},
	{"def f(\n  a: str,\n  b: dict[str,\n list[int]] = {'k': [1]},\n  *,\n  c: str | None = None\n) -> list[\nstr]:\n" +
		"  '''It's \\d.\n  '''\n  d: str = a\n  return [d]\nno(f('b')[0])", "b"},
	{"def f(g = lambda v: v, h: int = 1) -> None: no(g('b'))\nf()", "b"},
	{"if x: y: str = 'b'\nelse: y = 'c'\ng = lambda v: v if v else y\nno(g(''))", "b"},
	{"Words = list[str] | None\ny: Words = ['b']\nfor i, z in enumerate(y, start=1): no(z + str(i))", "b1"},
	{"def f(n):\n  if n: f(n - 1)\n  else: no('b')\nf(2)", "b"},
	{"def f(): ...\r\nfor y in ['b']:\r\n  no(\\\r\n y)", "b"},
}

func TestRulesMeanWhatTheyDoToCodex(t *testing.T) {
	const prelude = "x = 'a'\ndef no(word): prefix_rule(['run', word], 'forbidden')\n"
	codex := agenttest.Codex(t, modeltest.Start(t))
	for _, each := range codexsStarlark {
		setup, file, err := rulesIn(t, prelude+each.source+"\nprefix_rule(['last'], decision='prompt')")

		require.NoError(t, err, each.source)
		require.Len(t, setup.Deny, 1, each.source)
		words, err := shell.Fields(strings.TrimSuffix(strings.TrimPrefix(setup.Deny[0].Text, "Bash("), ":*)"), nil)
		require.NoError(t, err)
		assert.Equal(t, []string{"run", each.word}, words)
		line := strings.Count(prelude+each.source, "\n") + 2
		assert.Equal(t, []sdk.Rule{{Text: "Bash(last:*)", Source: fmt.Sprint(file, ":", line)}}, setup.Ask, each.source)

		check := exec.CommandContext(t.Context(), codex.Command, "execpolicy", "check", "-r", file, "run", each.word)
		check.Env = codex.Environ()
		output, _ := check.CombinedOutput()
		assert.Contains(t, string(output), `"decision":"forbidden"`, each.source)
	}
}

func TestProhibitionsAreKeptFromAFileThatCodexRefuses(t *testing.T) {
	for _, text := range []string{
		"\uFEFFprefix_rule(['rm'], 'forbidden')",
		"if True:\n\tprefix_rule(['rm'],\t'forbidden')",
		"# Lines end as on an old Mac.\rprefix_rule(['rm'], 'forbidden')\r",
		`prefix_rule(("rm",), decision="forbidden", owner="me", justification="C:\users")`,
		`prefix_rule(["rm"], decision="Forbidden")`,
	} {
		setup, _, err := rulesIn(t, text)
		require.NoError(t, err, text)
		require.Len(t, setup.Deny, 1, text)
		assert.Equal(t, "Bash(rm:*)", setup.Deny[0].Text)
	}
}

func TestNetworkRulesThatProhibitAreKept(t *testing.T) {
	setup, file, err := rulesIn(t, `network_rule(host="a.example", protocol="https", decision="deny")
network_rule("b.example", "https", "prompt")
network_rule("c.example", "https", "allow")`)

	require.NoError(t, err)
	assert.Equal(t, []sdk.Rule{{Text: "Network(a.example)", Source: file + ":1"}}, setup.Deny)
	assert.Equal(t, []sdk.Rule{{Text: "Network(b.example)", Source: file + ":2"}}, setup.Ask)
}

func TestBrokenRulesAreNeverSkipped(t *testing.T) {
	for text, cause := range map[string]string{
		`prefix_rule(pattern=["git"`:                      "end of file",
		"x = 'open\nprefix_rule(['rm'], 'forbidden')":     "newline in string",
		"x = f'{open\nprefix_rule(['rm'], 'forbidden')":   "newline in string",
		"x: prefix_rule(['rm'], 'forbidden')\ny = 1":      "want newline",
		`prefix_rule([3], "forbidden")`:                   "a pattern is a list of words",
		`prefix_rule("rm", "forbidden")`:                  "a pattern is a list of words",
		`prefix_rule([], "forbidden")`:                    "a pattern is a list of words",
		`prefix_rule(["rm"], 1)`:                          "a decision is",
		`prefix_rule(["rm"], verdict="forbidden")`:        "unknown argument verdict",
		`prefix_rule(["rm"], "prompt", decision="allow")`: "decision twice",
		`prefix_rule(decision="forbidden")`:               "no pattern",
		`prefix_rule([["a", "b"]] * 40, "forbidden")`:     "shortened",
		`forbid(["rm"])`:                                  "undefined: forbid",
		"for i in range(1 << 30): pass":                   "too many steps",
		"f = lambda: f(); f()":                            "stack overflow",
	} {
		_, file, err := rulesIn(t, "'''One\ntwo.'''\n"+text)
		require.Error(t, err, text)
		assert.Regexp(t, "^"+regexp.QuoteMeta(file)+":3: .*"+cause+".*; correct the file", err.Error())
	}
}
