package setup

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/core/system/service"
	"github.com/veglia-bot/veglia/transports/nats"
)

// settingVariables lists the environment variables that say where things are. They are copied into
// the service's definition.
func settingVariables(types config.Types) []string {
	names := []string{"LANG", "LC_ALL", "TZ", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"}
	for _, agent := range types.Agents {
		names = append(names, agent.SettingVariables...)
	}
	return append(names, "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
		"NO_PROXY", "no_proxy", "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", power.Switch)
}

// ServiceOf describes this program as a service of the user: the daemon, or the worker of that name if
// worker is not empty.
func ServiceOf(cfg *config.Config, worker string) (service.Service, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	program := stableProgram(self, os.Args[0])
	spec := service.Spec{Name: "veglia", Command: []string{program, "serve"}, Env: serviceEnviron(cfg, program)}
	if worker != "" {
		if err := nats.CheckName(worker); err != nil {
			return nil, err
		}
		spec.Name, spec.Command = "veglia-worker-"+worker, []string{program, "worker", "--name", worker}
	}
	spec.Command = append(spec.Command, "--config", cfg.Path)
	spec.LogFile = filepath.Join(cfg.DataDir, spec.Name+".log")

	current, err := user.Current()
	if err != nil {
		return nil, err
	}
	home, err := os.UserHomeDir()
	return service.New(runtime.GOOS, service.Account{
		Name:      current.Username,
		ID:        current.Uid,
		Home:      home,
		ConfigDir: cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")),
	}, spec), err
}

// CheckNotTemporary refuses a program that go run has built, since that file is deleted when it exits.
func CheckNotTemporary() error {
	self, err := os.Executable()
	if err == nil && strings.Contains(self, string(filepath.Separator)+"go-build") {
		return core.Say("service.temporary")
	}
	return err
}

func serviceEnviron(cfg *config.Config, program string) []string {
	folders := stableFolders(filepath.SplitList(os.Getenv("PATH")), program)
	environ := []string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}
	for _, name := range settingVariables(cfg.Types()) {
		if value := os.Getenv(name); value != "" && !mayBeSecret(cfg, value) {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// mayBeSecret reports whether a value holds one of the config's secrets, or looks like a proxy's address
// with a login in it.
func mayBeSecret(cfg *config.Config, value string) bool {
	return cfg.Mask(value) != value || strings.Contains(value, "@") && strings.Contains(value, ":")
}

// SaveEnvironment copies to the secrets file what the config takes from this environment, which a
// service will not have. It gives their names and, if it replaced a value, the file that keeps the old one.
func SaveEnvironment(cfg *config.Config) (names []string, kept string, err error) {
	values := map[string]string{}
	for _, name := range cfg.Variables {
		if value := os.Getenv(name); value != "" && !slices.Contains([]string{"HOME", "USER", "PATH"}, name) {
			values[name] = value
		}
	}
	if len(values) == 0 {
		return nil, "", nil
	}
	kept, err = cfg.SaveSecrets(values)
	return slices.Sorted(maps.Keys(values)), kept, err
}

// MissingInService names the variables of this environment that an agent may need and that the service will
// not have, because they may hold a secret and the config does not refer to them.
func MissingInService(cfg *config.Config) (names []string) {
	for _, agent := range cfg.Types().Agents {
		names = append(names, agent.LoginVariables...)
	}
	for _, name := range settingVariables(cfg.Types()) {
		if mayBeSecret(cfg, os.Getenv(name)) {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(core.Unique(names), func(name string) bool {
		return os.Getenv(name) == "" || slices.Contains(cfg.Variables, name)
	})
}

// DescribeService says in a sentence how a service stands.
func DescribeService(state service.State) core.Phrase {
	switch {
	case state.Running:
		return core.Say("service.running").With("Place", state.Place)
	case state.Installed:
		return core.Say("service.stopped").With("Place", state.Place)
	}
	return core.Say("service.absent")
}
