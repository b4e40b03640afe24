package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

// File is a path whose symbolic links have been followed.
type File struct {
	// Real is where it leads, whether or not anything is there.
	Real string
	// Aliases are its other absolute paths: as it was written, and after each link on the way.
	Aliases []string
	// Links are the real paths of the symbolic links on the way.
	Links         []string
	Exists, IsDir bool
}

// Resolve follows name from dir, a real path, as the system would: ".." after a link leaves the
// link's target, and a dangling link leads to where a write would land.
func Resolve(dir, name string) File { return Copy{}.Resolve(dir, name) }

// Resolve is the function Resolve in a box that has the links of Readlink.
func (c Copy) Resolve(dir, name string) File {
	file := File{Real: dir, Exists: true, IsDir: true}
	rest := file.enter(name)
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(file.Real, part)
		if part == "" || part == "." || part == ".." {
			file.Real = next
			continue
		}
		if isPerProcess(next) {
			return File{Real: strings.TrimRight(next+"/"+rest, "/"), Aliases: file.Aliases}
		}
		if target, isLink := c.Readlink(next); isLink && links < maxLinks {
			// The path so far is no alias: beside the copy it would count as one of Veglia's own files.
			links++
			file.Links = append(file.Links, next)
			rest = file.enter(target) + "/" + rest
			continue
		}
		info, err := os.Lstat(next)
		file.Exists, file.IsDir = err == nil, err == nil && info.IsDir()
		if err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && links < maxLinks {
			if target, err := os.Readlink(next); err == nil {
				links++
				file.Aliases = append(file.Aliases, filepath.Join(next, rest))
				file.Links = append(file.Links, next)
				file.IsDir = true
				rest = file.enter(target) + "/" + rest
				continue
			}
		}
		file.Real = next
	}
	return file
}

// enter moves to the root if name is absolute, and returns what is left to follow.
func (f *File) enter(name string) string {
	volume := filepath.VolumeName(name)
	name = filepath.ToSlash(name[len(volume):])
	if strings.HasPrefix(name, "/") {
		if volume == "" {
			volume = filepath.VolumeName(f.Real)
		}
		f.Real = volume + separator
	}
	return name
}

// isPerProcess reports whether a path is a link whose target depends on the process that opens it. Following it here
// would give our own files and not the agent's, so Resolve stops there.
func isPerProcess(name string) bool {
	switch name {
	case "/proc/self", "/proc/thread-self", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr":
		return true
	}
	return false
}

// Real is where an absolute path leads.
func Real(name string) string { return Resolve(separator, name).Real }

// Abs joins name to dir unless it is absolute. It follows no link.
func Abs(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// ReadSmall gives the text of a regular file of at most 1 MiB. For any other file, or on an error, it gives "".
func ReadSmall(name string) string {
	const small = 1 << 20
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > small {
		return ""
	}
	text, _ := os.ReadFile(name)
	return string(text)
}
