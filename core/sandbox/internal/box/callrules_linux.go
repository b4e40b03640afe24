package box

import (
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// These rules add to Landlock what it cannot do, or not yet on older kernels.

// olderCall is a call that does what a newer one does, and gives that one's arguments.
type olderCall struct {
	newer     uint32
	arguments func(a [6]uint64) [6]uint64
}

// amd64Open is the number of open, which has no folder among its arguments.
const amd64Open = 2

// olderCalls are those about files, by processor and number. A processor that is missing here has no files level.
var olderCalls = map[string]map[uint32]olderCall{
	"riscv64": {},
	"arm64":   {38: renameAt},
	"amd64": {
		amd64Open: {unix.SYS_OPENAT, inCwd}, 83: {unix.SYS_MKDIRAT, inCwd}, 133: {unix.SYS_MKNODAT, inCwd},
		264: renameAt,
		82:  {unix.SYS_RENAMEAT2, bothInCwd}, 86: {unix.SYS_LINKAT, bothInCwd},
		84: {unix.SYS_UNLINKAT, func(a [6]uint64) [6]uint64 { return [6]uint64{atCwd, a[0], unix.AT_REMOVEDIR} }},
		87: {unix.SYS_UNLINKAT, func(a [6]uint64) [6]uint64 { return [6]uint64{atCwd, a[0]} }},
		88: {unix.SYS_SYMLINKAT, func(a [6]uint64) [6]uint64 { return [6]uint64{a[0], atCwd, a[1]} }},
		85: {unix.SYS_OPENAT, func(a [6]uint64) [6]uint64 {
			return [6]uint64{atCwd, a[0], unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC, a[1]}
		}},
	},
}

var renameAt = olderCall{unix.SYS_RENAMEAT2, func(a [6]uint64) [6]uint64 { return [6]uint64{a[0], a[1], a[2], a[3]} }}

func inCwd(a [6]uint64) [6]uint64 { return [6]uint64{atCwd, a[0], a[1], a[2]} }

func bothInCwd(a [6]uint64) [6]uint64 { return [6]uint64{atCwd, a[0], atCwd, a[1]} }

// fileRules hand the supervisor every call that could change a file by its path and, with reading, read one.
func fileRules(reading bool) []callRule {
	const allow, newListener, openTreeAttr = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, 467
	rules := slices.Concat(
		onOpen(allow, unix.O_PATH, unix.O_PATH), onOpen(allow, unix.O_DIRECTORY|unix.O_CREAT, unix.O_DIRECTORY),
		[]callRule{
			// Its flags are in memory, where a filter cannot look. Programs fall back on openat.
			onCall(unix.SYS_OPENAT2, failWith(unix.ENOSYS)),
			// These would give a file another path.
			onCall(unix.SYS_OPEN_TREE, failWith(unix.EPERM)), onCall(openTreeAttr, failWith(unix.EPERM)),
			// A program that killed the supervisor could otherwise take its place, and let every call go on.
			onCall(unix.SYS_SECCOMP, failWith(unix.EBUSY), argumentTest{1, newListener, newListener}),
			// The supervisor could no longer read the paths of a program that did this.
			onCall(unix.SYS_PRCTL, failWith(0), argumentIs(0, unix.PR_SET_DUMPABLE)),
		})
	if !reading {
		rules = append(rules, onOpen(allow, unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC, unix.O_RDONLY)...)
	}
	numbers := slices.AppendSeq([]uint32{unix.SYS_OPENAT}, maps.Keys(changingCalls))
	for _, number := range slices.AppendSeq(numbers, maps.Keys(olderCalls[runtime.GOARCH])) {
		rules = append(rules, onCall(number, unix.SECCOMP_RET_USER_NOTIF))
	}
	return rules
}

// truncationRules leave only the ways to shorten a file that need it open for writing.
func truncationRules() []callRule {
	const mask = unix.O_TRUNC | unix.O_ACCMODE
	refuse := failWith(unix.EACCES)
	return slices.Concat(
		[]callRule{onCall(unix.SYS_TRUNCATE, refuse), onCall(unix.SYS_OPENAT2, failWith(unix.ENOSYS))},
		onOpen(refuse, mask, unix.O_TRUNC|unix.O_RDONLY), onOpen(refuse, mask, mask))
}

// onOpen gives a rule for each call that opens a file, which applies if the flags in mask equal value.
func onOpen(action, mask, value uint32) []callRule {
	rules := []callRule{onCall(unix.SYS_OPENAT, action, argumentTest{2, mask, value})}
	if runtime.GOARCH == "amd64" {
		rules = append(rules, onCall(amd64Open, action, argumentTest{1, mask, value}))
	}
	return rules
}

// unixSocketRules refuse Unix sockets, through which the desktop's bus would start any program. A pair that is
// connected for good is harmless. The shims get their connection from the supervisor.
func unixSocketRules(hasShims bool) (rules []callRule) {
	const kindBits = 0xf
	if hasShims {
		rules = append(rules, onCall(unix.SYS_SOCKET, unix.SECCOMP_RET_USER_NOTIF,
			argumentIs(0, unix.AF_UNIX), argumentIs(2, wire.ToDaemon)))
	}
	return append(rules, refuseSockets(unix.AF_UNIX),
		onCall(unix.SYS_SOCKETPAIR, unix.SECCOMP_RET_ALLOW, argumentTest{1, kindBits, unix.SOCK_STREAM}),
		onCall(unix.SYS_SOCKETPAIR, unix.SECCOMP_RET_ALLOW, argumentTest{1, kindBits, unix.SOCK_SEQPACKET}),
		onCall(unix.SYS_SOCKETPAIR, failWith(unix.EAFNOSUPPORT)))
}
