format.weekdays: dom lun mar mer gio ven sab
format.months: gen feb mar apr mag giu lug ago set ott nov dic
format.days: {one: "{{.Count}} giorno", other: "{{.Count}} giorni"}
format.hours: "{{.Count}} h"
format.minutes: "{{.Count}} min"
format.seconds: "{{.Count}} s"
format.dollars: "{{.Amount}} $"
format.estimate: "circa {{.Amount}}"
format.tokens: "{{.Count}} token"

status.queued: in coda
status.running: in corso
status.waiting: in attesa
status.done: completato
status.failed: non riuscito
status.missed: avvio mancato
status.skipped: saltato
status.stopped: fermato
status.interrupted: interrotto
status.limited: limite d'uso raggiunto
