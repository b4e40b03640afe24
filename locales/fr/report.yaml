report.headline: "Rapport du matin, {{.Date}}\u00a0: {{.News}}."
report.quiet: "nuit calme, aucune exécution"
report.nothing_broken: "aucune panne"
report.problems:
  one: "{{.Count}} problème"
  other: "{{.Count}} problèmes"
report.skipped:
  one: "{{.Count}} action sautée"
  other: "{{.Count}} actions sautées"
report.waiting: "{{.Count}} en attente"
report.runs:
  one: "{{.Count}} exécution"
  other: "{{.Count}} exécutions"
report.squads:
  one: "{{.Count}} équipe"
  other: "{{.Count}} équipes"
report.diary: "Rapport du matin\u00a0: {{.Runs}}, {{.Squads}}, {{.Waiting}}, {{.Cost}}."
report.details: "Rapport du matin, {{.Date}}\u00a0: détails"
report.folded: "La suite est dans Détails\u00a0: {{.Sections}}"
report.too_much:
  one: "{{.Count}} ligne ne tient pas dans le rapport\u00a0: voir /runs et /tasks"
  other: "{{.Count}} lignes ne tiennent pas dans le rapport\u00a0: voir /runs et /tasks"

report.section_waiting: "En attente de votre réponse"
report.section_failed: "Échecs"
report.section_skipped: "Sauté\u00a0: personne pour répondre"
report.section_fixed: "Bugs corrigés"
report.section_jobs: "Missions"
report.section_check: "À vérifier"
report.section_squads: "Équipes"
report.section_scheduled: "Programmés"
report.section_held: "Retenues"
report.section_cost: "Coût"

report.quoted: "«\u00a0{{.Words}}\u00a0»"
report.because: "{{.What}}\u00a0: {{.Why}}"
report.named: "{{.What}} ({{.Names}})"
report.at: "{{.When}}"
report.times: "{{.Count}} fois"

report.question: "question"
report.file_change: "modification d'un fichier"
report.tool: "{{.Tool}}"
report.serious: "action sensible"
report.deadline: "échéance\u00a0: {{.When}}"
report.shown: "demande affichée ({{.When}}), sans réponse"
report.held_by_quiet: "jamais affichée\u00a0: retenue par les heures calmes ({{.When}})"
report.never_asked: "jamais affichée\u00a0: approval_timeout vaut 0 ({{.When}})"
report.never_shown: "jamais affichée\u00a0: elle n'a atteint aucune discussion ({{.When}})"
report.night: "nuit {{.Count}} sur {{.Of}}"
report.last_night: "nuit {{.Count}} sur {{.Of}}, ensuite seulement dans /tasks"
report.more_decisions:
  one: "{{.Count}} autre décision est dans /tasks"
  other: "{{.Count}} autres décisions sont dans /tasks"
report.paused: "Tout est en pause\u00a0: aucune mission ne démarrera"

report.done_in: "terminé en {{.Took}}"
report.run_done:
  one: "terminé"
  other: "{{.Count}} exécutions terminées"
report.run_failed:
  one: "échec ({{.When}})"
  other: "{{.Count}} échecs (dernier\u00a0: {{.When}})"
report.run_missed:
  one: "manqué ({{.When}})"
  other: "manqué {{.Count}} fois (dernière\u00a0: {{.When}})"
report.run_skipped:
  one: "sauté ({{.When}})"
  other: "sauté {{.Count}} fois (dernière\u00a0: {{.When}})"
report.run_stopped:
  one: "arrêté ({{.When}})"
  other: "arrêté {{.Count}} fois (dernière\u00a0: {{.When}})"
report.run_interrupted:
  one: "interrompu ({{.When}})"
  other: "interrompu {{.Count}} fois (dernière\u00a0: {{.When}})"
report.run_limited:
  one: "limite d'usage atteinte ({{.When}})"
  other: "limite d'usage atteinte {{.Count}} fois (dernière\u00a0: {{.When}})"
report.not_resumed: "{{.What}}, sans reprise"
report.still_running: "toujours en cours (début\u00a0: {{.When}})"
report.between_steps: "entre deux étapes"
report.queued: "attend de démarrer"
report.recovered: "a réussi depuis ({{.When}})"
report.after_restart: "repris après un redémarrage"
report.after_reset: "repris après une limite d'usage"
report.after_fallback: "passé à l'agent de secours à cause d'une limite d'usage"
report.after_retry: "relancé après une erreur du fournisseur"
report.after_share: "poursuivi avec une nouvelle part du budget du jour"
report.after_owner: "repris à votre demande"
report.after_catch_up: "lancé en retard, en rattrapage"
report.will_resume: "inachevé, reprendra automatiquement"
report.follow_up: "prochaine exécution\u00a0: {{.When}}"

report.commits_pushed:
  one: "poussé\u00a0:"
  other: "{{.Count}} commits poussés\u00a0:"
report.commits_made:
  one: "commit\u00a0:"
  other: "{{.Count}} commits\u00a0:"
report.unpushed:
  one: "{{.Count}} commit non poussé\u00a0:"
  other: "{{.Count}} commits non poussés\u00a0:"
report.uncommitted:
  one: "{{.Count}} fichier laissé sans commit ({{.Files}})"
  other: "{{.Count}} fichiers laissés sans commit ({{.Files}})"
report.unsure: "peut-être le travail de quelqu'un d'autre"
report.cause: "cause\u00a0: {{.Cause}}"
report.fix_commit: "commit\u00a0:"
report.fix_unpushed: "pas encore poussé"
report.fix_unchecked: "non vérifié dans git"
report.fix_without_commit: "annonce un correctif, mais n'a fait aucun commit"
report.fix_wrong_commit: "⚠️ cite un commit qui n'est pas le sien"

report.ticket: "nouvelle tâche"
report.denied: "bloqué par une règle"
report.undelivered:
  one: "{{.Count}} notification n'est toujours pas remise ({{.When}})"
  other: "{{.Count}} notifications ne sont toujours pas remises (la plus ancienne\u00a0: {{.When}})"
report.held_above:
  one: "{{.Count}} notification sur ce qui précède"
  other: "{{.Count}} notifications sur ce qui précède"

report.team: "{{.Steps}}"
report.steps_done: "étapes terminées\u00a0: {{.Count}} sur {{.Of}}"
report.children:
  one: "{{.Count}} sous-exécution"
  other: "{{.Count}} sous-exécutions"
report.parent_answers:
  one: "{{.Count}} demande tranchée dans l'équipe"
  other: "{{.Count}} demandes tranchées dans l'équipe"
report.parent_allowed: "autorisée par son parent"
report.parent_denied: "refusée par son parent"

report.money: "{{.Amount}}"
report.money_and_tokens: "{{.Money}} + {{.Tokens}}"
report.models: "{{.Models}}"
report.subscription: "l'usage sur abonnement est une estimation, pas une facture"
report.for_prose: "pour l'introduction du dernier rapport"

report.cancel: "Annuler"
report.since_allowed: "autorisée"
report.since_always: "autorisée pour de bon"
report.since_answered: "réponse donnée"
report.since_denied: "refusée"
report.since_expired: "expirée"
report.since_withdrawn: "retirée"
report.since_continued: "repris"
report.since_run_again: "relancé"
report.since_resumed: "pause levée"
report.since_closed: "close"

report.picture_done: "terminé"
report.picture_failed: "échec"
report.picture_cut_short: "interrompu"
report.picture_missed: "manqué"
report.picture_skipped: "sauté"
report.picture_running: "en cours"
report.picture_waiting: "attente d'une réponse"
report.picture_quiet: "heures calmes"
report.picture_more:
  one: "et {{.Count}} autre mission"
  other: "et {{.Count}} autres missions"
