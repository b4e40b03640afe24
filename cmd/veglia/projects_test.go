package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// project is a small real one that depends on the package of nighttest.Registry.
type project struct {
	// locate prints the path of the toolchain's program, behind any version manager's shim.
	locate []string
	// settings are the owner's, in the home folder. REGISTRY stands for the registry's address.
	settings, files agenttest.Files
	// commands install, build and test. The last prints passed, and together they change the files committed.
	commands          []string
	passed, committed string
}

var projects = map[string]project{
	"go": {
		locate:   []string{"go", "list", "-f", "{{.Root}}/bin/go", "errors"},
		settings: agenttest.Files{".config/go/env": "GOPROXY=REGISTRY/go\nGOSUMDB=off\n"},
		files: agenttest.Files{
			"go.mod": "module app\n\ngo 1.22\n", ".gitignore": "/app\n",
			"main.go": "package main\n\nimport \"example.org/answer\"\n\nfunc main() { println(answer.Value) }\n",
			"main_test.go": "package main\n\nimport (\"testing\"; \"example.org/answer\")\n\n" +
				"func TestAnswer(t *testing.T) { if answer.Value != 42 { t.Fail() } }\n",
		},
		commands: []string{"go get example.org/answer@v1.0.0", "go build && ./app", "go test -vet=off -v ./..."},
		passed:   "--- PASS: TestAnswer", committed: "go.mod go.sum",
	},
	"node": {
		locate:   []string{"node", "-p", "process.execPath"},
		settings: agenttest.Files{".npmrc": "registry=REGISTRY/npm/\n"},
		files: agenttest.Files{
			".gitignore": "node_modules\nbuilt.js\n",
			"package.json": `{"name": "app", "scripts": {"build": "cp source.js built.js",
				"test": "node --test-reporter=tap built.js"}}`,
			"source.js": `require("node:test")("answer", () => require("assert").equal(require("answer"), 42))`,
		},
		commands: []string{
			"npm install answer", "npm run build && npm config get update-notifier | grep -x false", "npm test",
		},
		passed: "# pass 1", committed: "package-lock.json package.json",
	},
	"python": {
		locate:   []string{"python3", "-c", "import ensurepip, sys; print(sys.executable)"},
		settings: agenttest.Files{".config/pip/pip.conf": "[global]\nindex-url = REGISTRY/python\n"},
		files: agenttest.Files{
			".gitignore": ".venv\n__pycache__\n",
			"test_app.py": "import answer, unittest\n\nclass App(unittest.TestCase):\n" +
				"    def test_answer(self): self.assertEqual(answer.VALUE, 42)\n",
		},
		commands: []string{
			"python3 -m venv .venv && .venv/bin/pip install answer && .venv/bin/pip freeze > requirements.txt",
			".venv/bin/python -m compileall -q test_app.py", "source .venv/bin/activate && python -m unittest -v",
		},
		passed: "... ok", committed: "requirements.txt",
	},
}

func TestInASandboxARealProjectInstallsBuildsTestsAndCommitsWithNoCard(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull)
	for name, project := range projects {
		t.Run(name, func(t *testing.T) {
			model := modeltest.Start(t)
			claude := agenttest.Claude(t, model)
			night := nighttest.New(t, "")
			// Go makes its modules read-only, so that only root could remove the job's caches.
			t.Cleanup(func() { assert.NoError(t, exec.Command("chmod", "-R", "u+rwX", night.Dir).Run()) })
			// The agent has the owner's home folder and PATH.
			delete(claude.Env, "PATH")
			night.Environ = environ.List(night.Environ).With("HOME=" + claude.Home)
			project.setUp(t, night)
			var script []modeltest.Reply
			for _, command := range project.commands {
				script = append(script, modeltest.Bash(command))
			}
			changed := modeltest.Bash("git add " + project.committed + ` && git commit -m "Use the answer"`)
			model.Route("", append(script, changed, modeltest.Say("Done."))...)

			// The rules are those that init writes, after asking the real tools.
			night.Veglia("init", "--yes", "--force", "--chat", "none", "--preset", "commit", "--dir", night.App,
				"--tests", "-", "--agent", "claude", "--schedule", "2099-01-01 02:00")
			written := strings.Replace(night.ReadFile("config.yaml"), `"07:30"`, `"07:30", prose: off`, 1)
			night.WriteFile("config.yaml", written+"approval_timeout: 0\nagents: {claude: "+claude.YAML()+"}\n")
			night.Start()
			night.Veglia("run", "fixer")

			run := night.WaitRuns("fixer", core.RunDone)[0]
			results := model.Results()
			require.Len(t, results, len(project.commands)+1)
			for _, result := range results {
				require.False(t, result.IsError, result.Text)
			}
			assert.Contains(t, results[len(project.commands)-1].Text, project.passed)
			assert.Contains(t, night.Git("show", "--stat", "--format=%an: %s"), "Owner: Use the answer")
			assert.Equal(t, strings.Fields(project.committed),
				strings.Fields(night.Git("show", "--name-only", "--format=")))
			assert.Empty(t, night.Git("status", "--porcelain"))
			assert.Empty(t, run.Troubles)
			assert.NotContains(t, night.Veglia("journal"), "request")
			assert.Contains(t, night.Veglia("report", "--now"), "fixer · reached · 127.0.0.1:")
		})
	}
}

func (p project) setUp(t *testing.T, night *nighttest.Night) {
	program, err := exec.Command(p.locate[0], p.locate[1:]...).Output()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("no %s here: %v", p.locate[0], err)
	}
	require.NoError(t, err)
	// The cache that built this test keeps Go from compiling its standard library again.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	env := environ.List(night.Environ)
	night.Environ = env.With("PATH="+filepath.Dir(string(program))+":/usr/local/bin:/usr/bin:/bin",
		"GOCACHE="+strings.TrimSpace(string(cache)))

	registry := nighttest.Registry(t)
	for name, text := range p.settings {
		agenttest.WriteFiles(t, env.Get("HOME"), agenttest.Files{name: strings.ReplaceAll(text, "REGISTRY", registry)})
	}
	agenttest.WriteFiles(t, night.App, p.files)
	night.Git("add", ".")
	night.Git("commit", "-qm", "Add the project")
}
