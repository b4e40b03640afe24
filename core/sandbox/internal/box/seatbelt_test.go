//go:build unix

package box

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rulesOf gives what a profile adds to the base, with each parameter's value in its place.
func rulesOf(t *testing.T, spec Spec) string {
	arguments := seatbeltArguments(spec, "/bin/veglia")
	require.Equal(t, "-p", arguments[0])
	assert.Equal(t, strings.Count(arguments[1], "("), strings.Count(arguments[1], ")"))
	values := map[string]string{}
	for i := 2; i < len(arguments); i += 2 {
		require.Equal(t, "-D", arguments[i])
		name, value, _ := strings.Cut(arguments[i+1], "=")
		values[`(param "`+name+`")`] = value
	}
	rules, hasBase := strings.CutPrefix(arguments[1], seatbeltBase)
	require.True(t, hasBase)
	return regexp.MustCompile(`\(param "\w+"\)`).ReplaceAllStringFunc(rules, func(parameter string) string {
		require.Contains(t, values, parameter)
		return values[parameter]
	})
}

func TestTheProfileOfACommandBox(t *testing.T) {
	assert.Equal(t, seatbeltLoopback+`(deny network-outbound (remote tcp "localhost:5432"))
(allow file-read* file-clone (subpath /app))
(allow process-exec (subpath /app))
(allow file-write* file-link (subpath /app))
(allow network-bind network-inbound (local unix-socket (subpath /app)))
(allow network-outbound (remote unix-socket (subpath /app)))
(deny file-read* file-clone (subpath /app/web/.env))
(deny process-exec (subpath /app/web/.env))
(deny file-write* file-link (subpath /app/web/.env))
(deny network-bind network-inbound (local unix-socket (subpath /app/web/.env)))
(deny network-outbound (remote unix-socket (subpath /app/web/.env)))
(deny file-write-unlink (literal /app/web))
(deny file-write-unlink (literal /app))
(allow file-read* process-exec (literal /bin/veglia))
(allow network-outbound (remote unix-socket (literal /shims/socket)))
`, rulesOf(t, Spec{
		Socket: "/shims/socket", ClosedPorts: []uint16{5432},
		Mounts: []Mount{{Kind: Hidden, Path: "/app/web/.env", Guard: true},
			{Kind: Writable, Path: "/app", Source: "/app"}},
	}))
}

func TestAGuardInAProfileAllowsNoMoreThanWhatItCovers(t *testing.T) {
	rules := rulesOf(t, Spec{Mounts: []Mount{
		{Kind: Writable, Path: "/app", NoExec: true}, {Kind: ReadOnly, Path: "/app/hooks", Guard: true},
		{Kind: ReadOnly, Path: "/app/config", Source: "/clean", Guard: true},
		{Kind: ReadOnly, Path: "/unshown", Guard: true}, {Kind: Writable, Path: "/shared", NoLinks: true},
	}})
	for _, rule := range []string{
		"(allow file-read* file-clone (subpath /app/hooks))", "(deny process-exec (subpath /app/hooks))",
		"(deny file-write* file-link (subpath /app/hooks))", "(deny file-read* file-clone (subpath /app/config))",
		"(deny file-read* file-clone (subpath /unshown))",
		"(deny file-write-create (require-all (subpath /shared) (require-not (vnode-type REGULAR-FILE))))",
	} {
		assert.Contains(t, rules, rule)
	}
}

func TestAProfileOpensAPrivateCopyAfterItHasClosedTheDataFolder(t *testing.T) {
	rules := rulesOf(t, Spec{Mounts: []Mount{
		{Kind: Writable, Path: "/me/data/copy"}, {Kind: ReadOnly, Path: "/me/data/mirror"},
		{Kind: Writable, Path: "/me"},
		{Kind: Hidden, Path: "/me/data", Guard: true}, {Kind: Hidden, Path: "/me/app", Guard: true},
	}})
	for _, rule := range []string{
		"(allow file-write* file-link (subpath /me))", "(deny file-write* file-link (subpath /me/app))",
		"(deny file-read* file-clone (subpath /me/data))", "(allow file-write* file-link (subpath /me/data/copy))",
		"(allow file-read* file-clone (subpath /me/data/mirror))",
		"(deny file-write* file-link (subpath /me/data/mirror))",
	} {
		var isNext bool
		_, rules, isNext = strings.Cut(rules, rule)
		require.True(t, isNext, rule)
	}
}

func TestOnlyTheAgentsProfileHasTheNetworkAndTheKeychain(t *testing.T) {
	for _, wide := range []string{`(remote ip "*:*")`, "com.apple.SecurityServer"} {
		assert.Contains(t, rulesOf(t, Spec{HostNetwork: true}), wide)
		assert.NotContains(t, seatbeltBase+rulesOf(t, Spec{}), wide)
	}
	assert.NotContains(t, seatbeltBase+rulesOf(t, Spec{Offline: true}), "network-")
}

func TestNoPathBecomesAPartOfAProfile(t *testing.T) {
	const path = "/app/\")) (allow default) ;\n%s"
	arguments := seatbeltArguments(Spec{Mounts: []Mount{{Kind: Writable, Path: path}}}, "/bin/veglia")
	assert.NotContains(t, arguments[1], "allow default")
	assert.Contains(t, arguments, "P0="+path)
}
