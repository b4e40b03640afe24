package digest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage"
)

// tracked is a fixture whose troubles come from a real tracker.
type tracked struct {
	*fixture
	*trouble.Tracker
}

func newTracked(t *testing.T) tracked {
	return tracked{newFixture(t), trouble.New(clock.New(), func(text string) string { return text })}
}

// pass does what the engine does before it builds a report.
func (f tracked) pass() {
	f.write(func(tx *core.Tx) {
		for _, event := range f.Take(100).Events {
			tx.Record(event)
		}
	})
	f.input.Troubles, f.input.Conditions = nil, nil
	for _, condition := range f.Conditions() {
		f.input.Troubles = append(f.input.Troubles, condition.Trouble)
		f.input.Conditions = append(f.input.Conditions, condition.Name)
	}
}

func (f tracked) fail(name string, text core.Phrase) {
	f.Set(trouble.Condition{Name: name, Trouble: text})
	f.pass()
}

func (f tracked) mendCleanup() {
	f.Clear("cleanup")
	f.pass()
}

func cleanupFails(why string) core.Phrase { return core.Say("trouble.cleanup").With("Error", why) }

func TestAConditionThatEndedIsOneLineAndMakesTheNightYellow(t *testing.T) {
	f := newTracked(t)
	f.run("20:00-20:10", core.Run{Job: "j"})
	f.fail("cleanup", cleanupFails("first"))
	f.mendCleanup()
	f.fail("cleanup", cleanupFails("second"))
	f.fail("cleanup", cleanupFails("third"))
	f.mendCleanup()
	text := f.text()
	assert.Equal(t, "🟡 nothing is broken, 1 to check.", headline(text))
	assert.Regexp(t, `^• Now over \(from .+ to .+\): Old records .+: third · 2 times$`, section(text, "To check"))
	assert.Empty(t, section(text, "Failed"))
	assert.Equal(t, "🟢 a quiet night, nothing ran.", headline(f.text()))
}

func TestAConditionThatLastsIsOneLineInEachReportUntilItHasEnded(t *testing.T) {
	f := newTracked(t)
	f.fail("cleanup", cleanupFails("first"))
	f.mendCleanup()
	f.fail("cleanup", cleanupFails("second"))
	// Its words change before the journal has them.
	f.input.Troubles = []core.Phrase{cleanupFails("third")}
	for range 2 {
		text := f.text()
		assert.Equal(t, "🔴 1 problem.", headline(text))
		assert.Equal(t, 1, strings.Count(text, "Old records"), text)
		assert.Contains(t, section(text, "Failed"), "third")
	}
	f.mendCleanup()
	assert.Equal(t, "🟡 nothing is broken, 1 to check.", headline(f.text()))
}

func TestATroubleIsNotListedAgainForAnotherCount(t *testing.T) {
	f := newTracked(t)
	low := core.Say("daemon.disk_low").With("Dir", "/data")
	f.Record(low.Counting(900))
	f.fail("before a restart", low.Counting(800))
	f.input.Troubles, f.input.Conditions = []core.Phrase{low.Counting(700)}, nil
	text := f.text()
	assert.Equal(t, "🔴 1 problem.", headline(text))
	assert.Equal(t, 1, strings.Count(text, "nearly full"), text)
	assert.Contains(t, text, "700 MB")
}

func TestAConditionThatIsGoneAfterARestartIsToBeChecked(t *testing.T) {
	f := newFixture(t)
	f.event("02:00", core.Event{Kind: core.Trouble, Text: cleanupFails("denied"), Condition: "cleanup"})
	text := f.text()
	assert.Equal(t, "🟡 nothing is broken, 1 to check.", headline(text))
	assert.Contains(t, section(text, "To check"), "denied · seen (02:00), but not now")
}

func TestAFullDiskIsOneProblemWhateverElseItFails(t *testing.T) {
	f := newTracked(t)
	refused := storage.ErrDiskFull.With("Dir", "/data/store")
	f.fail("disk", core.Say("daemon.disk_full").With("Dir", "/data").Counting(3).Blaming(core.DataDisk))
	f.fail("engine", core.Say("trouble.engine").Because(refused))
	f.fail("store", core.Say("store.refusing").Because(storage.ErrNoInodes.With("Dir", "/data/store")))
	f.fail("report", core.Say("report.not_made").Because(refused))
	f.fail("telegram", core.Say("telegram.not_stored").Because(refused).Blaming(core.ChatPart("telegram")))
	assert.Equal(t, "🔴 1 problem.", headline(f.text()))

	f.fail("worker", core.Say("nats.on_worker").With("Host", "mac").WithPhrase("Trouble", refused))
	assert.Equal(t, "🔴 2 problems.", headline(f.text()), "a worker has a disk of its own")
}
