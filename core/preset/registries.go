package preset

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/policy"
)

// askTimeout bounds the wait for the owner's tools, which are all asked at once.
const askTimeout = 20 * time.Second

// pipDefaults prints the two hosts that pip uses unless it is told otherwise. No command of pip's does.
const pipDefaults = `from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)`

var (
	webAddress = regexp.MustCompile(`https?://[^\s"',|\\]+`)
	// Each finds the lines of a tool's settings that name a registry.
	npmRegistry   = regexp.MustCompile(`(?m)^\s*"(@[^"]+:)?registry":.*`)
	pipIndex      = regexp.MustCompile(`(?m)^[^=]*\.index-url=.*`)
	pipExtraIndex = regexp.MustCompile(`(?m)^[^=]*\.extra-index-url=.*`)
	cargoRegistry = regexp.MustCompile(`(?m)^(source|registries)\..*\.(registry|index) = .*`)
	cargoDownload = regexp.MustCompile(`"dl"\s*:\s*"[^"]*"`)
)

// RegistryRules asks the owner's package managers which registries they use for a project, and gives the rules that
// allow those. A tool that is missing or fails adds none: its registry then gets a card on the first night.
func RegistryRules(ctx context.Context, dir string, env []string) (rules []string) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	tools := packageTools{ctx, dir, env}
	askers := []func() string{tools.npm, tools.goProxies, tools.pip, tools.cargo}
	answers := make([]string, len(askers))
	var asking sync.WaitGroup
	for i, ask := range askers {
		asking.Go(func() { answers[i] = ask() })
	}
	asking.Wait()
	for _, address := range webAddress.FindAllString(strings.Join(answers, "\n"), -1) {
		if parsed, err := url.Parse(address); err == nil && policy.CheckRule(networkRule(parsed)) == nil {
			rules = append(rules, networkRule(parsed))
		}
	}
	return core.Unique(rules)
}

// networkRule leaves out the address's login and path.
func networkRule(address *url.URL) string {
	return core.ToolNetwork + "(" + strings.ToLower(address.Host) + ")"
}

// packageTools has a method for each tool, which gives a text with the addresses of its registries.
type packageTools struct {
	ctx context.Context
	dir string
	env []string
}

func (t packageTools) ask(program string, args ...string) string {
	command := exec.CommandContext(t.ctx, program, args...)
	command.Dir, command.WaitDelay = t.dir, time.Second
	// No tool may download anything in order to answer. Cargo prints its settings only as an unstable command.
	command.Env = append(slices.Clip(t.env), "GOTOOLCHAIN=local", "RUSTUP_AUTO_INSTALL=0", "RUSTC_BOOTSTRAP=1")
	command.Env = append(command.Env, environ.NoUpdateChecks...)
	output, _ := command.Output()
	return string(output)
}

func linesLike(pattern *regexp.Regexp, text string) string {
	return strings.Join(pattern.FindAllString(text, -1), "\n") + "\n"
}

func (t packageTools) npm() string {
	return t.ask("npm", "config", "get", "registry") + linesLike(npmRegistry, t.ask("npm", "config", "list", "--json"))
}

func (t packageTools) goProxies() string {
	proxies := t.ask("go", "env", "GOPROXY")
	// The checksum database is a name, which may be followed by a key and an address.
	sums := strings.Fields(t.ask("go", "env", "GOSUMDB"))
	switch {
	case len(sums) == 0 || sums[0] == "off":
		return proxies
	case len(sums) > 1:
		return proxies + " " + sums[1]
	}
	name, _, _ := strings.Cut(sums[0], "+")
	return proxies + " https://" + name
}

func (t packageTools) pip() string {
	settings := t.ask("pip", "config", "list") + t.ask("pip3", "config", "list")
	found := linesLike(pipExtraIndex, settings)
	if pipIndex.MatchString(settings) {
		return linesLike(pipIndex, settings) + found
	}
	// With -I, Python loads nothing from the project.
	return t.ask("python3", "-I", "-c", pipDefaults) + found
}

// cargo also reads the indexes that Cargo has fetched, since its settings name neither the default registry nor the
// host from which any registry's packages come.
func (t packageTools) cargo() string {
	found := linesLike(cargoRegistry, t.ask("cargo", "-Z", "unstable-options", "config", "get"))
	home, _ := os.UserHomeDir()
	homes := slices.DeleteFunc([]string{os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")},
		func(folder string) bool { return !filepath.IsAbs(folder) })
	if len(homes) == 0 {
		return found
	}
	indexes := filepath.Join(homes[0], "registry", "index")
	entries, _ := os.ReadDir(indexes)
	for _, entry := range entries {
		// The folder's name is the index's host and a hash. One with a .git is a repository on a forge.
		host := entry.Name()[:max(0, strings.LastIndex(entry.Name(), "-"))]
		settings, err := os.ReadFile(filepath.Join(indexes, entry.Name(), "config.json"))
		if _, notGit := os.Stat(filepath.Join(indexes, entry.Name(), ".git")); err != nil || notGit == nil {
			continue
		}
		if !strings.Contains(found, "//"+host) {
			found += " https://" + host
		}
		found += " " + linesLike(cargoDownload, string(settings))
	}
	return found
}
