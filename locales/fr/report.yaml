report.headline: "Rapport du matin, {{.Date}} : {{.News}}."
report.quiet: "nuit calme, aucune exécution"
report.nothing_broken: "aucune panne"
report.problems:
  one: "{{.Count}} problème"
  other: "{{.Count}} problèmes"
report.skipped:
  one: "{{.Count}} action sautée"
  other: "{{.Count}} actions sautées"
report.waiting: "{{.Count}} en attente de vous"
report.runs:
  one: "{{.Count}} exécution"
  other: "{{.Count}} exécutions"
report.squads:
  one: "{{.Count}} équipe"
  other: "{{.Count}} équipes"
report.diary: "Rapport du matin : {{.Runs}}, {{.Squads}}, {{.Waiting}}, {{.Cost}}."
report.details: "Rapport du matin, {{.Date}} : détails"
report.folded: "La suite est dans Détails : {{.Sections}}"
report.too_much:
  one: "{{.Count}} ligne ne tient pas dans le rapport : voir /runs et /tasks"
  other: "{{.Count}} lignes ne tiennent pas dans le rapport : voir /runs et /tasks"

report.section_waiting: "En attente de vous"
report.section_failed: "Échecs"
report.section_skipped: "Sauté : personne pour répondre"
report.section_fixed: "Bugs corrigés"
report.section_jobs: "Missions"
report.section_check: "À vérifier"
report.section_squads: "Équipes"
report.section_scheduled: "Programmés"
report.section_held: "Retenues"
report.section_cost: "Coût"

report.quoted: "« {{.Words}} »"
report.because: "{{.What}} : {{.Why}}"
report.named: "{{.What}} ({{.Names}})"
report.at: "{{.When}}"
report.times: "{{.Count}} fois"

report.question: "question"
report.file_change: "modification d'un fichier"
report.tool: "{{.Tool}}"
report.serious: "sensible"
report.deadline: "échéance : {{.When}}"
report.shown: "demande affichée ({{.When}}), sans réponse"
report.held_by_quiet: "jamais affichée : retenue par les heures calmes ({{.When}})"
report.never_shown: "jamais affichée : elle n'a atteint aucune discussion ({{.When}})"
report.night: "nuit {{.Count}} sur {{.Of}}"
report.last_night: "nuit {{.Count}} sur {{.Of}}, ensuite seulement dans /tasks"
report.more_decisions:
  one: "{{.Count}} autre décision est dans /tasks"
  other: "{{.Count}} autres décisions sont dans /tasks"
report.paused: "Tout est en pause : aucune mission ne démarrera"

report.done_in: "terminé en {{.Took}}"
report.run_done:
  one: "terminé"
  other: "{{.Count}} exécutions terminées"
report.run_failed:
  one: "échec ({{.When}})"
  other: "{{.Count}} échecs (dernier : {{.When}})"
report.run_missed:
  one: "manqué ({{.When}})"
  other: "manqué {{.Count}} fois (dernière : {{.When}})"
report.run_skipped:
  one: "sauté ({{.When}})"
  other: "sauté {{.Count}} fois (dernière : {{.When}})"
report.run_stopped:
  one: "arrêté ({{.When}})"
  other: "arrêté {{.Count}} fois (dernière : {{.When}})"
report.run_interrupted:
  one: "interrompu ({{.When}})"
  other: "interrompu {{.Count}} fois (dernière : {{.When}})"
report.run_limited:
  one: "limite d'usage atteinte ({{.When}})"
  other: "limite d'usage atteinte {{.Count}} fois (dernière : {{.When}})"
report.not_resumed: "{{.What}}, sans reprise"
report.still_running: "toujours en cours (début : {{.When}})"
report.between_steps: "entre deux étapes"
report.queued: "attend de démarrer"
report.starts_later: "en attente (reprise : {{.When}})"
report.recovered: "a réussi depuis ({{.When}})"
report.after_restart: "repris après un redémarrage"
report.after_reset: "repris après une limite d'usage"
report.after_fallback: "passé à l'agent de secours à cause d'une limite d'usage"
report.after_retry: "relancé après une erreur du fournisseur"
report.after_owner: "repris à votre demande"
report.after_catch_up: "lancé en retard, en rattrapage"
report.will_resume_reset: "limite d'usage atteinte, reprendra automatiquement"
report.will_resume_restart: "interrompu par un redémarrage, reprendra automatiquement"
report.will_resume_retry: "réessaiera après une erreur du fournisseur"
report.will_resume_owner: "reprendra comme vous l'avez demandé"
report.follow_up: "prochaine exécution : {{.When}}"

report.commits_pushed:
  one: "{{.Count}} commit poussé"
  other: "{{.Count}} commits poussés"
report.commits_made:
  one: "{{.Count}} commit créé"
  other: "{{.Count}} commits créés"
report.unpushed:
  one: "{{.Count}} commit non poussé"
  other: "{{.Count}} commits non poussés"
report.uncommitted:
  one: "{{.Count}} fichier laissé sans commit ({{.Files}})"
  other: "{{.Count}} fichiers laissés sans commit ({{.Files}})"
report.unsure: "peut-être le travail de quelqu'un d'autre"
report.cause: "cause : {{.Cause}}"
report.fix_unpushed: "pas encore poussé"
report.fix_unchecked: "non vérifié dans git"
report.fix_without_commit: "annonce un correctif, mais n'a fait aucun commit"
report.fix_wrong_commit: "⚠️ cite un commit qui n'est pas le sien"

report.ticket: "nouvelle tâche"
report.denied: "bloqué par une règle"
report.undelivered:
  one: "{{.Count}} notification n'est toujours pas remise ({{.When}})"
  other: "{{.Count}} notifications ne sont toujours pas remises (la plus ancienne : {{.When}})"
report.held_above:
  one: "{{.Count}} notification sur ce qui précède"
  other: "{{.Count}} notifications sur ce qui précède"

report.team: "{{.Steps}}"
report.steps_done: "étapes terminées : {{.Count}} sur {{.Of}}"
report.children:
  one: "{{.Count}} sous-agent"
  other: "{{.Count}} sous-agents"
report.parent_answers:
  one: "{{.Count}} demande tranchée dans l'équipe"
  other: "{{.Count}} demandes tranchées dans l'équipe"
report.parent_allowed: "autorisée par son parent"
report.parent_denied: "refusée par son parent"

report.money: "{{.Amount}}"
report.money_and_tokens: "{{.Money}} + {{.Tokens}}"
report.models: "{{.Models}}"
report.subscription: "l'usage de l'abonnement est estimé au tarif de l'API"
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
