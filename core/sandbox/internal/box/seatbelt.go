package box

import (
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase is what every box may do on macOS. Of two rules for one operation the later counts, but a rule that
// names an operation in full beats any that ends in a star. The default does not cover what is then denied by name, and
// another process's environment is closed only if both of its ways are.
const seatbeltBase = `(version 1)
(deny default)
(deny file-link file-clone)
(deny process-info*)
(allow process-info* signal (target same-sandbox))
(allow process-fork)
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow ipc-posix-shm* (ipc-posix-name-prefix "/psm_"))
(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple."))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd")
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership"))
(allow file-read-metadata file-map-executable)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write* file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl
  (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
`

// seatbeltLoopback lets commands reach the proxy and their own servers. Go checks certificates through trustd.
const seatbeltLoopback = `(allow network-bind network-inbound (local tcp "localhost:*"))
(allow network-outbound (remote tcp "localhost:*"))
(allow mach-lookup (global-name "com.apple.trustd.agent"))
`

// seatbeltHostNetwork lets an agent reach its service, and its login in the keychain.
const seatbeltHostNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (remote unix-socket (literal "/private/var/run/mDNSResponder")))
(allow system-socket)
(allow user-preference-read)
(allow mach-lookup
  (global-name "com.apple.cfprefsd.agent")
  (global-name "com.apple.cfprefsd.daemon")
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.securityd.xpc")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.trustd.agent"))
`

// profile is a profile of sandbox-exec that is being written. Paths are parameters, so that no name can be read as a
// part of it.
type profile struct {
	strings.Builder
	paths []string
}

// seatbeltArguments gives the options of sandbox-exec for a box whose first process is the program self.
func seatbeltArguments(spec Spec, self string) []string {
	var p profile
	p.WriteString(seatbeltBase)
	switch {
	case spec.HostNetwork:
		p.WriteString(seatbeltHostNetwork)
	case !spec.Offline:
		p.WriteString(seatbeltLoopback)
		for _, port := range spec.ClosedPorts {
			fmt.Fprintf(&p, "(deny network-outbound (remote tcp \"localhost:%d\"))\n", port)
		}
	}
	mounts := narrowed(spec.Mounts)
	for _, mount := range mounts {
		p.mount(mount)
	}
	// A rule follows a path, so nothing may be moved out from under one, and no link put in place of what one names.
	pinned := foldersToPin(mounts)
	for _, mount := range mounts {
		if mount.Kind == Writable {
			pinned = append(pinned, mount.Path)
		}
	}
	for _, path := range pinned {
		p.rule("deny file-write-unlink", "(literal %s)", path)
	}
	p.rule("allow file-read* process-exec", "(literal %s)", self)
	if spec.Socket != "" {
		p.rule("allow network-outbound", "(remote unix-socket (literal %s))", spec.Socket)
	}
	arguments := []string{"-p", p.String()}
	for i, path := range p.paths {
		arguments = append(arguments, "-D", fmt.Sprintf("P%d=%s", i, path))
	}
	return arguments
}

// mount decides every operation anew, so that nothing is left of the rules for the folders above.
func (p *profile) mount(mount Mount) {
	const below = "(subpath %s)"
	decide := func(isAllowed bool, operations, filter string) {
		verdict := "deny "
		if isAllowed {
			verdict = "allow "
		}
		p.rule(verdict+operations, filter, mount.Path)
	}
	isReadable, isWritable := !mount.isUnreadable(), mount.Kind == Writable
	decide(isReadable, "file-read* file-clone", below)
	decide(isReadable && !mount.NoExec, "process-exec", below)
	decide(isWritable, "file-write* file-link", below)
	decide(isWritable, "network-bind network-inbound", "(local unix-socket "+below+")")
	decide(isWritable, "network-outbound", "(remote unix-socket "+below+")")
	if isWritable && mount.NoLinks {
		// A folder that is moved there could have a link in it.
		decide(false, "file-write-create", "(require-all "+below+" (require-not (vnode-type REGULAR-FILE)))")
	}
}

// rule writes a rule whose filter has a %s for the path.
func (p *profile) rule(decision, filter, path string) {
	if !slices.Contains(p.paths, path) {
		p.paths = append(p.paths, path)
	}
	parameter := fmt.Sprintf(`(param "P%d")`, slices.Index(p.paths, path))
	fmt.Fprintf(p, "(%s %s)\n", decision, fmt.Sprintf(filter, parameter))
}
