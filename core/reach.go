package core

import (
	"slices"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// Reach is what a run's rules add to its sandbox, and take from it. All paths are absolute.
type Reach struct {
	// Read and Write are the files and folders that commands may use, besides the job's folder.
	Read, Write []string
	// Hidden are real paths that cannot be read, and Frozen those that cannot be changed, though they may be inside
	// something that can. A longer path in Read or Write is an exception to them.
	Hidden, Frozen []string
	// ReadOnly says that the job's folder cannot be changed either, except for what Write names in it.
	ReadOnly bool
	// StandIns has, for some Hidden files that git tracks, the content that git has for them. Commands see that in
	// place of the file, so that git keeps working.
	StandIns map[string][]byte
}

// Access is what a run's commands can do with a path.
type Access int

// Each access permits more than the one before.
const (
	// Hidden is a path that is covered, whether or not the folder above it is shown.
	Hidden Access = iota
	NotShown
	Readable
	Writable
)

// Access gives the access to a real path, for a job that works in dir. What every sandbox shows is NotShown here.
func (r Reach) Access(dir, path string) Access {
	inJob := longestAbove([]string{dir}, path)
	writable := longestAbove(r.Write, path)
	shown := max(inJob, writable, longestAbove(r.Read, path))
	if !r.ReadOnly {
		writable = max(writable, inJob)
	}
	switch hidden := longestAbove(r.Hidden, path); {
	case hidden > 0 && hidden >= shown:
		return Hidden
	case shown == 0:
		return NotShown
	case writable <= max(hidden, longestAbove(r.Frozen, path)), r.ReadOnly && writable <= inJob:
		return Readable
	}
	return Writable
}

// longestAbove gives the length of the longest of the places that a path is within, or 0.
func longestAbove(places []string, path string) (length int) {
	for _, place := range places {
		if len(place) > length && paths.Within(place, path) {
			length = len(place)
		}
	}
	return length
}

// Narrowed gives what both reaches allow, for a job that works in dir. A child's is narrowed by each of its ancestors'.
func (r Reach) Narrowed(dir string, other Reach) Reach {
	both := Reach{
		Hidden:   Unique(slices.Concat(r.Hidden, other.Hidden)),
		Frozen:   Unique(slices.Concat(r.Frozen, other.Frozen)),
		ReadOnly: r.ReadOnly || other.ReadOnly,
		StandIns: map[string][]byte{},
	}
	for _, path := range Unique(slices.Concat(r.Read, r.Write, other.Read, other.Write)) {
		switch min(r.Access(dir, path), other.Access(dir, path)) {
		case Writable:
			both.Write = append(both.Write, path)
		case Readable:
			both.Read = append(both.Read, path)
		case Hidden, NotShown:
		}
	}
	for _, pair := range [][2]Reach{{r, other}, {other, r}} {
		for path, content := range pair[0].StandIns {
			if _, has := pair[1].StandIns[path]; has || pair[1].Access(dir, path) != Hidden {
				both.StandIns[path] = content
			}
		}
	}
	return both
}
