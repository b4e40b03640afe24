// Package hosttest lets a test binary run plugins as real processes, by being run again itself.
package hosttest

import (
	"os"
	"testing"

	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/plugins/host"
)

// Main is the body of TestMain. It serves one of the plugins when asked to, and else runs the tests.
func Main(m *testing.M, builtins host.Builtins) {
	host.ServeIfAsked(builtins)
	os.Exit(m.Run())
}

// New gives a host that is closed with the test. Its plugins get Environ.
func New(t testing.TB) *host.Host {
	t.Helper()
	plugins := host.New(config.NewLive(&config.Config{}), process.NewTracker(""), Environ(t))
	t.Cleanup(plugins.Close)
	return plugins
}

// Environ is an environment built from nothing but the PATH, with a fresh home folder. In it no
// daemon touches the machine's wake alarm or its sleep.
func Environ(t testing.TB) []string {
	t.Helper()
	home := t.TempDir()
	environ := []string{"HOME=" + home, "USERPROFILE=" + home, power.Switch + "=off"}
	for _, name := range []string{"PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC"} {
		if value, set := os.LookupEnv(name); set {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}
