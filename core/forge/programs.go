package forge

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core/environ"
)

// programTimeLimit bounds gh, which may wait for a locked keyring, and ssh.
const programTimeLimit = 10 * time.Second

// ghToken is the login that gh has for a host, or empty.
func ghToken(ctx context.Context, variables environ.List, host string) string {
	// gh gives the token in these variables for any host that it is asked about.
	if host != "github.com" && !strings.EqualFold(variables.Get("GH_HOST"), host) {
		variables = variables.Without("GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN")
	}
	variables = variables.With("GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false")
	return strings.TrimSpace(outputOf(ctx, variables, "gh", "auth", "token", "--hostname="+host))
}

// sshHostname is the host that an alias in the owner's SSH config stands for. With -G, ssh connects to nothing.
func sshHostname(variables environ.List, alias string) string {
	for line := range strings.Lines(outputOf(context.Background(), variables, "ssh", "-G", "--", alias)) {
		if host, found := strings.CutPrefix(line, "hostname "); found {
			return strings.ToLower(strings.TrimSpace(host))
		}
	}
	return alias
}

// outputOf runs a program from the PATH of the given variables. It gives nothing if that is missing or fails.
func outputOf(ctx context.Context, variables environ.List, name string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, programTimeLimit)
	defer cancel()
	// Windows spells the variable Path.
	for _, folder := range filepath.SplitList(cmp.Or(variables.Get("PATH"), variables.Get("Path"))) {
		path, err := exec.LookPath(filepath.Join(folder, name))
		if err != nil || !filepath.IsAbs(folder) {
			continue
		}
		command := exec.CommandContext(ctx, path, args...)
		command.Env, command.WaitDelay = variables, time.Second
		output, err := command.Output()
		if err != nil {
			return ""
		}
		return string(output)
	}
	return ""
}
