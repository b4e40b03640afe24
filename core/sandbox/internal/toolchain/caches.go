package toolchain

// cachePatterns name the folders in which package managers and compilers keep what they can fetch or build again.
var cachePatterns = []string{
	"$GOCACHE", goModules, "$CACHES/golangci-lint",
	"$HOME/.npm/_cacache", "$CACHES/yarn", "$HOME/.yarn/berry/cache", pnpmStore, "$CACHES/pnpm",
	"$XDG_CACHE_HOME/node/corepack", "$CACHES/node-gyp", "$BUN_INSTALL/install/cache", "$CACHES/deno",
	"$CACHES/ms-playwright", "$CACHES/Cypress", "$XDG_CACHE_HOME/puppeteer",
	"$CACHES/pip", "$XDG_CACHE_HOME/uv", "$CACHES/pypoetry", "$XDG_CACHE_HOME/pre-commit",
	"$CARGO_HOME/registry", "$CARGO_HOME/git",
	"$HOME/.m2/repository", "$GRADLE_USER_HOME/caches", "$GRADLE_USER_HOME/wrapper",
	"$HOME/.nuget/packages", "$CACHES/composer", "$CACHES/ccache",
}

const (
	goModules = "$GOMODCACHE"
	pnpmStore = "$PNPM_HOME/store"
)

// LocationVariables move a tool's writable files out of the home folder. A sandbox drops them.
const LocationVariables = "GOPATH GOBIN GOCACHE GOMODCACHE CARGO_HOME GRADLE_USER_HOME"

// Cache is one tool's cache. Actual is empty if the owner has none.
type Cache struct {
	Place
	// Variable, if set, must give the cache its actual path. Go's build cache knows a module by that path.
	Variable string
}

// Caches lists every cache that is known, also those that the owner lacks.
func (o Owner) Caches() (caches []Cache) {
	locator := o.locator()
	for _, pattern := range cachePatterns {
		cache := Cache{Place: locator.find(pattern)}
		if o.holdsHome(cache.Actual) {
			cache.Actual = ""
		} else if pattern == goModules {
			cache.Variable = "GOMODCACHE"
		}
		caches = append(caches, cache)
	}
	return caches
}

// UsualCaches is the folder in which most tools keep their caches, relative to the home folder.
func UsualCaches() string { return locator{}.find("$CACHES").Usual }
