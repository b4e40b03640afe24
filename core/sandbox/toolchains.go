package sandbox

import (
	"path/filepath"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// showToolchains shows the owner's compilers and interpreters, read-only.
func showToolchains(l *layout, owner owner) {
	for _, folder := range filepath.SplitList(owner.env.Get("PATH")) {
		if resolved, _ := resolve(folder); !paths.Within(resolved, owner.home) {
			l.show(box.ReadOnly, folder)
		}
	}
}
