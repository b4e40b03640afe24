//go:build linux

package main

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
)

// ownersFolder has the files that only the owner of the landing trial changes.
const ownersFolder = "owner"

var ownersFiles = []string{ownersFolder + "/a.txt", ownersFolder + "/b.txt", ownersFolder + "/c.txt"}

// trialOwner edits, stages and commits in the checkout while changes land there. It knows what each of its files must
// hold in the folder, in the index and on the branch, and compares that after every step.
type trialOwner struct {
	t      *testing.T
	night  *nighttest.Night
	random *rand.Rand
	// stop ends the work, and waits for its last step.
	stop func()

	inFolder, inIndex, onBranch map[string]string
	// commits are the subjects of its commits, and sharedLines what it has added to sharedFile. Both are in order.
	commits, sharedLines []string
	counts               counters
}

func newTrialOwner(t *testing.T, night *nighttest.Night, random *rand.Rand) *trialOwner {
	o := &trialOwner{t: t, night: night, random: random, inFolder: map[string]string{}, counts: counters{}}
	for _, name := range ownersFiles {
		o.inFolder[name] = name + "\n"
		night.WriteFile("app/"+name, o.inFolder[name])
	}
	night.Git("add", ownersFolder)
	night.Git("commit", "-qm", "Add my files")
	o.inIndex, o.onBranch = maps.Clone(o.inFolder), maps.Clone(o.inFolder)
	return o
}

func (o *trialOwner) start() {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	o.stop = sync.OnceFunc(func() {
		close(stopping)
		<-stopped
	})
	o.t.Cleanup(o.stop)
	go func() {
		defer close(stopped)
		for !o.t.Failed() {
			select {
			case <-stopping:
				return
			case <-time.After(time.Duration(o.random.IntN(200)) * time.Millisecond):
				o.step()
				o.checkFiles()
			}
		}
	}()
}

func (o *trialOwner) step() {
	name := ownersFiles[o.random.IntN(len(ownersFiles))]
	switch choice := o.random.IntN(20); {
	case choice < 9:
		o.counts["owner's edits"]++
		line := fmt.Sprintf("edit %d\r\x00\xff\n", o.counts["owner's edits"])
		o.append(name, line)
		o.inFolder[name] += line
	case choice < 15:
		o.counts["owner's stagings"]++
		o.git("add", name)
		o.inIndex[name] = o.inFolder[name]
	case choice < 19:
		o.commit("--allow-empty")
		o.onBranch = maps.Clone(o.inIndex)
	default:
		line := fmt.Sprint("mine-", len(o.sharedLines))
		o.append(sharedFile, line+"\n")
		o.sharedLines = append(o.sharedLines, line)
		// The line stays unfinished for a while, in the way of any landing that changes the file.
		time.Sleep(time.Duration(o.random.IntN(100)) * time.Millisecond)
		o.commit("--", sharedFile)
	}
}

func (o *trialOwner) append(name, text string) {
	file, err := os.OpenFile(o.night.Path("app/"+name), os.O_WRONLY|os.O_APPEND, 0)
	if assert.NoError(o.t, err) {
		_, err = file.WriteString(text)
		assert.NoError(o.t, err)
		assert.NoError(o.t, file.Close())
	}
}

func (o *trialOwner) commit(args ...string) {
	o.counts["owner's commits"]++
	subject := fmt.Sprint("own-", len(o.commits))
	o.git(append([]string{"commit", "-qm", subject}, args...)...)
	o.commits = append(o.commits, subject)
}

// lockedOut matches what git says when another process has a lock, or has just moved the branch.
var lockedOut = regexp.MustCompile(`\.lock': File exists|cannot lock ref`)

// git tries a command again, as a person would, for as long as it meets a lock.
func (o *trialOwner) git(args ...string) string {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		command := exec.Command("git", args...)
		command.Dir, command.Env = o.night.App, o.night.Environ
		output, err := command.CombinedOutput()
		if err == nil || !lockedOut.Match(output) || time.Now().After(deadline) {
			assert.NoError(o.t, err, "git %s: %s", args, output)
			return string(output)
		}
		o.counts["owner's commands that met a lock"]++
	}
}

func (o *trialOwner) checkFiles() {
	var objects []string
	var wanted strings.Builder
	for _, name := range ownersFiles {
		assert.Equal(o.t, o.inFolder[name], o.night.ReadFile("app/"+name), "%s in the folder", name)
		objects = append(objects, ":"+name, "HEAD:"+name)
		wanted.WriteString(blobHash(o.inIndex[name]) + "\n" + blobHash(o.onBranch[name]) + "\n")
	}
	assert.Equal(o.t, wanted.String(), o.git(append([]string{"rev-parse"}, objects...)...), "%s", objects)
}

func blobHash(text string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text)))
}

// checkAll is for the end. A commit of the owner's must not have taken or reverted anything of a landing.
func (o *trialOwner) checkAll() {
	o.checkFiles()
	assert.Equal(o.t, "main\n", o.git("branch", "--format=%(refname:short)"))
	assert.Empty(o.t, o.git("stash", "list"))
	assert.Equal(o.t, o.commits, wordsWith(o.git("log", "--reverse", "--format=%s"), "own-"))
	assert.Equal(o.t, o.sharedLines, wordsWith(o.git("show", "HEAD:"+sharedFile), "mine-"))
	patches := o.git("log", "--grep=^own-", "--patch", "--format=")
	assert.Empty(o.t, append(wordsWith(patches, "+line-"), wordsWith(patches, "-line-")...), "in the owner's commits")
	assert.Empty(o.t, o.git("log", "--grep=^line-", "--format=%s", "--", ownersFolder))
	// The branch has only ever moved forward, so no commit was rewritten.
	earlierTips := strings.Fields(o.git("rev-list", "-g", "main"))
	assert.Empty(o.t, o.git(append([]string{"rev-list", "^main"}, earlierTips...)...))
}

// wordsWith gives the words of a text that have a prefix.
func wordsWith(text, prefix string) (words []string) {
	for word := range strings.FieldsSeq(text) {
		if strings.HasPrefix(word, prefix) {
			words = append(words, word)
		}
	}
	return words
}
