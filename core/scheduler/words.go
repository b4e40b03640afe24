package scheduler

import (
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// ofMonth stands for every way to say "of each month", so that "ogni 3 del mese" is told from "ogni 3 mesi".
const ofMonth = "of-month"

// synonyms gives, for each word that the parsers know, the others that mean the same in English, Italian and French,
// without their accents. Those under "" mean nothing to a schedule.
var synonyms = map[string]string{
	"":        "on|the|from|il|la|i|le|les|di|da|dal|dalla|du|nei|nel",
	"every":   "each|ogni|tutti i|tutte le|tutti gli|chaque|tous les|toutes les",
	"at":      "alle|alle ore|all'|all' ore|a|al|alla|au|to|through",
	"and":     "e|ed|et|&",
	"day":     "giorno|jour",
	"days":    "giorni|jours",
	"daily":   "everyday|giornaliero|giornalmente|quotidiano|quotidianamente|quotidien|quotidiennement",
	"morning": "mornings|mattina|mattine|mattino|matin|matins",
	"evening": "evenings|sera|sere|soir|soirs|afternoon|afternoons|pomeriggio|pomeriggi|apres-midi",
	"night":   "nightly|nights|notte|notti|nuit|nuits",
	"weekly":  "settimanale|settimanalmente|hebdomadaire",
	"monthly": "mensile|mensilmente|mensuel|mensuellement",
	"weekdays": "feriali|giorni feriali|giorno feriale|giorni lavorativi|giorno lavorativo|" +
		"en semaine|jours de semaine|jours de la semaine|jour de semaine|jours ouvres|jour ouvre",
	"weekends": "fine settimana|finesettimana|week-end|week-ends",
	"mon":      "lunedi|lun|lundi|lundis",
	"tue":      "martedi|mar|mardi|mardis",
	"wed":      "mercoledi|mer|mercredi|mercredis",
	"thu":      "giovedi|gio|jeudi|jeudis|jeu",
	"fri":      "venerdi|ven|vendredi|vendredis",
	"sat":      "sabato|sabati|sab|samedi|samedis|sam",
	"sun":      "domenica|domeniche|dom|dimanche|dimanches|dim",
	"month":    "mese|mesi|mois|months",
	ofMonth: "of the month|of every month|of each month|del mese|di ogni mese|du mois|de chaque mois|" +
		"de tous les mois",
	"1":     "first|primo|premier",
	"last":  "ultimo|l'ultimo|dernier",
	"0:00":  "midnight|mezzanotte|minuit",
	"12:00": "noon|midday|mezzogiorno|midi",
	"1:00":  "una",
	"am":    "a.m.|in the morning|di mattina|del mattino|du matin",
	"pm":    "p.m.|in the evening|in the afternoon|di sera|della sera|del pomeriggio|du soir|de l'apres-midi",
	"30m":   "half hour|mezz'ora|mezzora|demi-heures|demi-heure",
	"15m":   "quarto d'ora|quarts d'heure|quart d'heure",
}

var (
	unaccented = strings.NewReplacer("à", "a", "è", "e", "é", "e", "ì", "i", "í", "i", "ò", "o", "ù", "u",
		"’", "'", "di'", "di", "\u0300", "", "\u0301", "")
	// A word is letters or one sign, and a number keeps its unit: 20h30, 1er, 08:00.
	wordForm    = core.LazyRegexp(`\d[\w:.°º]*|[ap]\.m\.|[a-z]+|\S`)
	ordinalForm = core.LazyRegexp(`^(\d\d?)(?:st|nd|rd|th|er|°|º)$`)
	tightSign   = core.LazyRegexp(` ([,/-]) `)

	// meanings maps each synonym, as its words joined by spaces, to the word that the parsers know.
	meanings = sync.OnceValue(func() map[string]string {
		meanings := map[string]string{}
		for meaning, list := range synonyms {
			for synonym := range strings.SplitSeq(list, "|") {
				meanings[strings.Join(wordForm().FindAllString(synonym, -1), " ")] = meaning
			}
		}
		return meanings
	})
)

// inKnownWords rewrites a normalized schedule in the few English words that the parsers know. Where synonyms
// overlap, the longest wins.
func inKnownWords(text string) string {
	const longestSynonym = 6
	text = unaccented.Replace(text)
	places := wordForm().FindAllStringIndex(text, -1)
	words := wordForm().FindAllString(text, -1)
	var known strings.Builder
	for at, end := 0, 0; at < len(words); {
		meaning, length := ordinalForm().ReplaceAllString(words[at], "$1"), 1
		for count := 1; count <= min(longestSynonym, len(words)-at); count++ {
			if found, isSynonym := meanings()[strings.Join(words[at:at+count], " ")]; isSynonym {
				meaning, length = found, count
			}
		}
		known.WriteString(text[end:places[at][0]] + meaning)
		at += length
		end = places[at-1][1]
		if words[at-1] == "'" {
			known.WriteString(" ")
		}
	}
	return tightSign().ReplaceAllString(normalize(known.String()), "$1")
}
