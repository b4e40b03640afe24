package claude

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// routineTimeout is the shortest timeout that a model is taken to give out of habit. A shorter one is meant to end a
// command that would not end by itself, such as a server, and without it that command would use up the run's time.
const routineTimeout = time.Minute

// commandTimeout is how long a command may last, in milliseconds. The most that Claude Code takes is about 24 days.
func commandTimeout(work sdk.Work) int64 {
	if milliseconds := work.CommandTimeout.Milliseconds(); milliseconds > 0 {
		return min(milliseconds, math.MaxInt32)
	}
	return math.MaxInt32
}

// timeoutEnv replaces Claude Code's limits on a command, which are 2 minutes by default and 10 at most.
func timeoutEnv(work sdk.Work) []string {
	return []string{
		fmt.Sprint("BASH_DEFAULT_TIMEOUT_MS=", commandTimeout(work)),
		fmt.Sprint("BASH_MAX_TIMEOUT_MS=", commandTimeout(work)),
	}
}

// isRoutineTimeout reports whether the timeout that a model gave to a command should yield to the job's limit.
func isRoutineTimeout(given json.RawMessage) bool {
	var number json.Number
	_ = json.Unmarshal(given, &number) // Without a number, the default applies.
	milliseconds, _ := number.Float64()
	return milliseconds >= float64(routineTimeout.Milliseconds())
}
