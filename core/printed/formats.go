package printed

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// format is how one program prints its failures. Each pattern is matched against single lines.
type format struct {
	// after, if set, is the heading below which the failures are listed.
	after *regexp.Regexp
	// title begins a failure, unless notTitle matches too. Its group, if it has one, is the part that is shown.
	title, notTitle *regexp.Regexp
	// titleEnd, if set, ends a title that has several lines.
	titleEnd string
	// end is the first line that is no part of the failure. So is the next title.
	end *regexp.Regexp
	// keep, if set, chooses the failure's lines, and skip leaves lines out.
	keep, skip *regexp.Regexp
	// earlier, if set, finds the lines of a failure that come before its title.
	earlier func(before []string, title string) []string
}

const (
	// stackFrame is a call in a stack trace that is not in the project's own code.
	stackFrame = `^\s*(at|❯) .*(node_modules|node:|<anonymous>\)?$|` +
		`\b(java|jdk|sun|junit|org\.(junit|opentest4j|gradle))\.)`
	// codeFrame is a quoted line of source other than the one that failed, or the marks below one.
	codeFrame = `^\s*\d* *\|`
)

// formats come in the order in which they are tried: test runners, and then compilers and linters.
var formats = sync.OnceValue(func() []format {
	re := regexp.MustCompile
	return []format{
		{ // go test
			title:   re(`^\s*--- FAIL: .*|^panic: test timed out.*`),
			end:     re(`^(FAIL|PASS|ok|goroutine |exit status|===)|^\s*--- (PASS|SKIP)`),
			earlier: goTestLog,
		},
		{ // vitest
			title: re(`^ *FAIL +(?:\|\S+\| +)?\S+ (?:>|\[) .*`), end: re(`^⎯|^ *Test Files `),
			skip: re(codeFrame + `|` + stackFrame),
		},
		{ // jest
			title: re(`^ *● .*`), notTitle: re(`● Console$`),
			end:  re(`^ *● |^ ?(PASS|FAIL) |^Test Suites:|^Summary of all`),
			skip: re(codeFrame + `|` + stackFrame),
		},
		{ // mocha
			after: re(`^ +\d+ failing$`), title: re(`^ {1,3}\d+\) .*`), titleEnd: ":",
			end: re(`^(npm |ELIFECYCLE|error Command|-{10}|={10})`), skip: re(stackFrame),
		},
		{ // rspec
			after: re(`^Failures:$`), title: re(`^ {1,3}\d+\) .*`), end: re(`^Finished in`), skip: re(`^ +# .*/gems/`),
		},
		{ // node --test
			after: re(`^✖ failing tests:`), title: re(`^✖ .*`), end: re(`^test at |^\S`),
			skip: re(stackFrame + `|^\s*(generatedMessage|code|operator|diff):|^\s*}$`),
		},
		{ // TAP, which node --test prints unless it has a terminal
			title: re(`^\s*not ok\b[^#]*$`), end: re(`^\s*(\.\.\.$|ok\b|not ok\b|1\.\.\d|stack:|# Subtest)`),
			skip: re(`^\s*(---$|(duration_ms|type|failureType|code|name|operator):|error: \|-?$)`),
		},
		{ // pytest
			after: re(`^=+ (FAILURES|ERRORS) =+$`), title: re(`^_+ ([^_ ].*) _+$`), end: re(`^=+ .* =+$|^-+ Captured`),
			keep: re(`^[E>] |^\S+:\d+: `),
		},
		{ // pytest --tb=no
			title: re(`^(?:FAILED|ERROR) \S+\.py\b.*`), end: re(``),
		},
		{ // unittest
			after: re(`^={60,}$`), title: re(`^(?:FAIL|ERROR): .*`), end: re(`^={60,}$|^Ran \d+ test`),
			skip: re(`^-{60,}$|^Traceback|^\s*[~^]+$`),
		},
		{ // cargo test
			title: re(`^---- (.+) stdout ----$`), end: re(`^failures:$|^stack backtrace:`), skip: re(`^note: `),
		},
		{ // Maven
			title: re(`^(?:\[ERROR\] )?.*\S\.\S.*<<< (?:FAILURE|ERROR)!$`), end: re(`^\[(INFO|ERROR|WARNING)\]`),
			skip: re(stackFrame),
		},
		{ // Gradle
			title: re(`^\S.* > .+ FAILED$`), end: re(`^\S`), skip: re(stackFrame),
		},
		{ // rustc
			title: re(`^error\[E\d+\]: .*`), end: re(`^\S*[a-zA-Z]|^$`), skip: re(`^\s*\|$`),
		},
		{ // gcc, clang, javac, mypy, go, tsc, javac under Maven, kotlinc
			title: re(`^\S+:\d+(?::\d+)?: (?:fatal )?error\b.*|^(?:vet: )?\S+\.go:\d+:\d+: .*|` +
				`^\S+(?:\(\d+,\d+\):|:\d+:\d+ -) error .*|^\[ERROR\] \S+:\[\d+,\d+\] .*|^e: \S+.*`),
			end: re(`^\S|^$`), skip: re(`^[\s|^~]*$`),
		},
	}
})

func (f format) find(lines []string) (found []failure) {
	at := 0
	if f.after != nil {
		if at = slices.IndexFunc(lines, f.after.MatchString) + 1; at == 0 {
			return nil
		}
	}
	for ; at < len(lines) && len(found) < maxFailures; at++ {
		match := f.title.FindStringSubmatch(lines[at])
		if match == nil || f.notTitle != nil && f.notTitle.MatchString(lines[at]) {
			continue
		}
		title, body := match[len(match)-1], f.bodyIn(lines[at+1:min(at+maxSpan, len(lines))])
		for !strings.HasSuffix(title, f.titleEnd) && len(body) > 0 {
			title, body = title+" "+strings.TrimSpace(body[0]), body[1:]
		}
		if f.earlier != nil {
			body = append(f.earlier(lines[max(0, at-maxSpan):at], title), body...)
		}
		// A Go test that has no message of its own, and is followed by a subtest, has failed through that.
		if len(body) > 0 || !strings.Contains(title, "--- FAIL") || !hasSubtestAt(lines, at) {
			found = append(found, newFailure(title, body))
		}
	}
	return found
}

func (f format) bodyIn(lines []string) (body []string) {
	for _, line := range lines {
		switch {
		case f.end.MatchString(line) || f.title.MatchString(line):
			return body
		case strings.TrimSpace(line) == "":
		case (f.keep == nil || f.keep.MatchString(line)) && (f.skip == nil || !f.skip.MatchString(line)):
			body = append(body, line)
		}
	}
	return body
}

// goTestLog gives what go test -v has printed for a test before its result.
func goTestLog(before []string, title string) (log []string) {
	words := strings.Fields(title)
	if len(words) < 3 {
		return nil
	}
	isOwn := false
	for _, line := range before {
		switch heading := strings.Fields(line); {
		case len(heading) == 3 && heading[0] == "===":
			if isOwn = heading[2] == words[2]; isOwn && heading[1] == "RUN" {
				log = nil
			}
		case strings.HasPrefix(strings.TrimSpace(line), "--- "):
			isOwn = false
		case isOwn && len(heading) > 0:
			log = append(log, line)
		}
	}
	return log
}

func hasSubtestAt(lines []string, at int) bool {
	indent, _, _ := strings.Cut(lines[at], "---")
	return at+1 < len(lines) && strings.HasPrefix(lines[at+1], indent+"    --- ")
}
