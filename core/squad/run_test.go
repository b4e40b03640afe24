package squad

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// ownFields are those that a run never gets from the run before it.
var ownFields = []string{
	"ID", "Cause", "Continues", "ContinuedBy", "Status", "Reason", "Summary", "Activity", "Slots",
	"Created", "Started", "Ended", "EndUnknown", "NotBefore", "Waits", "Awaits", "LastSeq", "Stopping", "OverAllowance",
	"Cost", "Allowance", "Git", "Failure", "RanCommands", "Troubles",
	"NeededBy", "EndsStreak", "JudgeRules", "Time",
}

func TestAContinuationKeepsEveryFieldThatIsNotOneRunsOwn(t *testing.T) {
	var before core.Run
	fill(reflect.ValueOf(&before).Elem())
	before.Params.RunsCondition = false
	next := continuation(&txn.Tx{Now: time.Unix(2, 0)}, before, core.ByRetry)
	next.ID, next.Continues = 0, 0

	for field, value := range reflect.ValueOf(next).Fields() {
		isKept := reflect.DeepEqual(value.Interface(), reflect.ValueOf(before).FieldByIndex(field.Index).Interface())
		assert.Equal(t, !slices.Contains(ownFields, field.Name), isKept,
			"%s: copy it in newRun or continuation, or list it in ownFields", field.Name)
	}
}

// fill gives a value, and every field in it, something other than its zero value.
func fill(value reflect.Value) {
	switch {
	case value.Type() == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.Unix(1, 0)))
	case value.Kind() == reflect.Struct:
		for _, field := range value.Fields() {
			fill(field)
		}
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
	case value.Kind() == reflect.String:
		value.SetString("x")
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	default:
		value.Set(reflect.ValueOf(1).Convert(value.Type()))
	}
}
