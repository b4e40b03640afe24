package outgoing

import (
	"slices"
	"strconv"
	"strings"
)

// AddUncommitted adds to files the lines that the index and the tracked files have, and HEAD lacks. Its keys start at
// the top of the repository.
func AddUncommitted(ask Git, files map[string][]byte) error {
	if err := addLines(ask, files, nil, "diff-index", "--cached", "HEAD"); err != nil {
		return err
	}
	return addLines(ask, files, nil, "diff-files")
}

// addLines adds to files the lines that each gains in the patch of a git command.
func addLines(ask Git, files map[string][]byte, input []string, command ...string) error {
	args := slices.Insert(slices.Clone(command), 1, "--patch", "--unified=0", "--no-ext-diff", "--no-textconv")
	// Without --text, an attribute such as -diff hides a file. With it, binary files can make the patch too large.
	patch, err := ask(input, slices.Insert(slices.Clone(args), 1, "--text")...)
	if err != nil {
		patch, err = ask(input, args...)
	}
	// mark begins an added line, and is empty in a file's header. For a merge it has one + for each parent.
	var name, mark string
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff "):
			mark = ""
		case strings.HasPrefix(line, "@@"):
			ats, _, _ := strings.Cut(line, " ")
			mark = strings.Repeat("+", len(ats)-1)
		case mark == "" && strings.HasPrefix(line, "+++ "):
			name = strings.TrimRight(line[len("+++ "):], "\t\n")
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			name = strings.TrimPrefix(name, "b/")
		case mark != "" && strings.HasPrefix(line, mark):
			files[name] = append(files[name], line[len(mark):]...)
		}
	}
	return err
}
