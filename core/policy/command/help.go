package command

import (
	"strings"
)

// safeToQuery are programs that do nothing but print their version or help when that is their only argument. Those
// that first load code from the working folder, such as pytest and yarn, are left out.
const safeToQuery = `git node npm npx pnpm python python3 pip pip3 ruby perl php java javac rustc cargo rustup rustfmt
	gcc g++ cc clang make cmake bash zsh docker rg jq yq grep sed awk find xargs tar curl wget gh deno bun uv poetry
	ruff tsc psql sqlite3 golangci-lint staticcheck shellcheck protoc`

// otherQueries are other ways to ask for a version or help, each as program:argument.
const otherQueries = `go:version git:version golangci-lint:version node:-v npm:-v pnpm:-v bun:-v ruby:-v php:-v tsc:-v
	python:-V python3:-V cargo:-V rustc:-V rustc:-vV java:-version rg:-h rg:-V`

func asksForVersionOrHelp(name string, args []string) bool {
	switch {
	case len(args) != 1:
		return false
	case args[0] == "--version", args[0] == "--help":
		// BSD's readers refuse these options, and do nothing else.
		_, isReader := readers[name]
		return isReader || among(safeToQuery, name)
	}
	return among(otherQueries, name+":"+args[0])
}

// goSettings are the variables that "go env" may print without a rule. None holds a URL, which could contain a
// password.
const goSettings = `GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOMOD GOWORK GOOS GOARCH GOVERSION GOFLAGS GOTOOLCHAIN
	CGO_ENABLED`

// describeGo counts only "go help" and some of "go env" as read-only. Even "go list" and "go doc" load packages,
// which can download them.
func describeGo(call Call) Effect {
	args := call.args()
	isHelp := len(args) > 0 && args[0] == "help" && !strings.Contains(strings.Join(args, " "), " -")
	showsSettings := len(args) > 1 && args[0] == "env" && allAmong(goSettings, args[1:])
	if isHelp || showsSettings {
		return Effect{ReadOnly: true}
	}
	return describeOther("go", call)
}
