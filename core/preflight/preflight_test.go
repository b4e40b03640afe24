package preflight_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/preflight"
)

func TestACheckThatHangsFailsItsJobsAndHidesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := func(ctx context.Context) []preflight.Finding {
			<-ctx.Done()
			return []preflight.Finding{preflight.Outcome("folder", ctx.Err(), core.Phrase{})}
		}
		pass := func(context.Context) []preflight.Finding {
			return []preflight.Finding{preflight.Found("disk", preflight.OK, core.Phrase{})}
		}
		findings := preflight.Run(t.Context(),
			preflight.Check{Name: "folder", Jobs: []string{"fixer"}, Try: hang},
			preflight.Check{Name: "disk", Try: pass})
		require.Len(t, findings, 2)
		assert.Equal(t, "doctor.unfinished", findings[0].Text.ID)
		assert.Equal(t, []string{"fixer"}, findings[0].Jobs)
		assert.Equal(t, preflight.OK, findings[1].Level)
	})
}
