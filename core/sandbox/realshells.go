package sandbox

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
)

// cover keeps the agent from starting a real shell or git. With mounts the shim takes the program's place. Without,
// the agent finds the shim through PATH and SHELL, and the program cannot be started, so a wrong setting fails closed.
func (s *sandbox) cover(path string) {
	cover := box.Mount{Kind: box.ReadOnly, Path: path, Source: s.self, Guard: true, Watch: true}
	if !s.method.HasMounts() {
		resolved, _ := resolve(path)
		// BusyBox is the shell and every other program too.
		if slices.Contains(s.neededShells(), resolved) || filepath.Base(resolved) == "busybox" {
			return
		}
		cover = box.Mount{Kind: box.ReadOnly, Path: resolved, Guard: true, NoExec: true}
	}
	s.agentLayout.mounts = append(s.agentLayout.mounts, cover)
}

// neededShells are the real paths of the shells that the agent starts by their full path before it can work: that in
// the first line of its own program, and the one that runs its login helpers.
func (s *sandbox) neededShells() (needed []string) {
	var named []string
	if len(s.spec.Setup.Helpers) > 0 {
		named = append(named, "/bin/sh")
	}
	for _, program := range s.agentPrograms() {
		named = append(named, interpreterOf(program))
	}
	for _, path := range named {
		if path != "" {
			resolved, _ := resolve(path)
			needed = append(needed, resolved, realShell(resolved))
		}
	}
	return needed
}

// interpreterOf gives the program that a script names in its first line, or "".
func interpreterOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
		return ""
	}
	script, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer script.Close()
	// A line that is cut short still has its first word.
	line, _ := bufio.NewReader(io.LimitReader(script, 256)).ReadString('\n')
	line, isScript := strings.CutPrefix(line, "#!")
	if words := strings.Fields(line); isScript && len(words) > 0 {
		return words[0]
	}
	return ""
}

// realShell gives the program that does a shell's work. On macOS /bin/sh only starts /bin/bash.
func realShell(path string) string {
	if runtime.GOOS == "darwin" && path == "/bin/sh" {
		return "/bin/bash"
	}
	return path
}

// keepReal gives a function that says where the agent box can start a program that is covered.
func (s *sandbox) keepReal(name, program string) (find func() (string, error), _ error) {
	kept := "real-" + name
	resolved, _ := resolve(program)
	if !s.method.HasMounts() {
		// Few agents need one, so the copy is made on demand.
		return func() (string, error) { return s.agentShims.shown(kept), s.copyOnce(realShell(resolved), kept) }, nil
	}
	s.agentLayout.put(box.ReadOnly, s.agentShims.shown(kept), resolved)
	return func() (string, error) { return s.agentShims.shown(kept), nil }, s.agentShims.write(kept, "")
}

func (s *sandbox) copyOnce(program, name string) error {
	s.copying.Lock()
	defer s.copying.Unlock()
	if _, err := os.Stat(s.agentShims.shown(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	return os.WriteFile(s.agentShims.shown(name), content, 0o700)
}
