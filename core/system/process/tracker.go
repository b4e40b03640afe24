// Package process defines which processes belong to a run, both to end them and to recognise them.
//
// On Windows a run is a Job Object. Elsewhere its program is started by a reaper: this binary run
// again, which ends everything below it when the program exits or the daemon closes its socket, on
// purpose or by dying. On Linux the reaper is a subreaper, so no process can leave its tree.
// Every process also inherits a mark, by which it is found when the reaper itself was killed. The mark
// is a resource limit on Linux. On macOS it is an environment variable, which a process can clear.
package process

import (
	"maps"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// Tracker knows the processes of one daemon's runs.
type Tracker struct {
	folder folderID
	// keptProgram is empty until KeepProgram has succeeded.
	keptProgram string

	mutex sync.RWMutex
	trees map[*Tree]core.RunID
}

// NewTracker tracks the runs of the daemon that uses a data folder, which exists. With no folder,
// it shares nothing with any other tracker.
func NewTracker(dataDir string) *Tracker {
	return &Tracker{folder: folderIDOf(dataDir), trees: map[*Tree]core.RunID{}}
}

// Tree implements core.Process.
type Tree struct {
	os   *osTree
	done chan struct{}
	// outcome and err are set before done is closed.
	outcome string
	err     error
}

// Start starts a program for a run, or for no run when that is zero. When the program exits, the
// rest of its tree is ended.
func (t *Tracker) Start(run core.RunID, command core.Program) (*Tree, error) {
	started, err := t.startOSTree(command)
	if err != nil {
		return nil, err
	}
	tree := &Tree{os: started, done: make(chan struct{})}
	t.mutex.Lock()
	t.trees[tree] = run
	t.mutex.Unlock()
	// The program runs only once RunOf knows its tree.
	started.resume()

	go func() {
		tree.outcome, tree.err = started.wait()
		t.mutex.Lock()
		delete(t.trees, tree)
		t.mutex.Unlock()
		close(tree.done)
	}()
	return tree, nil
}

// RunOf reports whether a process is in one of the trees, and for which run that was started.
// While there is any tree, a process that has already exited counts as inside one, with run zero, so
// that a caller cannot pass for the owner by exiting.
func (t *Tracker) RunOf(pid int) (core.RunID, bool) {
	trees := t.liveTrees()
	if len(trees) == 0 || pid <= 0 {
		return 0, false
	}
	chain, found := ancestryOf(pid)
	if !found {
		return 0, true
	}
	for tree, run := range trees {
		if tree.os.has(chain) {
			return run, true
		}
	}
	return 0, false
}

// Sweep ends what earlier daemons on the same data folder left behind. Call it only while no other
// daemon can be using the folder.
func (t *Tracker) Sweep() error {
	var live []*osTree
	for tree := range t.liveTrees() {
		live = append(live, tree.os)
	}
	return sweep(t.folder, live)
}

// StopAll stops every tree, and waits.
func (t *Tracker) StopAll() {
	trees := slices.Collect(maps.Keys(t.liveTrees()))
	for _, tree := range trees {
		tree.os.stop()
	}
	for _, tree := range trees {
		<-tree.done
	}
}

func (t *Tracker) liveTrees() map[*Tree]core.RunID {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return maps.Clone(t.trees)
}

// Stop returns once no process of the tree is left: each is asked to end, and killed a second
// later. The error names those that cannot be killed. It may be called more than once.
func (t *Tree) Stop() error {
	t.os.stop()
	<-t.done
	return t.err
}

// Done is closed once the tree has ended.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Outcome waits for the tree to end, and says how its program did, such as "exit status 2".
func (t *Tree) Outcome() string {
	<-t.done
	return t.outcome
}
