format.weekdays: dim. lun. mar. mer. jeu. ven. sam.
format.months: janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.
format.days: {one: "{{.Count}} jour", other: "{{.Count}} jours"}
format.hours: "{{.Count}} h"
format.minutes: "{{.Count}} min"
format.seconds: "{{.Count}} s"
format.dollars: "{{.Amount}} $"
format.estimate: "environ {{.Amount}}"
format.tokens: {one: "{{.Count}} jeton", other: "{{.Count}} jetons"}

status.queued: en file d'attente
status.running: en cours
status.waiting: en attente
status.done: terminé
status.failed: en échec
status.missed: manqué
status.skipped: ignoré
status.stopped: arrêté
status.interrupted: interrompu
status.limited: limite d'utilisation atteinte
