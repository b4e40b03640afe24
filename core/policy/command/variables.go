package command

import (
	"slices"
	"strings"
)

// printable are the variables of the environment that an agent may see.
const printable = `HOME PWD OLDPWD PATH USER LOGNAME SHELL TERM LANG LC_ALL TZ TMPDIR HOSTNAME OSTYPE CI BASH_VERSION
	GOPATH GOROOT NODE_ENV VIRTUAL_ENV JAVA_HOME`

// IsPrintable reports whether a variable of the environment is harmless to print.
func IsPrintable(name string) bool { return among(printable, name) }

// IsSecretVariable reports whether a variable's name says that it holds a credential.
func IsSecretVariable(name string) bool {
	name = strings.ToUpper(name)
	return name == "DATABASE_URL" || slices.ContainsFunc(strings.Split(name, "_"), func(part string) bool {
		return among("KEY APIKEY TOKEN SECRET PASSWORD PGPASSWORD PASSWD PASS PAT CREDENTIALS DSN", part)
	})
}

// inert are variables that change how a program prints or builds, and never what it runs.
const inert = `LANG LANGUAGE TZ TERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TIME_STYLE
	GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_COMMITTER_NAME
	GIT_COMMITTER_EMAIL GIT_COMMITTER_DATE CI DEBUG VERBOSE LOG_LEVEL PORT NODE_ENV NODE_NO_WARNINGS RAILS_ENV RUST_LOG
	RUST_BACKTRACE CARGO_TERM_COLOR CGO_ENABLED GOOS GOARCH GOMAXPROCS GO111MODULE PYTHONUNBUFFERED
	PYTHONDONTWRITEBYTECODE PYTHONHASHSEED RUST_TEST_THREADS CARGO_INCREMENTAL CARGO_NET_OFFLINE GOCACHE GODEBUG GOGC
	GOTRACEBACK`

// inertValues are settings that are inert only with these values.
const inertValues = `PAGER= PAGER=cat GIT_PAGER= GIT_PAGER=cat GH_PAGER= GH_PAGER=cat GIT_EDITOR=true GIT_EDITOR=:
	EDITOR=true EDITOR=: GOFLAGS= GOFLAGS=-mod=mod GOFLAGS=-mod=readonly GOFLAGS=-mod=vendor GOFLAGS=-count=1
	GOFLAGS=-buildvcs=false GOWORK=off GOPROXY=off GOTOOLCHAIN=local RUSTFLAGS=-Dwarnings`

// IsInertSetting reports whether NAME=value before a command surely does not change which code runs. A rule for the
// command then also covers it with that setting.
func IsInertSetting(setting string) bool {
	name, value, _ := strings.Cut(setting, "=")
	heap, setsHeap := strings.CutPrefix(value, "--max-old-space-size=")
	return strings.HasPrefix(name, "LC_") || among(inert, name) ||
		slices.Contains(strings.Fields(inertValues), setting) ||
		name == "NODE_OPTIONS" && setsHeap && strings.Trim(heap, "0123456789") == ""
}

// IsInertFor is IsInertSetting for one command. It also accepts IFS for read, which only splits its line by it, and
// PYTHONPATH for pytest, which would run the code of any folder that it is given anyway.
func IsInertFor(words []string, setting string) bool {
	isPytest := words[0] == "pytest" ||
		len(words) > 2 && among(launchers[words[0]], words[1]) && words[2] == "pytest"
	return IsInertSetting(setting) ||
		words[0] == "read" && strings.HasPrefix(setting, "IFS=") ||
		isPytest && strings.HasPrefix(setting, "PYTHONPATH=")
}

// These are the names, and the starts of names, of the variables for which AffectsCommands is true.
const (
	affectingNames = `PATH HOME IFS ENV PWD OLDPWD CDPATH GLOBIGNORE EXECIGNORE SHELL SHELLOPTS PS4 PROMPT_COMMAND
		TMPDIR PAGER EDITOR VISUAL POSIXLY_CORRECT ZDOTDIR NULLCMD READNULLCMD RANDOM SRANDOM SECONDS OPTIND HISTCMD
		HISTFILE GOFLAGS GOPATH GOROOT GOPROXY CC CXX CFLAGS LDFLAGS MAKEFLAGS JAVA_HOME CLASSPATH VIRTUAL_ENV
		KUBECONFIG path cdpath fpath`
	affectingPrefixes = `BASH LD_ DYLD_ GIT_ GREP_ RIPGREP_ XDG_ SSH_ LESS NODE_ NPM_ npm_ PYTHON PERL RUBY CARGO_
		RUSTC DOCKER_ AWS_ VEGLIA_`
)

// AffectsCommands reports whether a plain assignment, without export, could change what later commands do. That is so
// if the shell itself reads the variable, or if it is likely to be exported already.
func AffectsCommands(name string) bool {
	for start := range strings.FieldsSeq(affectingPrefixes) {
		if strings.HasPrefix(name, start) {
			return true
		}
	}
	return among(affectingNames, name) || strings.HasSuffix(strings.ToUpper(name), "_PROXY")
}
