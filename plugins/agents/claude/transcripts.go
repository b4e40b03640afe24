package claude

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

// projectsFolder is the part of the config folder that has a folder of transcripts for each project.
const projectsFolder = "projects"

func hasTranscript(userDir, session string) bool {
	if !agentproc.IsSessionID(session) {
		return false
	}
	found, _ := fs.Glob(os.DirFS(userDir), projectsFolder+"/*/"+session+".jsonl") // The pattern is well formed.
	return len(found) > 0
}

// forget removes what Claude Code has kept of some sessions. It names each such file or folder after the session, and
// keeps it either in a project's folder or in one for its kind, such as file-history, session-env, todos or debug.
//
// A run could write both the ids and the config folder. So only a whole id matches, and no link leads out.
func forget(userDir string, sessions []string, unusedSince time.Time) error {
	root, err := os.OpenRoot(userDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot remove Claude Code's transcripts: %w", err)
	}
	defer root.Close()
	sessions = agentproc.UnusedSessions(sessions, root.FS(), projectsFolder, unusedSince)

	kinds, problems := subfolders(root, ".")
	for _, kind := range kinds {
		if kind != "plugins" && !slices.Contains(ownersTexts, kind) {
			_, err := removeSessions(root, kind, sessions)
			problems = errors.Join(problems, err)
		}
	}
	projects, err := subfolders(root, projectsFolder)
	problems = errors.Join(problems, err)
	for _, project := range projects {
		removed, err := removeSessions(root, project, sessions)
		problems = errors.Join(problems, err)
		if removed {
			removeIfUnused(root, project)
		}
	}
	if problems != nil {
		return fmt.Errorf("cannot remove all of Claude Code's transcripts in %s: %w", userDir, problems)
	}
	return nil
}

// subfolders lists the paths of the folders in a folder, without links. A missing folder has none.
func subfolders(root *os.Root, folder string) (paths []string, err error) {
	entries, err := entriesOf(root, folder)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, path.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

func entriesOf(root *os.Root, folder string) ([]fs.DirEntry, error) {
	// Opening a named pipe would block.
	info, err := root.Stat(folder)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	return fs.ReadDir(root.FS(), folder)
}

// removeSessions removes the entries of a folder whose names hold one of the ids, and reports whether it had any.
func removeSessions(root *os.Root, folder string, sessions []string) (found bool, problems error) {
	entries, problems := entriesOf(root, folder)
	for _, entry := range entries {
		if id := agentproc.SessionIn(entry.Name()); id != "" && slices.Contains(sessions, id) {
			found = true
			problems = errors.Join(problems, root.RemoveAll(path.Join(folder, entry.Name())))
		}
	}
	return found, problems
}

// removeIfUnused removes a project's folder that is empty, or has only an empty folder for memories.
func removeIfUnused(root *os.Root, project string) {
	// Remove fails on a folder that is not empty, which is then meant to stay.
	entries, _ := entriesOf(root, project)
	if len(entries) == 1 && entries[0].Name() == "memory" && entries[0].IsDir() {
		_ = root.Remove(path.Join(project, "memory"))
	}
	_ = root.Remove(project)
}
