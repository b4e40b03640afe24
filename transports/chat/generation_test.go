package chat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestTheLongestTaggedButtonsFit(t *testing.T) {
	const number = "99999999"
	job := strings.Repeat("j", 40)
	message := tagging{tag: "Ab-_"}.tagged(core.Message{Buttons: [][]core.Button{{
		{Press: core.Press{Verb: pressForJob, Target: job, Detail: number}},
		{Press: core.Press{Verb: pressRevoke, Target: number, Detail: pagePosition(99, job)}},
		{Press: core.Press{Verb: core.PressCloseTask, Target: number, Detail: pagePosition(999, job)}},
	}}})
	for _, button := range message.Buttons[0] {
		data := button.Press.String()
		assert.LessOrEqual(t, len(data), 64, data)
		assert.Equal(t, button.Press, core.ParsePress(data))
		assert.Equal(t, "Ab-_", button.Press.Generation)
	}
}
