report.headline: "Rapporto del mattino, {{.Date}}: {{.News}}."
report.quiet: "notte tranquilla, nessuna esecuzione"
report.nothing_broken: "nessun guasto"
report.problems:
  one: "{{.Count}} problema"
  other: "{{.Count}} problemi"
report.skipped:
  one: "{{.Count}} azione saltata"
  other: "{{.Count}} azioni saltate"
report.waiting:
  one: "{{.Count}} aspetta te"
  other: "{{.Count}} aspettano te"
report.to_check: "{{.Count}} da verificare"
report.unfinished:
  one: "{{.Count}} incarico non concluso"
  other: "{{.Count}} incarichi non conclusi"
report.running: "{{.Count}} ancora in corso"
report.runs:
  one: "{{.Count}} esecuzione"
  other: "{{.Count}} esecuzioni"
report.squads:
  one: "{{.Count}} squadra"
  other: "{{.Count}} squadre"
report.diary: "Rapporto del mattino: {{.Runs}}, {{.Squads}}, {{.Waiting}}, {{.Cost}}."
report.details: "Rapporto del mattino, {{.Date}}: dettagli"
report.folded: "Il resto è nei Dettagli: {{.Sections}}"
report.no_picture: "Non è stato possibile disegnare l'immagine: {{.Error}}"
report.no_prose: "Manca l'introduzione di questo rapporto"
report.not_made: "Non è stato possibile preparare il rapporto del mattino. Veglia continua a provare, e il rapporto coprirà tutto ciò che è successo dopo l'ultimo. La causa: {{.Error}}"
report.too_much:
  one: "{{.Count}} riga non è entrata nel rapporto: vedi /runs e /tasks"
  other: "{{.Count}} righe non sono entrate nel rapporto: vedi /runs e /tasks"

report.section_waiting: "Aspettano te"
report.section_failed: "Non riusciti"
report.section_skipped: "Saltato: non c'era nessuno a rispondere"
report.section_fixed: "Bug corretti"
report.section_jobs: "Incarichi"
report.section_check: "Da verificare"
report.section_squads: "Squadre"
report.section_scheduled: "Programmati"
report.section_held: "Trattenute"
report.section_cost: "Costo"

report.quoted: "«{{.Words}}»"
report.because: "{{.What}}: {{.Why}}"
report.named: "{{.What}} ({{.Names}})"
report.at: "{{.When}}"
report.not_now: "rilevato ({{.When}}), ma non ora"
report.times: "{{.Count}} volte"

report.question: "domanda"
report.file_change: "modifica di un file"
report.tool: "{{.Tool}}"
report.serious: "azione delicata"
report.deadline: "scadenza: {{.When}}"
report.shown: "richiesta mostrata ({{.When}}), nessuna risposta"
report.held_by_quiet: "mai mostrata: trattenuta dalle ore di silenzio ({{.When}})"
report.never_asked: "mai mostrata: approval_timeout è 0 ({{.When}})"
report.never_shown: "mai mostrata: non è arrivata in nessuna chat ({{.When}})"
report.night: "notte {{.Count}} di {{.Of}}"
report.last_night: "notte {{.Count}} di {{.Of}}, poi solo in /tasks"
report.more_decisions:
  one: "{{.Count}} altra decisione è in /tasks"
  other: "Altre {{.Count}} decisioni sono in /tasks"
report.paused: "È tutto in pausa: nessun incarico partirà"

report.done_in: "completato in {{.Took}}"
report.run_done:
  one: "completato"
  other: "{{.Count}} esecuzioni completate"
report.run_failed:
  one: "non riuscito ({{.When}})"
  other: "non riuscito {{.Count}} volte (ultima: {{.When}})"
report.run_missed:
  one: "mancato ({{.When}})"
  other: "mancato {{.Count}} volte (ultima: {{.When}})"
report.run_skipped:
  one: "saltato ({{.When}})"
  other: "saltato {{.Count}} volte (ultima: {{.When}})"
report.run_stopped:
  one: "fermato ({{.When}})"
  other: "fermato {{.Count}} volte (ultima: {{.When}})"
report.run_interrupted:
  one: "interrotto ({{.When}})"
  other: "interrotto {{.Count}} volte (ultima: {{.When}})"
report.run_limited:
  one: "limite d'uso raggiunto ({{.When}})"
  other: "limite d'uso raggiunto {{.Count}} volte (ultima: {{.When}})"
report.not_resumed: "{{.What}}, non ripreso"
report.still_running: "ancora in corso (inizio: {{.When}})"
report.between_steps: "tra un passo e l'altro"
report.queued: "in attesa di partire"
report.recovered: "poi è andato bene ({{.When}})"
report.after_restart: "ripreso dopo un riavvio"
report.after_reset: "ripreso dopo un limite d'uso"
report.after_fallback: "passato all'agente di riserva per un limite d'uso"
report.after_retry: "ritentato dopo un errore del fornitore"
report.after_share: "proseguito con una nuova quota del budget giornaliero"
report.after_owner: "ripreso su tua richiesta"
report.after_catch_up: "partito in ritardo, per recuperare"
report.will_resume: "non finito, riprenderà da solo"
report.follow_up: "prossima esecuzione: {{.When}}"

report.commits_pushed:
  one: "pubblicato:"
  other: "{{.Count}} commit pubblicati:"
report.commits_made:
  one: "commit:"
  other: "{{.Count}} commit:"
report.unpushed:
  one: "{{.Count}} commit non pubblicato:"
  other: "{{.Count}} commit non pubblicati:"
report.uncommitted:
  one: "{{.Count}} file lasciato senza commit ({{.Files}})"
  other: "{{.Count}} file lasciati senza commit ({{.Files}})"
report.unsure: "forse è lavoro di qualcun altro"
report.cause: "causa: {{.Cause}}"
report.fix_commit: "commit:"
report.fix_unpushed: "non ancora pubblicato"
report.fix_uncommitted: "ancora senza commit"
report.fix_unchecked: "non verificato in git"
report.fix_without_commit: "dichiara una correzione, ma non ha fatto alcun commit"
report.fix_wrong_commit: "⚠️ cita un commit che non ha fatto"

report.ticket: "nuova attività"
report.denied: "bloccato da una regola"
report.undelivered:
  one: "{{.Count}} notifica non è ancora stata consegnata ({{.When}})"
  other: "{{.Count}} notifiche non sono ancora state consegnate (la più vecchia: {{.When}})"
report.held_above:
  one: "{{.Count}} notifica su quanto sopra"
  other: "{{.Count}} notifiche su quanto sopra"

report.team: "{{.Steps}}"
report.steps_done: "passi completati: {{.Count}} su {{.Of}}"
report.children:
  one: "{{.Count}} esecuzione figlia"
  other: "{{.Count}} esecuzioni figlie"
report.parent_answers:
  one: "{{.Count}} richiesta decisa nella squadra"
  other: "{{.Count}} richieste decise nella squadra"
report.parent_allowed: "consentita dall'esecuzione madre"
report.parent_denied: "negata dall'esecuzione madre"

report.money: "{{.Amount}}"
report.money_and_tokens: "{{.Money}} + {{.Tokens}}"
report.models: "{{.Models}}"
report.subscription: "l'uso in abbonamento è una stima, non un addebito"
report.for_prose: "per l'introduzione dell'ultimo rapporto"

report.cancel: "Annulla"
report.since_allowed: "consentita"
report.since_always: "consentita per sempre"
report.since_answered: "risposta data"
report.since_denied: "negata"
report.since_expired: "scaduta"
report.since_withdrawn: "ritirata"
report.since_continued: "ripreso"
report.since_run_again: "rieseguito"
report.since_resumed: "pausa finita"
report.since_closed: "chiusa"

report.picture_done: "completato"
report.picture_failed: "non riuscito"
report.picture_cut_short: "interrotto"
report.picture_missed: "mancato"
report.picture_skipped: "saltato"
report.picture_running: "in corso"
report.picture_waiting: "attesa di una risposta"
report.picture_quiet: "ore di silenzio"
report.picture_more:
  one: "e {{.Count}} altro incarico"
  other: "e altri {{.Count}} incarichi"
