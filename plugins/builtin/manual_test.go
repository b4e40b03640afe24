package builtin_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m, builtin.All()) }

const (
	module = "github.com/veglia-bot/veglia"
	root   = "../.."
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// samples are the manual's code blocks in one language.
func samples(t *testing.T, language string) (blocks []string) {
	t.Helper()
	manual := strings.ReplaceAll(read(t, root, "docs", "plugins.md"), "\r\n", "\n")
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		blocks = append(blocks, block[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

func load(t *testing.T, folder, text string) (*config.Config, *host.Host) {
	t.Helper()
	loaded, err := config.Parse(filepath.Join(folder, "config.yaml"), []byte(text),
		bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(t, err, text)
	plugins := host.New(config.NewLive(loaded), process.NewTracker(""), hosttest.Environ(t))
	t.Cleanup(plugins.Close)
	return loaded, plugins
}

// buildExample builds the manual's notifier as a module of its own, from what Veglia's build has
// already downloaded.
func buildExample(t *testing.T) (folder string) {
	t.Helper()
	folder = t.TempDir()
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	requirements := strings.Replace(read(t, root, "go.mod"), module, "example.org/logbook", 1)
	for name, content := range map[string]string{
		"main.go": samples(t, "go")[0],
		"go.mod":  fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, module, checkout),
		"go.sum":  read(t, root, "go.sum"),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", ".")
	build.Dir, build.Env = folder, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return folder
}

func TestTheManualsSamplesWork(t *testing.T) {
	for _, name := range []string{"SMTP_PASSWORD", "HOOK_SECRET", "NTFY_TOPIC", "GH_TOKEN"} {
		t.Setenv(name, "dummy-value")
	}
	folder := buildExample(t)
	for _, sample := range samples(t, "yaml") {
		loaded, plugins := load(t, folder, sample)
		if strict, listed := loaded.Agents["strict"]; listed {
			assert.NoError(t, plugins.CheckAgent(t.Context(), strict))
		}
		for _, entry := range loaded.Notifiers {
			assert.NoError(t, plugins.CheckNotifier(t.Context(), entry), entry.Name)
			if entry.Name == "logbook" {
				report := core.Notification{Kind: core.ReportNotice, Text: "All well"}
				assert.NoError(t, plugins.Notifier(entry).Notify(t.Context(), report))
			}
		}
	}
	assert.Equal(t, "report: All well\n", read(t, folder, "notices.txt"))
}

func TestTheManualsPushURLsAreWellFormed(t *testing.T) {
	fill := strings.NewReplacer("HOST", "example.org", "T000-B000-XXXX", "T00000000-B00000000-"+strings.Repeat("X", 24))
	addresses := regexp.MustCompile("`(\\w+://[^`]+)`").FindAllStringSubmatch(read(t, root, "docs", "plugins.md"), -1)
	require.NotEmpty(t, addresses)
	for _, address := range addresses {
		text := fmt.Sprintf("notifiers: {phone: {type: push, url: %q}}", fill.Replace(address[1]))
		loaded, plugins := load(t, t.TempDir(), text)
		assert.NoError(t, plugins.CheckNotifier(t.Context(), loaded.Notifiers[0]), address[1])
	}
}

func TestBuiltInNotifiersSendFromTheirOwnProcess(t *testing.T) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	loaded, plugins := load(t, t.TempDir(), fmt.Sprintf(`
notifiers:
  hook: {type: webhook, url: "http://%s/hook", secret: 123456}
  phone: {type: push, url: "ntfy://%[1]s/topic?scheme=http"}
`, server.Listener.Addr()))
	require.Len(t, loaded.Notifiers, 2)
	for _, entry := range loaded.Notifiers {
		require.NoError(t, plugins.Notifier(entry).Notify(t.Context(), core.Notification{Text: "for " + entry.Name}))
		assert.Contains(t, <-bodies, "for "+entry.Name)
	}
}
