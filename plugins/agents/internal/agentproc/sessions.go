package agentproc

import (
	"io/fs"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

var sessionID = core.LazyRegexp(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// SessionIn gives the id of the conversation that a file of Claude Code's or Codex's is named after, or "".
func SessionIn(name string) string { return sessionID().FindString(name) }

// IsSessionID reports whether a text is a whole id and nothing else. A run can have written any other.
func IsSessionID(text string) bool { return text != "" && SessionIn(text) == text }

// UnusedSessions gives those of some ids that are whole, and that name no file below a folder which has changed after
// an instant.
func UnusedSessions(sessions []string, home fs.FS, folder string, since time.Time) []string {
	sessions = slices.DeleteFunc(slices.Clone(sessions), func(session string) bool { return !IsSessionID(session) })
	if info, err := fs.Stat(home, folder); err != nil || !info.IsDir() {
		return sessions
	}
	// Whoever removes the files reports a folder that cannot be read.
	_ = fs.WalkDir(home, folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		if at := slices.Index(sessions, SessionIn(entry.Name())); at >= 0 {
			if info, err := entry.Info(); err == nil && info.ModTime().After(since) {
				sessions = slices.Delete(sessions, at, at+1)
			}
		}
		return nil
	})
	return sessions
}
