package checkout

import (
	"context"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// maxRemembered bounds the files that are remembered as one job's own.
const maxRemembered = 2000

// addTaken gives facts the files in the run's commits that had someone else's unfinished work when it began. files are
// those that are uncommitted now.
func (w *Watch) addTaken(
	ctx context.Context, facts *core.GitFacts, made []core.Commit, files map[string]fingerprint,
) error {
	others := w.separateOwnFiles(files)
	if len(others) == 0 {
		return nil
	}
	committed, err := w.repo.FilesOf(ctx, hashesOf(made))
	taken := slices.DeleteFunc(committed, func(name string) bool { return !others[name] })
	facts.Taken, facts.TakenCount = taken[:min(len(taken), maxListed)], len(taken)
	return err
}

// separateOwnFiles gives the files that were uncommitted at the start, except notes and those that are exactly as an
// earlier run of the job made them. It remembers which of files are now the job's alone.
func (w *Watch) separateOwnFiles(files map[string]fingerprint) (others map[string]bool) {
	modified := w.leftModified(files)
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	key := jobInCheckout{w.job, w.repo.Root}
	others, own := map[string]bool{}, map[string]fingerprint{}
	for name, found := range w.start.uncommitted {
		switch left, wasLeft := w.all.left[key][name]; {
		case slices.Contains(w.notesFiles, name):
		case !wasLeft || left != found:
			others[name] = true
		case files[name] == found:
			own[name] = found
		}
	}
	for _, name := range modified {
		if !others[name] && len(own) < maxRemembered {
			own[name] = files[name]
		}
	}
	if w.all.left == nil {
		w.all.left = map[jobInCheckout]map[string]fingerprint{}
	}
	w.all.left[key] = own
	return others
}
