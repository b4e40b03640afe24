package literal

import (
	"slices"
	"strings"
)

// WithoutOldLines keeps the shape of a unified diff, and the text only of what it adds. Other lines have the
// placeholder.
func WithoutOldLines(diff, placeholder string) string {
	lines := slices.Collect(strings.Lines(diff))
	for i, line := range lines {
		namesFile := strings.HasPrefix(line, "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ ")
		switch {
		case namesFile || line[0] == '+':
		case strings.HasPrefix(line, "@@"):
			ranges, _, _ := strings.Cut(strings.TrimSpace(line[2:]), "@@")
			lines[i] = "@@ " + strings.TrimSpace(ranges) + " @@\n"
		case line[0] == '-':
			lines[i] = "-" + placeholder + "\n"
		default:
			lines[i] = " " + placeholder + "\n"
		}
	}
	return strings.Join(lines, "")
}
