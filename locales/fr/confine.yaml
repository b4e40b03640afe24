confine.owners_checkout: "{{.Part}} est dans votre propre dossier de travail, et l'exécution travaille dans une copie privée"
confine.beside_copy: "un chemin relatif ne mène pas de la copie privée à {{.Part}}"
confine.publishes_owners:
  one: "«\u00a0{{.Part}}\u00a0» publierait un de vos commits que le dépôt distant n'a pas\u00a0: {{.Commits}}"
  other: "«\u00a0{{.Part}}\u00a0» publierait {{.Count}} de vos commits que le dépôt distant n'a pas\u00a0: {{.Commits}}"
confine.publishes_sensitive: "«\u00a0{{.Part}}\u00a0» publierait des modifications que vous devez d'abord voir, dans {{.Files}}"
confine.publishes_both: "{{.Owners}}\u00a0; cela modifie aussi des fichiers que vous devez d'abord voir\u00a0: {{.Files}}"
confine.publishes_unknown: "il n'a pas été possible de savoir ce que «\u00a0{{.Part}}\u00a0» publierait\u00a0: {{.Error}}"
confine.hidden_not_skipped: "Dans la copie privée, git peut croire modifiés les fichiers cachés à l'exécution\u00a0: {{.Error}}"
