package digest

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
)

// checkoutWarning is one thing that a job's runs did to the owner's own work.
type checkoutWarning struct {
	fact  core.Fact
	count int
}

func (b *builder) countCheckoutWarnings(run core.Run) {
	if run.Git == nil {
		return
	}
	for _, warning := range view.SharedCheckout(*run.Git) {
		if line := b.runs.warnings.line(run.Job, keyOf(run.Job, warning.Cause())); line != nil {
			line.fact = factAbout(run, core.CheckSection)
			line.fact.Weight, line.fact.Statement = core.Always, warning
			line.count++
		}
	}
}

func (b *builder) addCheckoutWarnings() {
	for _, line := range b.runs.warnings.lines {
		line.fact.Remarks = times(line.count)
		b.add(line.fact)
	}
	b.omit(core.CheckSection, b.runs.warnings.omitted)
}
