package preset

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// allGoPackages makes go test cover a whole module.
const allGoPackages = " ./..."

// sign is a file that shows which command a project uses.
type sign struct{ file, command string }

func commandFor(dir string, signs []sign) string {
	for _, one := range signs {
		if paths.Exists(filepath.Join(dir, one.file)) {
			return one.command
		}
	}
	return ""
}

// GuessTests is the command that runs the tests of a project of this kind, or nothing.
func GuessTests(dir string) string {
	return commandFor(dir, []sign{
		{"go.mod", "go test" + allGoPackages}, {"Cargo.toml", "cargo test"},
		{"pnpm-lock.yaml", "pnpm test"}, {"yarn.lock", "yarn test"}, {"package.json", "npm test"},
		{"uv.lock", "uv run pytest"}, {".venv/bin/pytest", ".venv/bin/python -m pytest"},
		{"venv/bin/pytest", "venv/bin/python -m pytest"},
		{"pyproject.toml", "pytest"}, {"pytest.ini", "pytest"}, {"conftest.py", "pytest"},
		{"gradlew", "./gradlew test"}, {"pom.xml", "mvn test"}, {"Makefile", "make test"},
		{"setup.py", "pytest"}, {"requirements.txt", "pytest"},
	})
}

// GuessSetup is the command that installs a project's dependencies, if it has some and there are none to
// borrow. The test commands of Go, Cargo, uv, Gradle and Maven fetch their own.
func GuessSetup(dir string) string {
	var manifest struct{ Dependencies, DevDependencies map[string]string }
	text, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	if json.Unmarshal(text, &manifest) != nil || len(manifest.Dependencies)+len(manifest.DevDependencies) == 0 ||
		paths.Exists(filepath.Join(dir, "node_modules")) {
		return ""
	}
	return commandFor(dir, []sign{
		{"pnpm-lock.yaml", "pnpm install --frozen-lockfile"}, {"yarn.lock", "yarn install --frozen-lockfile"},
		{"package-lock.json", "npm ci"}, {"package.json", "npm install --no-package-lock"},
	})
}
