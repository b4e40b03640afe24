package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/locales"
)

func TestTheSelfTestRefusesABoxThatHoldsNothing(t *testing.T) {
	data := t.TempDir()
	s := New(config.NewLive(&config.Config{DataDir: data}), process.NewTracker(data), nil)
	defer s.Close()
	if s.Support().Level == core.LevelNone {
		t.Skip("this machine has no sandbox")
	}
	assert.NoDirExists(t, s.folders.parent, "the test leaves no file")
	holdingNothing := func(t *trial, _ box.Spec) (*box.Box, error) { return t.outside, nil }
	err := s.selfTestWith(s.tested().method, holdingNothing)
	for _, leak := range []string{
		"the sandbox let a program read secret, ", "read project/link", "rename and read project/.env",
		"write project/settings/frozen", "connect to the socket socket", "read the environment of process",
	} {
		assert.ErrorContains(t, err, leak)
	}

	withoutGuards := func(t *trial, spec box.Spec) (*box.Box, error) {
		spec.Mounts = spec.Mounts[:len(spec.Mounts)-1]
		return t.outside.Nest(spec)
	}
	assert.EqualError(t, s.selfTestWith(s.tested().method, withoutGuards), "the sandbox let a program "+
		"write project/settings/frozen, rename project/settings/frozen, rename project/settings")
}

func TestALevelIsTestedAgainUntilItIsFullAndNeverFalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache levelCache
		get := func(onMachine core.SandboxLevel) core.SandboxLevel {
			return cache.get(func() testResult {
				return testResult{support: core.SandboxSupport{Level: onMachine}}
			}).support.Level
		}
		assert.Equal(t, core.LevelNone, get(core.LevelNone))
		assert.Equal(t, core.LevelNone, get(core.LevelFiles), "too soon for another test")
		for _, step := range [][2]core.SandboxLevel{
			{core.LevelFiles, core.LevelFiles}, {core.LevelNone, core.LevelFiles},
			{core.LevelFull, core.LevelFull}, {core.LevelFiles, core.LevelFull},
		} {
			time.Sleep(retestAfter)
			assert.Equal(t, step[1], get(step[0]))
		}
	})
}

func TestEachCauseOfALowerLevelGetsItsFix(t *testing.T) {
	const (
		appArmor = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
		clone    = "proc/sys/kernel/unprivileged_userns_clone"
		filtered = "Name:\tveglia\nSeccomp:\t2\n"
		unknown  = "Namespaces failed Veglia's test (refused)"
	)
	type files = map[string]string
	for _, c := range []struct {
		files  files
		isRoot bool
		fix    string
	}{
		{files{appArmor: "1\n"}, false, "sudo apparmor_parser -r /etc/apparmor.d/veglia"},
		{files{appArmor: "1\n"}, true, unknown},
		{files{appArmor: "1\n", "proc/self/attr/current": "veglia (unconfined)\n"}, false, unknown},
		{files{appArmor: "1\n", ".dockerenv": ""}, false, "--security-opt seccomp=unconfined"},
		{files{"run/.containerenv": ""}, true, "--security-opt unmask=ALL"},
		{files{clone: "0\n"}, false, "echo kernel.unprivileged_userns_clone=1 | sudo tee"},
		{files{clone: "0\n"}, true, unknown},
		{files{"proc/sys/user/max_user_namespaces": "0\n", ".dockerenv": ""}, true, "user.max_user_namespaces=15000"},
		{files{"proc/sys/user/max_net_namespaces": "0\n"}, false, "user.max_net_namespaces=15000"},
		{files{"proc/self/ns/mnt": ""}, false, "CONFIG_USER_NS"},
		{
			files{"proc/self/cgroup": "0::/system.slice/night.service\n", "proc/self/status": filtered},
			false, "systemctl edit night.service",
		},
		{
			files{
				"proc/self/cgroup":    "0::/user.slice/user@1000.service/app.slice/veglia.service\n",
				"proc/self/mountinfo": "50 40 0:22 /sys /proc/sys ro - proc proc rw\n",
			},
			false, "systemctl --user edit veglia.service",
		},
		{files{"proc/self/cgroup": "0::/system.slice/night.service\n"}, false, unknown},
		{files{"proc/self/cgroup": "0::/user@1000.service/shell.scope\n", "proc/self/status": filtered}, false,
			unknown},
	} {
		root := fstest.MapFS{}
		for name, text := range c.files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		cause := linuxHost{root: root, isRoot: c.isRoot}.whyNoNamespaces(errors.New("refused"))
		assert.Contains(t, locales.For(core.Preferences{}).Say(cause), c.fix, c.files)
	}
}

func TestTheAppArmorFixWritesAProfileForThisVeryProgram(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	written, err := exec.CommandContext(t.Context(), bash, "-c",
		"echo "+profileFor(`/home/o'b/$go [1]/veglia`)).Output()
	require.NoError(t, err)
	assert.Equal(t, `abi <abi/4.0>, profile veglia "/home/o'b/$go \[1\]/veglia" flags=(unconfined) { userns, }`+"\n",
		string(written))
}

func TestTheListeningPortsAreReadFromTheTableOfMacOS(t *testing.T) {
	assert.Equal(t, []uint16{5000, 5432}, listeningPorts(`Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50123        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.5000                 *.*                    LISTEN
`))
}

func TestASelfTestThatIsTooSlowBlamesNoMethod(t *testing.T) {
	slow, refused := fmt.Errorf("%w: killed", errTooSlow), errors.New("operation not permitted")
	for _, one := range []struct {
		system  string
		results map[box.Method]error
	}{
		{"linux", map[box.Method]error{box.Namespaces: slow}},
		{"linux", map[box.Method]error{box.Namespaces: refused, box.Landlock: slow}},
		{"darwin", map[box.Method]error{box.Seatbelt: slow}},
	} {
		found := new(Sandboxes).test(one.system, func(method box.Method) error { return one.results[method] }).support
		assert.Equal(t, core.LevelNone, found.Level, "%v", one)
		said := locales.For(core.Preferences{}).Say(found.Problem)
		assert.Contains(t, said, "perhaps because the machine is very busy")
	}
}
