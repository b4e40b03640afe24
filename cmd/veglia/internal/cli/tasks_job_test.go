//go:build unix

package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheTasksOfAJobNamedLikeASubcommandAreListed(t *testing.T) {
	h := newHome(t, `jobs: {release: {run: [make]}}`)
	h.serve()
	assert.Equal(t, "[]\n", h.ok("tasks", "release", "--json"))
	assert.Contains(t, h.fails("tasks", "release", "9"), "There is no task 9")
	assert.Contains(t, h.typed("", "tasks", "hold").err, "Write it as: veglia tasks hold ID")
}
