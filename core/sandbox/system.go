package sandbox

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
)

// systemPaths hold programs, libraries and their settings. /etc/resolv.conf is often a link into /run.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix", "/gnu", "/snap",
	"/etc/resolv.conf", "/run/current-system",
}

func showSystem(l *layout) {
	for _, path := range systemPaths {
		l.show(box.ReadOnly, path)
	}
}

// showCommon shows what every box of a run can read, whatever its rules.
func showCommon(l *layout, owner owner, setup core.AgentSetup) {
	showSystem(l)
	showToolchains(l, owner)
	showCertificates(l, owner)
	for _, skills := range setup.Skills {
		l.show(box.ReadOnly, skills)
	}
}
