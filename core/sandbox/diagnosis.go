package sandbox

import (
	"cmp"
	_ "embed"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
)

// appArmorProfile is also what the Debian package installs.
//
//go:embed veglia.apparmor
var appArmorProfile string

const packagedProgram = "/usr/bin/veglia"

// linuxHost tells from a machine's files why it has no namespaces.
type linuxHost struct {
	root   fs.FS
	env    environ.List
	isRoot bool
}

// whyNoNamespaces gives the likeliest cause of the self-test's error, with its fix.
func (h linuxHost) whyNoNamespaces(failure error) core.Phrase {
	setting, value := h.switchedOff()
	unit, options := h.restrictedUnit()
	var cause core.Phrase
	switch {
	case setting != "":
		cause = core.Say("level.sysctl").With("Name", setting).With("Value", value)
	case h.has("proc/self/ns") && !h.has("proc/self/ns/user"):
		cause = core.Say("level.kernel")
	case h.has("run/.containerenv"):
		cause = core.Say("level.podman")
	case h.has(".dockerenv") || h.env.Get("KUBERNETES_SERVICE_HOST") != "":
		cause = core.Say("level.docker")
	case !h.isRoot && h.sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1" &&
		!strings.HasPrefix(h.read("proc/self/attr/current"), "veglia "):
		cause = core.Say("level.apparmor").With("Profile", profileFor(cmp.Or(installedProgram(), packagedProgram)))
	case unit != "":
		cause = core.Say("level.systemd").With("Unit", unit).With("Options", options)
	default:
		cause = core.Say("level.unknown")
	}
	return cause.Because(failure)
}

// switchedOff gives a setting that forbids namespaces, and a value that allows them.
func (h linuxHost) switchedOff() (name, value string) {
	if name := "kernel.unprivileged_userns_clone"; !h.isRoot && h.sysctl(name) == "0" {
		return name, "1"
	}
	for _, kind := range []string{"user", "mnt", "pid", "ipc", "net"} {
		if name := "user.max_" + kind + "_namespaces"; h.sysctl(name) == "0" {
			return name, "15000"
		}
	}
	return "", ""
}

// restrictedUnit names the systemd service that this process is, if that filters its calls or covers parts of /proc.
// The options are those with which systemctl finds it.
func (h linuxHost) restrictedUnit() (unit, options string) {
	group := regexp.MustCompile(`(?m)^0::.*\.service$`).FindString(h.read("proc/self/cgroup"))
	isRestricted := strings.Contains(h.read("proc/self/status"), "\nSeccomp:\t2") ||
		regexp.MustCompile(` /proc/(sys|kmsg|kallsyms|sys/kernel/hostname) `).MatchString(h.read("proc/self/mountinfo"))
	if group == "" || !isRestricted {
		return "", ""
	}
	if strings.Contains(group, "/user@") {
		options = " --user"
	}
	return path.Base(group), options
}

func (h linuxHost) has(name string) bool {
	_, err := fs.Stat(h.root, name)
	return err == nil
}

// read gives "" for a file that this system lacks.
func (h linuxHost) read(name string) string {
	text, _ := fs.ReadFile(h.root, name)
	return strings.TrimSpace(string(text))
}

func (h linuxHost) sysctl(name string) string {
	return h.read("proc/sys/" + strings.ReplaceAll(name, ".", "/"))
}

// profileFor gives the AppArmor profile of a program as one word of a shell.
func profileFor(program string) string {
	_, profile, _ := strings.Cut(appArmorProfile, "\n")
	program = regexp.MustCompile(`[][*?{}^"\\]`).ReplaceAllString(program, `\$0`)
	profile = strings.Replace(strings.Join(strings.Fields(profile), " "), packagedProgram, program, 1)
	// Only a zero byte cannot be quoted, and no path has one.
	quoted, _ := syntax.Quote(profile, syntax.LangBash)
	return quoted
}
