package printed_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/printed"
)

const secret = "hunter2-hunter2"

func record(text string) *printed.Recorder {
	recorder := printed.NewRecorder(func(text string) string { return strings.ReplaceAll(text, secret, "***") })
	for chunk := range slices.Chunk([]byte(text), 4093) {
		recorder.Add(string(chunk))
	}
	return recorder
}

func progress(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "step %d of the build is over\n", i)
	}
	return text.String()
}

// The files of Maven and Gradle imitate those programs. The others are what the programs printed.
func TestFailingNamesTheTestAndItsMessage(t *testing.T) {
	t.Parallel()
	for name, wanted := range map[string][]string{
		"go":           {"TestTotal/adds_tax", "the total is 100, not 110", "TestRounds", "nil map"},
		"go-verbose":   {"TestTotal/adds_tax", "the total is 100, not 110", "TestRounds", "nil map"},
		"go-build":     {"cart.go:2:15", `cannot use "ten"`},
		"jest":         {"cart › adds tax", "Expected: 110", "Received: 100", "cart › rounds"},
		"vitest":       {"cart > adds tax", "expected 100 to be 110", "cart > rounds"},
		"mocha":        {"adds tax", "100 !== 110", "rounds"},
		"node-tap":     {"adds tax", "100 !== 110", "rounds"},
		"node-spec":    {"adds tax", "100 !== 110", "rounds"},
		"tsc":          {"cart.ts(1,7)", "not assignable"},
		"pytest":       {"test_adds_tax", "assert 100 == 110", "test_rounds", "KeyError"},
		"pytest-short": {"test_adds_tax", "assert 100 == 110", "test_rounds"},
		"unittest":     {"test_adds_tax", "100 != 110", "test_rounds", "KeyError"},
		"cargo":        {"adds_tax", "left: 100", "right: 110", "rounds", "unwrap"},
		"rustc":        {"mismatched types", "src/lib.rs:1:21", "expected `u8`"},
		"rspec":        {"cart adds tax", "expected: 110", "got: 100", "cart rounds"},
		"maven":        {"CartTest.addsTax", "expected: <110> but was: <100>", "CartTest.rounds"},
		"gradle":       {"addsTax()", "expected: <110> but was: <100>", "rounds()"},
		"gcc":          {"cart.c:1:37", "undeclared"},
		"javac":        {"Cart.java:1", "incompatible types"},
	} {
		output, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
		require.NoError(t, err)
		recorder := record(progress(30) + string(output) + "npm error code 1\n" + progress(1000))
		failing := recorder.Failing()
		for _, text := range wanted {
			assert.Contains(t, failing, text, name)
			assert.Contains(t, recorder.Excerpt(), text, name)
		}
		for _, noise := range []string{"no error here", "of the build", "node_modules", "node:internal"} {
			assert.NotContains(t, failing, noise, name)
		}
		assert.LessOrEqual(t, len(failing), printed.MaxFailing, name)
		assert.LessOrEqual(t, len(recorder.Excerpt()), printed.MaxExcerpt, name)
		assert.True(t, strings.HasSuffix(recorder.Excerpt(), "step 999 of the build is over"), name)
	}
}

func TestAFailureIsFoundInTheMiddleOfALongOutput(t *testing.T) {
	t.Parallel()
	const early = "--- FAIL: TestTax (0.00s)\n    tax_test.go:9: got 100\nFAIL\n"
	failing := record(progress(9000) + early + progress(40_000))
	assert.Equal(t, "--- FAIL: TestTax (0.00s)\n  tax_test.go:9: got 100", failing.Failing())
}

func TestManyFailuresAreCounted(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	for i := range 100 {
		fmt.Fprintf(&output, "--- FAIL: Test%d (0.00s)\n    a_test.go:9: got %s\n", i, strings.Repeat("é", 500))
	}
	failing := record(output.String()).Failing()
	assert.Regexp(t, `(?s)^--- FAIL: Test0 .*got éé.*\(and \d\d more\)$`, failing)
	assert.LessOrEqual(t, len(failing), printed.MaxFailing)
	assert.True(t, utf8.ValidString(failing))
}

func TestAnUnknownProgramGivesItsFirstErrorAndItsEnd(t *testing.T) {
	t.Parallel()
	failing := record("$ ./check --fail-fast\n0 errors so far\n" + progress(50) +
		"ERROR the schema is out of date\nrun migrate\n" + progress(50) + "giving up\n").Failing()
	assert.Regexp(t, `(?s)^ERROR the schema is out of date\nrun migrate\n.*giving up$`, failing)
	assert.Empty(t, record("$ false\n").Failing())
}

func TestSecretsColoursAndProgressBarsAreLeftOut(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 125) + secret + strings.Repeat("x", 3000)
	recorder := record("10%\r100%\r\n\x1b[31merror\x1b[0m: hunter2\x1b[1m-hunter2 \xff\n" + long)
	assert.Contains(t, recorder.Failing(), "100%\nerror: *** \ufffd\n")
	assert.NotContains(t, recorder.Failing()+recorder.Excerpt(), "hunt")
}
