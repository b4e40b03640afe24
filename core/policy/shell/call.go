package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

func (t *tracer) simple(call *syntax.CallExpr, at state, input command.Stream) outcome {
	if len(call.Args) == 0 {
		for _, assignment := range call.Assigns {
			at = t.assign(assignment, at)
		}
		return at.goesOn()
	}
	words := t.fields(call.Args, at)
	var settings []string
	for _, assignment := range call.Assigns {
		settings = append(settings, assignment.Name.Value+"="+t.assigned(assignment, at))
	}
	step := Step{Text: t.text(call), Variables: t.exposed}
	t.exposed = nil
	if len(words) == 0 {
		// With no command left, the settings are plain assignments.
		t.steps = append(t.steps, Step{Kind: Unclear, Text: step.Text, Variables: step.Variables})
		return at.goesOn()
	}
	if onlyTestsPresence(words, step.Text) {
		step.Variables = nil
	}
	return t.run(step, words, settings, at, input)
}

// onlyTestsPresence reports whether a command only asks if a variable is empty, which shows nothing of it.
func onlyTestsPresence(words []string, text string) bool {
	isTest := words[0] == "test" && len(words) == 3 || words[0] == "[" && len(words) == 4
	return isTest && (words[1] == "-n" || words[1] == "-z") && !strings.ContainsAny(text, "#%/")
}

// run follows one command in one folder.
func (t *tracer) run(step Step, words, settings []string, at state, input command.Stream) outcome {
	if !t.enter() {
		return at.goesOn()
	}
	defer t.leave()
	for _, setting := range settings {
		if !command.IsInertFor(words, setting) {
			step.Settings = append(step.Settings, setting)
		}
	}
	step.Piped = input.Piped
	downloads := t.downloads
	result, isBuiltin := t.builtin(&step, words, settings, at, input)
	if isBuiltin {
		step.Plain, step.Bare, step.Dir = words, words, at.dirs[0].real
	} else {
		step.Effect = command.Describe(command.Call{
			Words: words, Dir: at.dirs[0].real, Input: input, Lists: &t.lists, AfterGit: t.afterGit, AfterIgnore: t.afterIgnore,
		})
		result = t.startInner(&step, words[0], settings, at)
		t.noteChanges(step)
	}
	if runsDownload(step, downloads) {
		step.Danger = command.RemoteCode
	}
	t.steps = append(t.steps, step)
	return result
}

// startInner follows the commands that a command starts.
func (t *tracer) startInner(step *Step, program string, settings []string, at state) outcome {
	result := outcome{at, at, step.Output}
	step.Steps = t.collect(func() {
		for _, inner := range step.Inner {
			within := at
			if dir := command.Enter(step.Dir, inner.Dir); dir != at.dirs[0].real {
				within = at.in(folder{shown: dir, real: dir})
			}
			var ran outcome
			if inner.Script != nil {
				step.Script = inner.Script.Text
				ran = t.script(*inner.Script, t.childShell(within, settings, inner.Script.Params), inner.Input)
			} else {
				text := word.Show(strings.Join(slices.Concat(inner.Env, slices.Compact(slices.Clone(inner.Words))), " "))
				ran = t.run(Step{Text: text}, inner.Words, slices.Concat(settings, inner.Env), within, inner.Input)
			}
			if step.Wraps {
				result.output = ran.output
			} else if step.Repeats {
				result.output.Lines = ran.output.Lines
			}
			result.output.Fetched = result.output.Fetched || ran.output.Fetched
			if program == "command" || program == "builtin" {
				result.ok, result.failed = ran.ok, ran.failed
			}
		}
	})
	return result
}

// childShell is the state in which a new shell starts.
func (t *tracer) childShell(at state, settings, params []string) state {
	at.vars = map[string]string{"HOME": at.vars["HOME"]}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		at.vars[name] = value
	}
	for i, param := range params[:min(len(params), len("0123456789"))] {
		at.vars[string(rune('0'+i))] = quoted(param)
	}
	if len(params) > 1 {
		at.vars["@"] = t.oneOf(params[1:])
	}
	return at
}

func (t *tracer) noteChanges(step Step) {
	t.afterGit = t.afterGit || step.Bare[0] == "git" && !step.Harmless
	t.noteWrites(step.Text, step.Files)
	t.noteNewLinks(step.Text, step.Effect)
	t.afterRemoval = t.afterRemoval || among(step.Bare[0], "rmdir", "chmod") || slices.ContainsFunc(step.Files, func(file command.Access) bool {
		return file.Use == command.Remove || file.Use == command.Move
	})
}

// noteNewLinks finds the use of a link that the script makes itself, and that the disk cannot show yet.
func (t *tracer) noteNewLinks(text string, effect command.Effect) {
	reaches := func(name string, walks bool) bool {
		name = disk.Abs(effect.Dir, name)
		return slices.ContainsFunc(t.links, func(link string) bool { return paths.Within(link, name) || walks && paths.Within(name, link) })
	}
	if t.links != nil && (slices.ContainsFunc(effect.Files, func(file command.Access) bool { return reaches(file.Path, false) }) ||
		slices.ContainsFunc(effect.Searches, func(search command.Search) bool {
			return slices.ContainsFunc(search.Roots, func(root string) bool { return reaches(root, search.Walk.Follow) })
		})) {
		t.note(Unclear, text)
	}
	for _, file := range effect.Files {
		if file.Use == command.Write && len(effect.Bare) > 0 && effect.Bare[0] == "ln" {
			t.links = append(t.links, disk.Abs(effect.Dir, file.Path))
		}
	}
}

// noteWrites looks for files that would change the meaning of another part of the same script, which
// is judged against the disk as it is now: a name that a glob turns into an option, the mark of a
// repository, and the lists of ignored files. zsh reads ">!" as one operator.
func (t *tracer) noteWrites(text string, files []command.Access) {
	for _, file := range files {
		name := path.Base(file.Path)
		switch {
		case file.Use != command.Write:
		case name[0] == '-', name[0] == '!', strings.EqualFold(name, "HEAD") && strings.Contains(text, ">"):
			t.note(Unclear, text)
		case strings.HasSuffix(name, "ignore"):
			t.afterIgnore = true
		}
	}
}

func among(name string, names ...string) bool { return slices.Contains(names, name) }

// runsDownload reports whether a command runs code that the script has fetched, by way of a
// substitution or of a file.
func runsDownload(step Step, downloads []string) bool {
	if len(downloads) == 0 {
		return false
	}
	code := step.Bare[0]
	if command.IsInterpreter(code) {
		at := slices.IndexFunc(step.Bare[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		if at < 0 {
			return false
		}
		code = step.Bare[1+at]
	} else if word.Known(code) && !strings.Contains(step.Plain[0], "/") {
		return false
	}
	if word.IsOpen(code) || code == substitutedFile {
		return true
	}
	return slices.ContainsFunc(downloads, func(download string) bool {
		words := strings.FieldsFunc(download, func(r rune) bool { return strings.ContainsRune(" \t\n\"'>;&|=?", r) })
		return slices.ContainsFunc(words, func(w string) bool { return path.Base(w) == path.Base(code) })
	})
}
