package admission

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
)

// checkHours holds a squad that mail began outside its resident's hours, also when it resumes.
func (c *controller) checkHours(run *core.Run, job *core.Job) Decision {
	opens := mailbox.NextWorkingTime(job, c.Now)
	if !opens.After(c.Now) || run.Parent != 0 || run.Cause.IsOwnersContinuation() {
		return Decision{}
	}
	if first, _ := c.Runs().Get(run.Squad); first.Cause.Rules().WithinHours {
		return wait(core.Say("wait.hours").WithTime("Until", opens), opens)
	}
	return Decision{}
}
