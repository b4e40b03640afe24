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
	PYTHONDONTWRITEBYTECODE PYTHONHASHSEED`

// IsInertSetting reports whether NAME=value leaves a command what it seems to be.
func IsInertSetting(setting string) bool {
	name, value, _ := strings.Cut(setting, "=")
	switch name {
	case "PAGER", "GIT_PAGER", "GH_PAGER":
		return value == "" || value == "cat"
	case "GIT_EDITOR", "EDITOR":
		return value == "true" || value == ":"
	}
	return strings.HasPrefix(name, "LC_") || among(inert, name)
}

const (
	steeringNames = `PATH HOME IFS ENV PWD OLDPWD CDPATH GLOBIGNORE EXECIGNORE SHELL SHELLOPTS PS4 PROMPT_COMMAND TMPDIR PAGER
		EDITOR VISUAL POSIXLY_CORRECT ZDOTDIR NULLCMD READNULLCMD RANDOM SRANDOM SECONDS OPTIND HISTCMD HISTFILE GOFLAGS GOPATH
		GOROOT GOPROXY CC CXX CFLAGS LDFLAGS MAKEFLAGS JAVA_HOME CLASSPATH VIRTUAL_ENV KUBECONFIG path cdpath fpath`
	steeringStarts = `BASH LD_ DYLD_ GIT_ GREP_ RIPGREP_ XDG_ SSH_ LESS NODE_ NPM_ npm_ PYTHON PERL RUBY CARGO_ RUSTC DOCKER_ AWS_ VEGLIA_`
)

// Steers reports whether a plain assignment, without export, could change what later commands do:
// the shell itself reads the variable, or it is likely to be exported already.
func Steers(name string) bool {
	for start := range strings.FieldsSeq(steeringStarts) {
		if strings.HasPrefix(name, start) {
			return true
		}
	}
	return among(steeringNames, name) || strings.HasSuffix(strings.ToUpper(name), "_PROXY")
}
