package command

import (
	"slices"
	"strings"
)

// documented are programs that only print their version or their help when that is all they are
// asked. Those that first load code from the working folder, such as pytest and yarn, are left out.
const documented = `git node npm npx pnpm python python3 pip pip3 ruby perl php java javac rustc cargo rustup rustfmt gcc g++ cc
	clang make cmake bash zsh docker rg jq yq grep sed awk find xargs tar curl wget gh deno bun uv poetry ruff tsc psql sqlite3
	golangci-lint staticcheck shellcheck protoc`

// otherQueries are their other ways to ask.
const otherQueries = `go:version git:version golangci-lint:version node:-v npm:-v pnpm:-v bun:-v ruby:-v php:-v tsc:-v
	python:-V python3:-V cargo:-V rustc:-V rustc:-vV java:-version rg:-h rg:-V`

func asksAboutItself(name string, args []string) bool {
	switch {
	case len(args) != 1:
		return false
	case args[0] == "--version", args[0] == "--help":
		// BSD's readers refuse these options, and do nothing else.
		_, isReader := readers[name]
		return isReader || among(documented, name)
	}
	return among(otherQueries, name+":"+args[0])
}

// goSettings are those that hold no address, in which there could be a password.
const goSettings = `GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOMOD GOWORK GOOS GOARCH GOVERSION GOFLAGS GOTOOLCHAIN CGO_ENABLED`

// describeGo frees no subcommand that loads packages, since that can download them.
func describeGo(call Call) Effect {
	args := call.args()
	isHelp := len(args) > 0 && args[0] == "help" && !strings.Contains(strings.Join(args, " "), " -")
	showsSettings := len(args) > 1 && args[0] == "env" && !slices.ContainsFunc(args[1:], func(name string) bool { return !among(goSettings, name) })
	if isHelp || showsSettings {
		return Effect{Harmless: true}
	}
	return describeOther("go", call)
}
