package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/toolchain"
	"github.com/veglia-bot/veglia/core/system/paths"
)

func (o owner) tools() toolchain.Owner { return toolchain.Owner{Home: o.home, Env: o.env} }

// findToolchains lists the files and folders of the owner's compilers and interpreters.
func findToolchains(l *layout, owner owner) []string {
	found := owner.tools().Programs(func(path string) bool {
		resolved, links := resolve(path)
		return l.isRunWritable(resolved) || l.anyPlanted(links)
	})
	for _, place := range owner.tools().Managed() {
		found = append(found, place.Actual)
	}
	// A folder comes before what is in it, which then needs no mount of its own.
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// withOwnGoPrograms lets go install work where the owner's programs, which are read-only, take its usual folder.
func (s *sandbox) withOwnGoPrograms(env environ.List) environ.List {
	if !showsMachine(s.commandLayout.deciding(filepath.Join(s.owner.home, "go", "bin"))) {
		return env
	}
	own := filepath.Join(s.owner.home, "go", "own-bin")
	return env.With("GOBIN="+own, "PATH="+s.seen(own)+":"+env.Get("PATH"))
}

// cleanSystemSettings takes the credentials out of the settings that package managers have for the whole machine.
func (s *sandbox) cleanSystemSettings() error {
	for i, path := range toolchain.SystemSettings {
		resolved, _ := resolve(path)
		if !paths.ExistsItself(resolved) || s.isNamedByRule(resolved) {
			continue
		}
		clean, text := s.own("settings-"+strconv.Itoa(i)), toolchain.CleanSettings(path)
		if before, err := os.ReadFile(path); err == nil && string(before) == text {
			continue
		}
		if err := os.WriteFile(clean, []byte(text), 0o600); err != nil {
			return err
		}
		s.commandLayout.replace(resolved, clean)
	}
	return nil
}

// isNamedByRule reports whether an allow rule names this very file. A wide rule does so only if the file holds no
// credential, since the policy hides it otherwise.
func (s *sandbox) isNamedByRule(path string) bool {
	return slices.Contains(s.spec.Reach.Read, path) || slices.Contains(s.spec.Reach.Write, path)
}

// namedSettings lists the owner's settings files that the run gets as they are.
func (s *sandbox) namedSettings() (named []string) {
	for _, file := range s.owner.tools().Settings() {
		if s.isNamedByRule(file.Actual) {
			named = append(named, file.Actual)
		}
	}
	return named
}

// fillHome gives a new home folder the owner's settings without their credentials, and leads each tool from its usual
// place to where the owner has it.
func (s *sandbox) fillHome(home string) error {
	write := func(usual, text string) error {
		return createIn(home, usual, func(path string) error { return os.WriteFile(path, []byte(text), 0o600) })
	}
	if err := write(toolchain.OwnSettings()); err != nil {
		return err
	}
	linked := s.owner.tools().Managed()
	work := layout{runWritable: resolveAll(s.workPaths())}
	for _, file := range s.owner.tools().Settings() {
		if _, links := resolve(file.Actual); work.anyPlanted(links) {
			continue
		}
		if s.isNamedByRule(file.Actual) {
			linked = append(linked, file)
		} else if err := write(file.Usual, toolchain.CleanSettings(file.Actual)); err != nil {
			return err
		}
	}
	for _, place := range linked {
		if _, err := os.Lstat(filepath.Join(s.owner.home, place.Usual)); err == nil {
			// The layout shows the owner's there.
			continue
		}
		link := func(path string) error { return os.Symlink(place.Actual, path) }
		if err := createIn(home, place.Usual, link); err != nil {
			return err
		}
	}
	return nil
}

// createIn makes the folders on the way to a file in a folder that no run has had yet.
func createIn(folder, name string, create func(path string) error) error {
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return create(path)
}
