confine.owners_checkout: "{{.Part}} è nel tuo checkout, e l'esecuzione lavora in una copia privata"
confine.beside_copy: "un percorso relativo non porta dalla copia privata a {{.Part}}"
confine.publishes_owners:
  one: "«{{.Part}}» pubblicherebbe un tuo commit che il remoto non ha: {{.Commits}}"
  other: "«{{.Part}}» pubblicherebbe {{.Count}} tuoi commit che il remoto non ha: {{.Commits}}"
confine.publishes_sensitive: "«{{.Part}}» pubblicherebbe modifiche che devi prima vedere, a {{.Files}}"
confine.publishes_both: "{{.Owners}}; cambia anche file che devi prima vedere: {{.Files}}"
confine.publishes_unknown: "non si è potuto sapere che cosa pubblicherebbe «{{.Part}}»: {{.Error}}"
confine.hidden_not_skipped: "Nella copia privata git potrebbe credere modificati i file nascosti all'esecuzione: {{.Error}}"
