package sandbox

import (
	"runtime"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
)

// systemPaths hold programs, libraries and their settings. /etc/resolv.conf is often a link into /run.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix", "/gnu", "/snap",
	"/etc/resolv.conf", "/run/current-system",
}

// macPaths are shown as well on macOS. The compilers are inside Xcode, and the links under /var lead to them.
var macPaths = []string{
	"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple", "/Library/Developer",
	"/Library/Frameworks", "/Library/Java", "/Library/Perl", "/Library/Python", "/Library/Ruby", "/Library/Preferences",
	"/Applications", "/var/db/dyld", "/var/db/mds", "/var/db/timezone", "/var/db/xcode_select_link", "/var/select",
}

func showSystem(l *layout) {
	shown := systemPaths
	if runtime.GOOS == "darwin" {
		shown = slices.Concat(shown, macPaths)
	}
	for _, path := range shown {
		l.show(box.ReadOnly, path)
	}
}

// showCommon shows what every box of a run can read, whatever its rules. named are the job's folder and what its
// rules show.
func showCommon(l *layout, owner owner, setup core.AgentSetup, named ...string) {
	showSystem(l)
	toolchains := findToolchains(l, owner)
	l.guardAll(box.Hidden, otherProjects(owner.jobFolders, resolveAll(toolchains), resolveAll(named)))
	for _, path := range toolchains {
		l.show(box.ReadOnly, path)
	}
	showCertificates(l, owner)
	showSkills(l, setup)
}
