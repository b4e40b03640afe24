package policy

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// scriptsOf gives the files that commands start by a path, or hand to an interpreter as its program.
func scriptsOf(commands []core.Action) (scripts []string) {
	var visit func([]shell.Operation)
	visit = func(operations []shell.Operation) {
		for _, op := range operations {
			visit(op.Children)
			if name := scriptOf(op); name != "" && op.Dir != "" && word.Known(name) {
				scripts = append(scripts, disk.Abs(op.Dir, name), disk.Resolve(op.Dir, name).Real)
			}
		}
	}
	for _, action := range commands {
		visit(operationsOf(action))
	}
	return scripts
}

func scriptOf(op shell.Operation) string {
	if len(op.Canonical) == 0 {
		return ""
	}
	at := slices.IndexFunc(op.Files, func(access command.Access) bool { return access.Use == command.Read })
	switch {
	case at >= 0 && command.IsInterpreter(op.Canonical[0]):
		return op.Files[at].Path
	case len(op.AllowForm) > 0 && strings.Contains(op.AllowForm[0], "/"):
		return op.AllowForm[0]
	}
	return ""
}
