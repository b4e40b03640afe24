report.headline: "Morning report, {{.Date}}: {{.News}}."
report.quiet: "a quiet night, nothing ran"
report.nothing_broken: "nothing is broken"
report.problems:
  one: "{{.Count}} problem"
  other: "{{.Count}} problems"
report.skipped:
  one: "{{.Count}} action skipped"
  other: "{{.Count}} actions skipped"
report.waiting: "{{.Count}} waiting for you"
report.runs:
  one: "{{.Count}} run"
  other: "{{.Count}} runs"
report.squads:
  one: "{{.Count}} squad"
  other: "{{.Count}} squads"
report.diary: "Morning report: {{.Runs}}, {{.Squads}}, {{.Waiting}}, {{.Cost}}."
report.details: "Morning report, {{.Date}}: details"
report.folded: "More in Details: {{.Sections}}"
report.too_much:
  one: "{{.Count}} line did not fit in the report: see /runs and /tasks"
  other: "{{.Count}} lines did not fit in the report: see /runs and /tasks"

report.section_waiting: "Waiting for you"
report.section_failed: "Failed"
report.section_skipped: "Skipped: nobody there to answer"
report.section_fixed: "Fixed"
report.section_jobs: "Jobs"
report.section_check: "To check"
report.section_squads: "Squads"
report.section_scheduled: "Scheduled"
report.section_held: "Held"
report.section_cost: "Cost"

report.quoted: "“{{.Words}}”"
report.because: "{{.What}}: {{.Why}}"
report.named: "{{.What}} ({{.Names}})"
report.at: "{{.When}}"
report.times: "{{.Count}} times"

report.question: "question"
report.file_change: "change to a file"
report.tool: "{{.Tool}}"
report.serious: "serious"
report.deadline: "deadline {{.When}}"
report.shown: "shown to you ({{.When}}), no answer"
report.held_by_quiet: "never shown: held by quiet hours ({{.When}})"
report.never_asked: "never shown: approval_timeout is 0 ({{.When}})"
report.never_shown: "never shown: it reached no chat ({{.When}})"
report.night: "night {{.Count}} of {{.Of}}"
report.last_night: "night {{.Count}} of {{.Of}}, then only in /tasks"
report.more_decisions:
  one: "{{.Count}} more decision is in /tasks"
  other: "{{.Count}} more decisions are in /tasks"
report.paused: "Everything is paused: no job will start"

report.done_in: "done in {{.Took}}"
report.run_done:
  one: "done"
  other: "{{.Count}} runs done"
report.run_failed:
  one: "failed ({{.When}})"
  other: "failed {{.Count}} times (last: {{.When}})"
report.run_missed:
  one: "missed ({{.When}})"
  other: "missed {{.Count}} times (last: {{.When}})"
report.run_skipped:
  one: "skipped ({{.When}})"
  other: "skipped {{.Count}} times (last: {{.When}})"
report.run_stopped:
  one: "stopped ({{.When}})"
  other: "stopped {{.Count}} times (last: {{.When}})"
report.run_interrupted:
  one: "interrupted ({{.When}})"
  other: "interrupted {{.Count}} times (last: {{.When}})"
report.run_limited:
  one: "hit a usage limit ({{.When}})"
  other: "hit a usage limit {{.Count}} times (last: {{.When}})"
report.not_resumed: "{{.What}}, not resumed"
report.still_running: "still running (started {{.When}})"
report.between_steps: "between steps"
report.queued: "waits to start"
report.recovered: "has gone well since ({{.When}})"
report.after_restart: "resumed after a restart"
report.after_reset: "resumed after a usage limit"
report.after_fallback: "moved to its fallback agent at a usage limit"
report.after_retry: "tried again after a provider's error"
report.after_share: "went on with a new share of the day's budget"
report.after_owner: "continued by you"
report.after_catch_up: "ran late, to catch up"
report.will_resume: "unfinished, will go on by itself"
report.follow_up: "runs again: {{.When}}"

report.commits_pushed:
  one: "pushed:"
  other: "{{.Count}} commits pushed:"
report.commits_made:
  one: "committed:"
  other: "{{.Count}} commits:"
report.unpushed:
  one: "{{.Count}} commit not pushed:"
  other: "{{.Count}} commits not pushed:"
report.uncommitted:
  one: "{{.Count}} file left uncommitted ({{.Files}})"
  other: "{{.Count}} files left uncommitted ({{.Files}})"
report.unsure: "may be someone else's work"
report.cause: "cause: {{.Cause}}"
report.fix_commit: "commit:"
report.fix_unpushed: "not pushed yet"
report.fix_unchecked: "not checked against git"
report.fix_without_commit: "claims a fix, but made no commit"
report.fix_wrong_commit: "⚠️ names a commit that it did not make"

report.ticket: "new task"
report.denied: "blocked by a rule"
report.undelivered:
  one: "{{.Count}} notice is still undelivered ({{.When}})"
  other: "{{.Count}} notices are still undelivered (oldest: {{.When}})"
report.held_above:
  one: "{{.Count}} notice about the above"
  other: "{{.Count}} notices about the above"

report.team: "{{.Steps}}"
report.steps_done: "{{.Count}} of {{.Of}} steps done"
report.children:
  one: "{{.Count}} child run"
  other: "{{.Count}} child runs"
report.parent_answers:
  one: "{{.Count}} request answered within the squad"
  other: "{{.Count}} requests answered within the squad"
report.parent_allowed: "allowed by its parent"
report.parent_denied: "denied by its parent"

report.money: "{{.Amount}}"
report.money_and_tokens: "{{.Money}} + {{.Tokens}}"
report.models: "{{.Models}}"
report.subscription: "subscription use is an estimate, not a bill"
report.for_prose: "for the last report's opening"

report.cancel: "Cancel"
report.since_allowed: "allowed"
report.since_always: "allowed for good"
report.since_answered: "answered"
report.since_denied: "denied"
report.since_expired: "expired"
report.since_withdrawn: "withdrawn"
report.since_continued: "continued"
report.since_run_again: "run again"
report.since_resumed: "resumed"
report.since_closed: "closed"

report.picture_done: "done"
report.picture_failed: "failed"
report.picture_cut_short: "cut short"
report.picture_missed: "missed"
report.picture_skipped: "skipped"
report.picture_running: "running"
report.picture_waiting: "waiting for an answer"
report.picture_quiet: "quiet hours"
report.picture_more:
  one: "and {{.Count}} more job"
  other: "and {{.Count}} more jobs"
