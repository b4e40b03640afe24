package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

type troubleDoors struct {
	core.Doors
	told []string
}

func (d *troubleDoors) Trouble(trouble core.Phrase) { d.told = append(d.told, trouble.ID) }

func TestFilesThatAreLeftAreNotTakenForProcesses(t *testing.T) {
	doors := &troubleDoors{}
	s := &sandbox{machine: &Sandboxes{}, spec: core.SandboxSpec{Doors: doors}, cancel: func() {}}
	notEmpty := filepath.Dir(t.TempDir())
	s.onClose(func() error { return os.Remove(notEmpty) })
	assert.NoError(t, s.shutDown())
	assert.Equal(t, []string{"sandbox.files_left"}, doors.told)
}
