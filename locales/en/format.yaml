format.weekdays: Sun Mon Tue Wed Thu Fri Sat
format.months: Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec
format.days: {one: "{{.Count}} day", other: "{{.Count}} days"}
format.hours: "{{.Count}} h"
format.minutes: "{{.Count}} min"
format.seconds: "{{.Count}} s"
format.dollars: "${{.Amount}}"
format.estimate: "about {{.Amount}}"
format.tokens: {one: "{{.Count}} token", other: "{{.Count}} tokens"}

status.queued: queued
status.running: running
status.waiting: waiting
status.done: done
status.failed: failed
status.missed: missed
status.skipped: skipped
status.stopped: stopped
status.interrupted: interrupted
status.limited: at a usage limit
